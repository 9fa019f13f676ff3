import { BullpenError } from './errors.ts'

/** The package's version. A test keeps it equal to the one in package.json. */
export const VERSION = '0.1.0'

/** The version and a revision. Raise the revision when an internal operation or event changes between releases. */
export const BUILD = `${VERSION}+1`

/** Carries a client's build with each request. */
export const BUILD_HEADER = 'bullpen-build'

/** The one release that does not say which build it is. */
const UNSTATED_BUILD = '0.1.0'

/** How a hub differs from its client and what to do about it, if they differ. */
export function skewOf(hub: string, client: string, what: string): { message: string; hint: string } | undefined {
  if (hub === client) return undefined
  const isOlder = hub.localeCompare(client, 'en', { numeric: true }) < 0
  return {
    message: `The hub is version ${hub}, ${isOlder ? 'older' : 'newer'} than this ${what} (${client}).`,
    hint: isOlder
      ? `Install the new version on the hub's machine, and run \`bullpen restart\` there.`
      : `Upgrade this installation, and start the ${what} again.`,
  }
}

/** Internal operations may differ between builds. The code is `unauthorized`, at which a host of any build stops. */
export function assertSameBuild(hub = UNSTATED_BUILD, host = UNSTATED_BUILD): void {
  const skew = skewOf(hub, host, 'runner or terminal session')
  if (skew) throw new BullpenError('unauthorized', skew.message, skew.hint)
}
