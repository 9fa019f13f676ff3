import { existsSync } from 'node:fs'
import { createRequire } from 'node:module'
import { delimiter, dirname, isAbsolute, join } from 'node:path'
import { orUndefined } from '../../lib/or-undefined.ts'
import { BullpenError } from '../../protocol/core/errors.ts'

export const TITLE = 'GitHub Copilot'
const PACKAGE = '@github/copilot-sdk'
export const INSTALL = `npm install -g ${PACKAGE}`

// The SDK is not installed by default, so its types are not at hand. These are the parts that we use.

export interface Sdk {
  CopilotClient: new (options: { connection: unknown }) => Client
  RuntimeConnection: { forUri(url: string, options: { connectionToken: string }): unknown }
}

export interface Client {
  start(): Promise<void>
  forceStop(): Promise<void>
  getAuthStatus(): Promise<{ isAuthenticated: boolean }>
  getSessionMetadata(id: string): Promise<unknown>
  createSession(config: object): Promise<SdkSession>
  resumeSession(id: string, config: object): Promise<SdkSession>
}

export interface SdkSession {
  sessionId: string
  on(handler: (event: unknown) => void): unknown
  send(message: { prompt: string; mode: 'immediate' }): Promise<string>
  abort(): Promise<void>
  rpc: {
    tasks: { list(): Promise<{ tasks: { status: string }[] }> }
    history: { compact(request: { customInstructions?: string | undefined }): Promise<{ success: boolean }> }
  }
}

const require = createRequire(import.meta.url)

/** The SDK's main file: under `directory` if given, else beside Bullpen or among the global packages of a Node on PATH. */
export function findSdk(directory: string | undefined, path: string): string | undefined {
  const prefixes = path.split(delimiter).flatMap((bin) => (isAbsolute(bin) ? [join(bin, '..', 'lib')] : []))
  const places = directory
    ? [join(directory, 'index.js')]
    : [import.meta.url, ...prefixes.map((lib) => join(lib, 'index.js'))]
  for (const place of places) {
    const found = orUndefined(() => createRequire(place).resolve(PACKAGE))
    if (found) return found
  }
  return undefined
}

export function sdkVersion(main: string): string | undefined {
  const manifests = (createRequire(main).resolve.paths(PACKAGE) ?? []).map((modules) =>
    join(modules, PACKAGE, 'package.json'),
  )
  const manifest = manifests.find(existsSync)
  return manifest && (require(manifest) as { version?: string }).version
}

export function loadSdk(main: string): Sdk {
  return require(main) as Sdk
}

/** The program that the SDK carries in a package for this platform, and would otherwise start itself. */
export function runtimeOf(main: string): string {
  const platforms = [process.platform, `${process.platform}musl`].map((system) => `${system}-${process.arch}`)
  const candidates = (createRequire(main).resolve.paths(PACKAGE) ?? []).flatMap((modules) =>
    platforms.map((platform) => join(modules, `${PACKAGE}-${platform}`, 'prebuilds', platform, 'copilot-runtime')),
  )
  const runtime = candidates.find(existsSync)
  if (runtime) return runtime
  const message = `The ${TITLE} SDK in ${dirname(main)} has no runtime for this platform.`
  throw new BullpenError(
    'harness_unavailable',
    message,
    `Install it again, with its optional packages: \`${INSTALL}\`.`,
  )
}
