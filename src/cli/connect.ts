import { type Client, createClient } from '../client/index.ts'
import { type Env, type Home, projectFiles, projectRoot } from '../config/home.ts'
import { readTextFile } from '../config/text-file.ts'
import { BullpenError } from '../protocol/errors.ts'
import { readHubAddress } from './hub-address.ts'

interface Whereabouts {
  env: Env
  home: Home
  cwd: string
  warn(warnings: string[]): void
}

export async function connect(at: Whereabouts): Promise<Client> {
  const { env, home } = at
  if (env.BULLPEN_SESSION && !env.BULLPEN_TOKEN) {
    const hint = "Use the team's tools (send, read, inbox and so on), or set BULLPEN_TOKEN to act as another member."
    throw new BullpenError('unauthorized', "Inside an agent's session, commands do not act as the owner.", hint)
  }
  const url = await hubUrl(at)
  const token = (env.BULLPEN_TOKEN || readTextFile(home.ownerCredential))?.trim()
  if (token) return createClient({ url, token })
  throw new BullpenError('unauthorized', `There is no credential in ${home.root}.`, 'Set BULLPEN_TOKEN to yours.')
}

export async function hubUrl(at: Whereabouts): Promise<string> {
  const url = (await configuredUrl(at)) ?? readHubAddress(at.home)?.url
  if (url) return url
  throw new BullpenError('unreachable', `No hub is running in ${at.home.root}.`, 'Start one with `bullpen up`.')
}

/** The hub that the environment or a settings file names, in place of this home's own. */
export async function configuredUrl(at: Whereabouts): Promise<string | undefined> {
  const { env, home, cwd } = at
  if (env.BULLPEN_URL) return env.BULLPEN_URL
  // Parsing settings takes longer than the rest of a command, so it is done only where they could name a hub.
  const files = [home.settings, ...projectFiles(home, projectRoot(cwd))]
  if (!files.some((file) => /\burl\b/i.test(readTextFile(file) ?? ''))) return undefined
  const { settings, warnings } = (await import('../config/settings.ts')).loadProjectSettings(home, env, cwd)
  at.warn(warnings)
  return settings.url
}
