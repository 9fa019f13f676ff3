import { parseMentions } from '../../protocol/core/mentions.ts'
import { isNamed } from '../../protocol/core/names.ts'
import type { Member, Message } from '../../protocol/core/records.ts'
import type { OperationName } from '../../protocol/operations.ts'
import { isOwner, type TeamState } from './state.ts'

// What a UI offers. The hub decides; these only keep a control that it would refuse off the screen.

export function may({ allowed }: TeamState, operation: OperationName): boolean {
  return allowed.includes(operation)
}

export function mayReopen(state: TeamState, threadId: string): boolean {
  return may(state, 'threads.reopen') && (isOwner(state) || hasWrittenIn(state, threadId))
}

export function mayDecide(state: TeamState, message: Message): boolean {
  const { me, threads } = state
  const { kind, threadId, authorId } = message
  if (!me || kind === 'notice' || !may(state, 'threads.decide')) return false
  if ((threads.find(({ id }) => id === threadId)?.state ?? 'open') !== 'open') return false
  if (isOwner(state) || authorId === me.id) return true
  return threadId ? hasWrittenIn(state, threadId) : addresses(state, message, me)
}

/** Of a thread that is only partly loaded, the rest may hold their words, so the hub is left to say. */
function hasWrittenIn({ timelines, me }: TeamState, threadId: string): boolean {
  const timeline = timelines[threadId]
  if (!timeline?.messages.length) return false
  return timeline.hasOlder || timeline.hasNewer || timeline.messages.some(({ authorId }) => authorId === me?.id)
}

function addresses({ timelines }: TeamState, { channel, dm, kind, replyTo, text }: Message, me: Member): boolean {
  if (dm) return dm.includes(me.name)
  const asked = kind === 'answer' ? timelines[channel ?? '']?.messages.find(({ id }) => id === replyTo) : undefined
  if (asked?.authorId === me.id) return true
  return parseMentions(text).some(({ spellings }) => spellings.some((name) => isNamed(me.name, name)))
}
