import type { Client } from '../../client/client.ts'
import { LIMITS } from '../../protocol/core/limits.ts'
import type { Member } from '../../protocol/core/records.ts'
import type { HubEvent } from '../../protocol/events.ts'
import { withThreads } from './fold.ts'
import { on } from './live.ts'
import { needsFrom } from './need-sources.ts'
import { ROSTER_LISTS } from './roster.ts'
import type { TeamState } from './state.ts'

/** A part of the state that the hub computes, and that is read again when an event makes it stale. */
export interface List {
  staleOn(event: HubEvent, state: TeamState): boolean
  load(client: Client, state: TeamState, signal: AbortSignal): Promise<(state: TeamState) => TeamState>
  /** For what changes without an event: whether it is worth reading at this tick of the clock. */
  due?(state: TeamState, tick: number): boolean
}

export function setting(part: Partial<TeamState>): (state: TeamState) => TeamState {
  return (state) => ({ ...state, ...part })
}

const isMyDelivery = (event: HubEvent, { me }: TeamState) =>
  event.type === 'delivery.changed' && event.memberId === me?.id

const members: List = {
  staleOn: on('member.', 'guest.', 'lease.'),
  load: async (client, _, signal) => setting({ members: await client.call('members.list', {}, signal) }),
}

const channels: List = {
  staleOn: on('channel.', 'project.'),
  load: async (client, _, signal) => setting({ channels: await client.call('channels.list', {}, signal) }),
}

const threadsAndDms: List = {
  staleOn: () => false,
  async load(client, _, signal) {
    const [threads, conversations] = await Promise.all([
      client.call('threads.list', { limit: 200 }, signal),
      client.call('conversations.list', {}, signal),
    ])
    const dms = conversations.map((one) => one.in).filter((address) => address.startsWith('@'))
    return (state) => ({ ...withThreads(state, threads), dms: [...new Set([...dms, ...state.dms])] })
  },
}

const movesCounts = on(
  'message.posted',
  'cursor.',
  'channel.joined',
  'channel.left',
  'channel.kicked',
  'member.renamed',
)

const unread: List = {
  staleOn: (event, state) => movesCounts(event) || isMyDelivery(event, state),
  async load(client, _, signal) {
    const counts = await client.call('messages.unread', {}, signal)
    return setting({ unread: Object.fromEntries(counts.map((one) => [one.in, one.count])) })
  },
}

const inbox: List = {
  staleOn: (event, state) => event.type === 'member.renamed' || isMyDelivery(event, state),
  async load(client, _, signal) {
    const open = await client.call('inbox.list', { limit: LIMITS.listItems }, signal)
    return setting({ inbox: open.map(({ message }) => message) })
  },
}

export function allLists(me: Member): List[] {
  return [members, channels, threadsAndDms, unread, inbox, ...ROSTER_LISTS, ...needsFrom(me)]
}
