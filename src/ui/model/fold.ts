import { seqOf } from '../../protocol/core/address.ts'
import type { Message, Thread } from '../../protocol/core/records.ts'
import type { HubEvent } from '../../protocol/events.ts'
import { parentOf, placesOf } from './conversations.ts'
import type { ByKey, TeamState } from './state.ts'
import { type Timeline, UNLOADED, withPosted } from './timeline.ts'

/** What an event says in full. What it only makes stale is in lists.ts. */
export function fold(state: TeamState, event: HubEvent): TeamState {
  switch (event.type) {
    case 'message.posted':
      return posted(state, event.message)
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
  let next = state
  for (const address of placesOf(message, me)) {
    if (state.timelines[address]) next = withTimeline(next, address, (timeline) => withPosted(timeline, message))
  }
  const dm = parentOf(message, me)
  if (message.dm?.includes(me) && !state.dms.includes(dm)) next = { ...next, dms: [...next.dms, dm] }
  const sent = message.authorId === state.me?.id && state.outbox.find(({ text }) => text === message.text)
  return sent ? { ...next, outbox: next.outbox.filter((outgoing) => outgoing !== sent) } : next
}

function renamed(state: TeamState, { memberId, member, formerName }: HubEvent & { type: 'member.renamed' }): TeamState {
  const address = (old: string) => (old === `@${formerName}` ? `@${member}` : old)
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
