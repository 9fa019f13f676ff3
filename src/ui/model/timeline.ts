import { seqOf } from '../../protocol/core/address.ts'
import type { Message } from '../../protocol/core/records.ts'

export const PAGE_MESSAGES = 60
export const WINDOW_MESSAGES = 600

export type Direction = 'newest' | 'older' | 'newer' | 'around'

/** A window on a conversation: a run of its messages with none missing, oldest first. */
export interface Timeline {
  messages: readonly Message[]
  hasOlder: boolean
  /** While set, the window is away from the end, and new messages stay out of it. */
  hasNewer: boolean
  loading: Direction | undefined
  error: string | undefined
  /** Where the "new" line goes: the first message that was unread when the conversation was opened. */
  firstUnread: string | undefined
  /** Posted while a page was on its way, which may or may not hold them. */
  arrived: readonly Message[]
}

export interface Page {
  direction: Direction
  messages: readonly Message[]
  /** Left out for the side on which the page joins the window. */
  hasOlder?: boolean
  hasNewer?: boolean
}

export const UNLOADED: Timeline = {
  messages: [],
  hasOlder: false,
  hasNewer: true,
  loading: undefined,
  error: undefined,
  firstUnread: undefined,
  arrived: [],
}

/** The least id that is after this one, since the bounds of a list are left out of it. */
export function following(id: string): string {
  return `${id.charAt(0)}${seqOf(id) + 1}`
}

export function withPosted(timeline: Timeline, message: Message): Timeline {
  if (timeline.loading) return { ...timeline, arrived: [...timeline.arrived, message] }
  const last = timeline.messages.at(-1)
  // The stream can be behind a page, and then repeats what that page or an older one holds.
  if (timeline.hasNewer || (last && seqOf(message.id) <= seqOf(last.id))) return timeline
  return bounded({ ...timeline, messages: [...timeline.messages, message] }, 'newer')
}

export function withPage(timeline: Timeline, { direction, messages, ...ends }: Page): Timeline {
  const before = direction === 'newer' ? timeline.messages : []
  const after = direction === 'older' ? timeline.messages : []
  return settled(bounded({ ...timeline, ...ends, messages: [...before, ...messages, ...after] }, direction), undefined)
}

/** Ends a load, with or without its page. */
export function settled(timeline: Timeline, error: string | undefined): Timeline {
  return timeline.arrived.reduce(withPosted, { ...timeline, loading: undefined, error, arrived: [] })
}

/** Lets go of the end that the reader is moving away from. */
function bounded(timeline: Timeline, direction: Direction): Timeline {
  const { messages } = timeline
  if (messages.length <= WINDOW_MESSAGES) return timeline
  if (direction === 'older') return { ...timeline, messages: messages.slice(0, WINDOW_MESSAGES), hasNewer: true }
  return { ...timeline, messages: messages.slice(-WINDOW_MESSAGES), hasOlder: true }
}
