import { BullpenError } from '../../protocol/core/errors.ts'
import { isLoopback } from '../listening.ts'

/** The page's name at any start of the hub, so that a tab which was left open is told that it is signed out. */
const PAGE_HOST = /^bullpen-[0-9a-f]{12}\.localhost$/

/** Keeps web pages out: the Host check defeats DNS rebinding, and the Origin check every other site. */
export function assertOwnOrigin(host: string | undefined, origin: string | undefined, allowedHosts: string[]): void {
  const target = URL.parse(`http://${host ?? ''}`)
  const isAllowed = (name: string) =>
    isLoopback(name) || PAGE_HOST.test(name) || allowedHosts.some((allowed) => allowed.toLowerCase() === name)
  if (!target || !isAllowed(target.hostname)) {
    const hint = 'If that is a name of this hub, add it to the `allowed_hosts` setting.'
    throw new BullpenError('forbidden', `This hub does not answer to the Host "${host ?? ''}".`, hint)
  }
  if (origin !== undefined && URL.parse(origin)?.host !== target.host) {
    throw new BullpenError('forbidden', `Requests from the Origin "${origin}" are not allowed.`)
  }
}
