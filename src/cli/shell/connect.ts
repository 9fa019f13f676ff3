import { HubList } from '../../client/hub-list.ts'
import { type Client, createClient } from '../../client/index.ts'
import { type Env, type Home, projectFiles, projectRoot } from '../../config/home.ts'
import { readTextFile } from '../../config/text-file.ts'
import { BullpenError } from '../../protocol/core/errors.ts'
import { skewOf, VERSION } from '../../protocol/core/version.ts'
import { readHubAddress } from '../../server/hub-address.ts'
import { homeCredentialFor, hubListOf } from '../../server/own-hub.ts'
import { type LoginKind, loginFor, readLogin } from './logins.ts'

export interface Whereabouts {
  env: Env
  home: Home
  cwd: string
  warn(warnings: string[]): void
}

/** Where a command connects, and as whom. */
export async function connectionOf(at: Whereabouts): Promise<{ url: HubList; token: string }> {
  if (at.env.BULLPEN_SESSION && !at.env.BULLPEN_TOKEN) {
    const hint = "Use the team's tools (send, read, inbox and so on), or set BULLPEN_TOKEN to act as another member."
    throw new BullpenError('unauthorized', "Inside an agent's session, commands do not act as the owner.", hint)
  }
  const urls = await hubUrls(at)
  const local = readHubAddress(at.home)
  if (local && urls.includes(local.url)) at.warn(skewWarnings(local.version))
  const token = credentialFor(at, urls)
  return { url: hubListOf(at.home, urls, token), token }
}

/** Acts as the owner of this home's own hub, whatever other hub the settings name. */
export function localClient(home: Home, url: string): Client {
  return clientFor(home, [url], readTextFile(home.ownerCredential)?.trim() ?? '')
}

export function clientFor(home: Home, urls: readonly string[], token: string): Client {
  return createClient({ url: hubListOf(home, urls, token), token })
}

export function credentialFor({ env, home }: Whereabouts, urls: readonly string[]): string {
  const login = (kind: LoginKind) => loginFor(home, kind, urls)?.token
  const owners = () => homeCredentialFor(home, home.ownerCredential, urls)
  const token = (env.BULLPEN_TOKEN || login('member') || owners() || login('runner'))?.trim()
  if (token) return token
  const hint = 'Set BULLPEN_TOKEN to yours, or redeem an invite with `bullpen login URL`.'
  throw new BullpenError('unauthorized', `There is no credential for that hub in ${home.root}.`, hint)
}

/** The hub's address, or those of several separated by commas. */
export async function hubUrl(at: Whereabouts): Promise<string> {
  const url = (await configuredUrl(at)) ?? readHubAddress(at.home)?.url ?? readLogin(at.home, 'runner')?.urls.join(',')
  if (url) return url
  throw new BullpenError('unreachable', `No hub is running in ${at.home.root}.`, 'Start one with `bullpen up`.')
}

export async function hubUrls(at: Whereabouts): Promise<readonly string[]> {
  return new HubList(await hubUrl(at)).urls
}

/** The hub that settings or a login name, in place of this home's own. */
export async function configuredUrl(at: Whereabouts): Promise<string | undefined> {
  return (await settingsUrl(at)) ?? readLogin(at.home, 'member')?.urls.join(',')
}

export async function settingsUrl(at: Whereabouts): Promise<string | undefined> {
  const { env, home, cwd } = at
  if (env.BULLPEN_URL) return env.BULLPEN_URL
  // Parsing settings takes longer than the rest of a command, so it is done only where they could name a hub.
  const files = [home.settings, ...projectFiles(home, projectRoot(cwd))]
  if (!files.some((file) => /\burl\b/i.test(readTextFile(file) ?? ''))) return undefined
  const { settings, warnings } = (await import('../../config/settings.ts')).loadProjectSettings(home, env, cwd)
  at.warn(warnings)
  return settings.url
}

/** What to tell someone whose command and hub are different versions. */
export function skewWarnings(hubVersion: string): string[] {
  const skew = skewOf(hubVersion, VERSION, 'command')
  return skew ? [`${skew.message} ${skew.hint}`] : []
}
