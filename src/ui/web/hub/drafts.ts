import pLimit from 'p-limit'
import { type Client, isTemporary } from '../../../client/client.ts'
import { orUndefined } from '../../../lib/or-undefined.ts'
import { type DraftStorage, readDrafts } from '../../model/drafts.ts'

const SYNC_MS = 800
const keyFor = (memberId: string) => `bullpen.drafts.${memberId}`

/**
 * One member's drafts. The browser has them at once, and through an outage. The hub has them a moment later, for when
 * its next start gives the page another origin. Tabs share both, so each writes only what it has changed.
 */
export function browserDrafts(client: Client, memberId: string, inHub: Record<string, string>): DraftStorage {
  const stored = { read: () => localStorage.getItem(keyFor(memberId)) }
  let mine = { ...inHub, ...readDrafts(stored) }
  let unsynced: Record<string, string> = {}
  let timer: number | undefined
  const oneAtATime = pLimit(1)
  const sync = () =>
    oneAtATime(async () => {
      const drafts = unsynced
      unsynced = {}
      if (Object.keys(drafts).length === 0) return
      await client.call('drafts.set', { drafts }).catch((error: unknown) => {
        if (isTemporary(error)) unsynced = { ...drafts, ...unsynced }
      })
    })
  document.addEventListener('visibilitychange', sync)

  return {
    read: () => JSON.stringify(mine),
    write(json) {
      const next = JSON.parse(json) as typeof mine
      const changed = Object.keys({ ...mine, ...next }).filter((name) => mine[name] !== next[name])
      const changes = Object.fromEntries(changed.map((name) => [name, next[name] ?? '']))
      mine = next
      // If the storage is full, the draft is still on screen and in the hub.
      orUndefined(() => localStorage.setItem(keyFor(memberId), JSON.stringify({ ...readDrafts(stored), ...changes })))
      Object.assign(unsynced, changes)
      clearTimeout(timer)
      // What has been sent must not come back as a draft.
      timer = setTimeout(sync, Object.values(changes).includes('') ? 0 : SYNC_MS)
    },
  }
}

export function forgetDrafts(memberId: string): void {
  localStorage.removeItem(keyFor(memberId))
}
