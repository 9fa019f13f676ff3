import { kept } from '../../lib/maps.ts'
import type { HubEvent } from '../../protocol/events.ts'
import type { Commit } from '../../store/store.ts'
import { maySee, type Viewer } from './audience.ts'

/** What is worked out once for a page of the log, however many read it. */
interface Digest {
  audiences: string[]
  /** By member, the `seq` at which a credential of theirs is first revoked. */
  revocations: Map<string, number>
  /** By the audiences that a viewer is in. */
  views: Map<string, readonly HubEvent[]>
}

const digests = new WeakMap<Commit, Digest>()

function digestOf(page: Commit): Digest {
  return kept(digests, page, () => ({
    audiences: [...new Set(page.events.map(({ audience }) => audience))],
    revocations: new Map(
      page.events
        .flatMap(({ event }) => (event.type === 'credential.revoked' ? [[event.memberId, event.seq] as const] : []))
        .reverse(),
    ),
    views: new Map(),
  }))
}

/** The events of a page that the viewer may see. Viewers who may see the same get the same array. */
export function visibleIn(page: Commit, viewer: Viewer): readonly HubEvent[] {
  const { audiences, views } = digestOf(page)
  const theirs = audiences.filter((audience) => maySee(viewer, audience))
  return kept(views, theirs.join(), () => {
    const isTheirs = new Set(theirs)
    return page.events.filter(({ audience }) => isTheirs.has(audience)).map(({ event }) => event)
  })
}

export function revocationIn(page: Commit, viewer: Viewer): number | undefined {
  return digestOf(page).revocations.get(viewer.id)
}
