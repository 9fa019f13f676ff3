/** What `gemini-preload.ts` keeps from Gemini. */
export interface Guarded {
  /** Those whose `.env` it may take no variable from. */
  directories: string[]
  secretPaths: string[]
  /** The user's own. */
  nodeOptions: string | undefined
}

export const GUARDED_VARIABLE = 'BULLPEN_GEMINI_GUARDED'

/** It is compiled even when we are not. */
const PRELOAD = new URL('../../../dist/harnesses/acp/gemini-preload.js', import.meta.url)
/** Those that Gemini takes even from a folder that it does not trust. */
const SIGNS_IN = ['GEMINI_API_KEY', 'GOOGLE_API_KEY', 'GOOGLE_CLOUD_PROJECT', 'GOOGLE_CLOUD_LOCATION']
const ASSIGNED = /^[^\S\r\n]*(?:export[^\S\r\n]+)?([\w.-]+)(?=\s*[=:])/gm

export function guardVariables(guarded: Guarded): Record<string, string> {
  return {
    NODE_OPTIONS: `${guarded.nodeOptions ?? ''} --import=${PRELOAD.href}`.trim(),
    [GUARDED_VARIABLE]: JSON.stringify(guarded),
  }
}

/**
 * The variables that Gemini would take from the text of a `.env` into its own process, where one such as NODE_OPTIONS
 * runs code. It takes none that it has already, so it is to be given these empty.
 */
export function namesToBlank(dotenv: string, env: Record<string, string | undefined>): string[] {
  const names = [...dotenv.matchAll(ASSIGNED)].map(([, name = '']) => name)
  return [...new Set(names)].filter((name) => !Object.hasOwn(env, name) && !SIGNS_IN.includes(name))
}
