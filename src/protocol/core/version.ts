import { BullpenError } from './errors.ts'

/** The package's version. A test keeps it equal to the one in package.json. */
export const VERSION = '0.2.0'

/** The version and a revision. Raise the revision when an internal operation or event changes between releases. */
export const BUILD = `${VERSION}+0`

/** Carries a client's build with each request. */
export const BUILD_HEADER = 'bullpen-build'

/** Carries the key by which the hub knows the repeat of a call. */
export const REQUEST_KEY_HEADER = 'idempotency-key'

/** The one release that does not say which build it is. */
const UNSTATED_BUILD = '0.1.0'

export function isOlder(version: string, than: string): boolean {
  return version.localeCompare(than, 'en', { numeric: true }) < 0
}

/** How a hub differs from its client and what to do about it, if they differ. */
export function skewOf(hub: string, client: string, what: string): { message: string; hint: string } | undefined {
  if (hub === client) return undefined
  return {
    message: `The hub is version ${hub}, ${isOlder(hub, client) ? 'older' : 'newer'} than this ${what} (${client}).`,
    hint: isOlder(hub, client)
      ? `Install the new version on the hub's machine, and run \`bullpen restart\` there.`
      : `Upgrade this installation, and start the ${what} again.`,
  }
}

/** Internal operations may differ between builds. The code is `unauthorized`, at which a host of any build stops. */
export function assertSameBuild(hub = UNSTATED_BUILD, host = UNSTATED_BUILD): void {
  const skew = skewOf(hub, host, 'runner or terminal session')
  if (skew) throw new BullpenError('unauthorized', skew.message, skew.hint)
}
