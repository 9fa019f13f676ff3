import type { Taken } from './service.ts'
import type { SlackMessage } from './slack-wire.ts'

/** How far before the last message from a chat we look for edits, deletions, and threads that have gone on. */
const LOOK_BACK_SECONDS = 7 * 24 * 3600
const EARLIER_MESSAGES = 100

export interface History {
  /** One page of the messages before a time or now, without the replies in threads. */
  before(latest: string | undefined, limit: number): Promise<SlackMessage[]>
  since(oldest: string): Promise<SlackMessage[]>
  thread(ts: string): Promise<SlackMessage[]>
}

/** What has happened in a chat while nobody listened. Slack keeps no record of a deletion, so that shows only as a gap. */
export async function changesIn(history: History, cursor: string, taken: Taken[]) {
  const from = (Number(cursor) - LOOK_BACK_SECONDS).toFixed(6)
  const isAfter = (time: string) => (ts: string | undefined) => Number(ts) > Number(time)
  const [isNew, isRecent] = [isAfter(cursor), isAfter(from)]
  const compared = taken.filter(({ id }) => isRecent(id))
  const roots = [...(await history.before(from, EARLIER_MESSAGES)), ...(await history.since(from))]
  const threads = new Set([
    ...roots.flatMap(({ ts, latest_reply }) => (isNew(latest_reply) ? ts : [])),
    ...compared.flatMap(({ parent }) => parent ?? []),
  ])
  const all = [...roots]
  for (const ts of threads) all.push(...(await history.thread(ts)))
  const standing = new Map(all.filter(({ subtype }) => subtype !== 'tombstone').map((one) => [one.ts, one]))

  // A plan or a retention rule hides whatever is old. A gap is a deletion only where something older is still shown.
  const oldest = roots.reduce((least, { ts }) => (standing.has(ts) ? Math.min(least, Number(ts)) : least), Infinity)
  return {
    deleted: compared
      .filter(({ id, parent }) => !standing.has(id) && Number(parent ?? id) >= oldest)
      .map(({ id }) => id),
    edited: taken.flatMap(({ id, edited }) => {
      const now = standing.get(id)
      return now && isAfter(edited ?? '0')(now.edited?.ts) ? now : []
    }),
    said: [...standing.values()].filter(({ ts }) => isNew(ts)).sort((a, b) => a.ts.localeCompare(b.ts)),
  }
}
