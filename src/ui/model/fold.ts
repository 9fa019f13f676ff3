import { seqOf } from '../../protocol/core/address.ts'
import type { Message, Thread } from '../../protocol/core/records.ts'
import type { HubEvent } from '../../protocol/events.ts'
import { parentOf, placesOf } from './conversations.ts'
import { extrasKey } from './drafts.ts'
import type { ByKey, TeamState } from './state.ts'
import { type Timeline, UNLOADED, withPosted } from './timeline.ts'

/** What an event says in full. What it only makes stale is in lists.ts. */
export function fold(state: TeamState, event: HubEvent): TeamState {
  switch (event.type) {
    case 'message.posted':
      return posted(state, event.message)
    case 'message.edited':
    case 'message.deleted':
      return revised(state, event.message)
    case 'thread.opened':
    case 'thread.changed':
      return withThreads(state, [event.thread])
    case 'member.renamed':
      return renamed(state, event)
    default:
      return state
  }
}

export function withThreads(state: TeamState, threads: readonly Thread[]): TeamState {
  const byId = new Map([...state.threads, ...threads].map((thread) => [thread.id, thread]))
  return { ...state, threads: [...byId.values()].sort((a, b) => seqOf(b.id) - seqOf(a.id)) }
}

export function withTimeline(state: TeamState, address: string, change: (timeline: Timeline) => Timeline): TeamState {
  return { ...state, timelines: { ...state.timelines, [address]: change(state.timelines[address] ?? UNLOADED) } }
}

function posted(state: TeamState, message: Message): TeamState {
  const me = state.me?.name ?? ''
  const isReply = (thread: Thread) => thread.id === message.threadId && message.title === null
  let next = state.threads.some(isReply)
    ? { ...state, threads: state.threads.map((one) => (isReply(one) ? { ...one, replies: one.replies + 1 } : one)) }
    : state
  for (const address of placesOf(message, me)) {
    if (state.timelines[address]) next = withTimeline(next, address, (timeline) => withPosted(timeline, message))
  }
  const dm = parentOf(message, me)
  if (message.dm?.includes(me) && !state.dms.includes(dm)) next = { ...next, dms: [...next.dms, dm] }
  const sent =
    message.authorId === state.me?.id && state.outbox.find(({ text, isHeld }) => text === message.text && !isHeld)
  return sent ? { ...next, outbox: next.outbox.filter((outgoing) => outgoing !== sent) } : next
}

function revised(state: TeamState, message: Message): TeamState {
  const current = (one: Message) => (one.id === message.id ? message : one)
  const quoted = state.quoted[message.id] ? { ...state.quoted, [message.id]: message } : state.quoted
  return placesOf(message, state.me?.name ?? '')
    .filter((address) => state.timelines[address])
    .reduce(
      (next, address) =>
        withTimeline(next, address, (timeline) => ({
          ...timeline,
          messages: timeline.messages.map(current),
          arrived: timeline.arrived.map(current),
        })),
      { ...state, quoted, inbox: state.inbox.map(current) } as TeamState,
    )
}

function renamed(state: TeamState, { memberId, member, formerName }: HubEvent & { type: 'member.renamed' }): TeamState {
  const address = (old: string) =>
    old === `@${formerName}` ? `@${member}` : old === extrasKey(`@${formerName}`) ? extrasKey(`@${member}`) : old
  const moved = <T>(all: ByKey<T>, change: (value: T) => T): ByKey<T> =>
    Object.fromEntries(Object.entries(all).map(([key, value]) => [address(key), value && change(value)]))
  const signed = (message: Message) => (message.authorId === memberId ? { ...message, author: member } : message)
  return {
    ...state,
    me: state.me?.id === memberId ? { ...state.me, name: member } : state.me,
    dms: state.dms.map(address),
    drafts: moved(state.drafts, (draft) => draft),
    timelines: moved(state.timelines, (timeline) => ({ ...timeline, messages: timeline.messages.map(signed) })),
  }
}
