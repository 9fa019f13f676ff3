import { type DraftStorage, readDrafts } from '../../model/drafts.ts'

const KEY = 'bullpen.drafts'

const stored: DraftStorage = { read: () => localStorage.getItem(KEY), write: (json) => localStorage.setItem(KEY, json) }

/** Tabs share the storage, so each writes only the drafts that it has changed. */
export function browserDrafts(): DraftStorage {
  let mine = readDrafts(stored)
  return {
    read: stored.read,
    write(json) {
      const next = JSON.parse(json) as typeof mine
      const changed = Object.keys({ ...mine, ...next }).filter((address) => mine[address] !== next[address])
      const changes = Object.fromEntries(changed.map((address) => [address, next[address]]))
      try {
        stored.write(JSON.stringify({ ...readDrafts(stored), ...changes }))
        mine = next
      } catch {
        // The storage is full. The draft is still on screen, and the next change tries again.
      }
    },
  }
}

/** Each with the address that it is for. */
export function keptDrafts(): [string, string | undefined][] {
  return Object.entries(readDrafts(stored))
}

export function forgetDrafts(): void {
  localStorage.removeItem(KEY)
}
