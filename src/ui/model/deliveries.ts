import type { Client } from '../../client/client.ts'
import { coalesced } from './live.ts'
import type { TeamState } from './state.ts'
import type { Store } from './store.ts'

const TRACKED_MESSAGES = 200

/** Gives a function that has the deliveries of some messages read, and kept in the state from then on. */
export function deliveryReader(client: Client, store: Store<TeamState>, signal: AbortSignal) {
  const stale = new Set<string>()

  const read = coalesced(async () => {
    const ids = [...stale].slice(-TRACKED_MESSAGES)
    stale.clear()
    const results = await Promise.allSettled(
      ids.map(async (message) => [message, await client.persist('deliveries.list', { message }, signal)] as const),
    )
    const found = results.flatMap((result) => (result.status === 'fulfilled' ? [result.value] : []))
    store.update((state) => ({ ...state, deliveries: { ...state.deliveries, ...Object.fromEntries(found) } }))
  }, signal)

  return (messageIds: string[]): void => {
    if (messageIds.length === 0) return
    for (const id of messageIds) stale.add(id)
    // An entry says that the message is tracked, so a change during the first read is not missed.
    store.update((state) => {
      const added = messageIds.filter((id) => !state.deliveries[id]).map((id) => [id, []] as const)
      if (added.length === 0) return state
      const all = [...Object.entries(state.deliveries), ...added]
      return { ...state, deliveries: Object.fromEntries(all.slice(-TRACKED_MESSAGES)) }
    })
    read()
  }
}
