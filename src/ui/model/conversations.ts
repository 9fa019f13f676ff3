import { addressOf } from '../../protocol/core/address.ts'
import { nameKey } from '../../protocol/core/names.ts'
import type { Message, Thread } from '../../protocol/core/records.ts'
import type { TeamState } from './state.ts'

export interface Conversation {
  address: string
  kind: 'channel' | 'dm' | 'thread'
  /** `#channel`, `@member` or the thread's title. */
  title: string
  topic: string
  /** For a thread, the address of its channel or DM. */
  parent: string | undefined
  /** Counted up to 1,000. */
  unread: number
  mentions: number
}

/** The conversations that show a message: the one that opens a thread is also on the main line. */
export function placesOf(message: Message, viewer: string): string[] {
  const own = addressOf(message, viewer)
  return message.threadId && message.title !== null ? [parentOf(message, viewer), own] : [own]
}

export function parentOf({ channel, dm }: Message | Thread, viewer: string): string {
  return addressOf({ channel, dm }, viewer)
}

/** An address as the hub spells it, whatever letter case it was typed in. */
export function canonical({ channels, members }: TeamState, address: string): string {
  const names = [...channels.map(({ name }) => name), ...members.map(({ name }) => `@${name}`)]
  return names.find((name) => nameKey(name) === nameKey(address)) ?? address
}

export function conversationAt(state: TeamState, address: string): Conversation {
  const me = state.me?.name ?? ''
  const mentions = state.inbox.filter((message) => placesOf(message, me)[0] === address).length
  const counts = { address, unread: Math.max(state.unread[address] ?? 0, mentions), mentions }
  if (/^[#@]/.test(address)) {
    const topic = state.channels.find(({ name }) => name === address)?.topic ?? ''
    return { ...counts, kind: address.startsWith('#') ? 'channel' : 'dm', title: address, topic, parent: undefined }
  }
  const thread = state.threads.find(({ id }) => id === address)
  const topic = thread ? [threadStatus(thread), ...thread.tags].filter(Boolean).join(' · ') : ''
  return { ...counts, kind: 'thread', title: thread?.title ?? address, topic, parent: thread && parentOf(thread, me) }
}

function threadStatus({ state, supersededBy, underReview }: Thread): string {
  if (supersededBy) return `superseded by ${supersededBy}`
  if (underReview) return 'decided, under review'
  return state === 'open' ? '' : state
}

/**
 * What a sidebar lists: your channels and then your DMs, each followed by its threads that have news or are open.
 * A channel that you are not in is listed while it mentions you or is open.
 */
export function conversationsOf(state: TeamState): Conversation[] {
  const me = state.me?.name ?? ''
  const addresses = new Set([
    ...state.channels.filter(({ joined }) => joined).map(({ name }) => name),
    ...state.dms,
    ...Object.keys(state.unread),
    ...state.inbox.flatMap((message) => placesOf(message, me).slice(0, 1)),
    ...Object.keys(state.timelines),
  ])
  for (const thread of state.threads) if (addresses.has(thread.id)) addresses.add(parentOf(thread, me))
  const rank = ({ address, parent = address }: Conversation) => `${parent.startsWith('#') ? 0 : 1}${nameKey(parent)}`
  const order = (one: Conversation) => `${rank(one)} ${one.parent ? one.address.padStart(16, '0') : ''}`
  return [...addresses].map((address) => conversationAt(state, address)).sort((a, b) => (order(a) < order(b) ? -1 : 1))
}
