import { clip, oneLine } from '../../lib/text.ts'
import { Envelopes, quote } from '../../protocol/core/envelope.ts'
import type { Intent } from '../../protocol/core/fields.ts'
import type { Channel, Delivery, Member, Message } from '../../protocol/core/records.ts'
import type { Claimed } from '../../protocol/hosting.ts'
import type { Prompts } from '../machine/prompts.ts'

export type Wake = Claimed & { turn: NonNullable<Claimed['turn']> }

/** What an agent needs to be told again when its context is new or has been compacted. */
export interface Standing {
  members: Member[]
  channels: Channel[]
  inbox: Delivery[]
}

const STRONGEST_FIRST: readonly Intent[] = ['task', 'question', 'handoff']
const CONTEXT_CHARACTERS = 400
const LISTED = 30

export function briefing(
  { turn, deliveries, context, unread }: Wake,
  prompts: Prompts,
  standing?: Standing,
  more: (string | undefined)[] = [],
): string {
  const envelopes = new Envelopes(turn.member)
  // An fyi that joins a question does not change what the turn's final text is for.
  const otherwise = turn.askers.length > 0 ? 'question' : 'fyi'
  const intent = STRONGEST_FIRST.find((strongest) => deliveries.some((one) => one.intent === strongest)) ?? otherwise
  const askers = turn.askers.map(({ name, messageId }) => `${name} (${messageId})`).join(', ')
  const delivered = deliveries.map(({ message, cause, intent: own, attempt }) => {
    const asksNothing = cause === 'answer' || cause === 'notice'
    return envelopes.wrap(message, { intent: asksNothing ? null : own, attempt: attempt > 1 ? attempt : null })
  })

  const sections = [
    standing && standingText(turn.member, standing, prompts),
    ...more,
    context.length > 0 &&
      ['Said just before, as context only:', ...context.map((one) => envelopes.wrap(gist(one)))].join('\n'),
    [`For you, @${turn.member}:`, ...delivered].join('\n'),
    deliveries.some(({ attempt }) => attempt > 1) && prompts('repeat'),
    prompts(intent, { conversation: turn.conversation, askers }),
    unread.length > 0 && `Unread: ${shortList(unread.map((place) => `${place.in} ${place.count}`))}`,
  ]
  return sections.filter(Boolean).join('\n\n')
}

function gist(message: Message): Message {
  return { ...message, text: clip(message.text, CONTEXT_CHARACTERS), details: null, action: null, artifacts: [] }
}

function standingText(name: string, { members, channels, inbox }: Standing, prompts: Prompts): string {
  const others = members.filter((member) => member.name !== name && member.role !== 'guest')
  const joined = channels.filter((channel) => channel.joined)
  const waiting = inbox.filter(({ state }) => state === 'pending' || state === 'held')
  return prompts('standing', {
    name,
    roster: shortList(others.map((member) => `${member.name} (${describe(member)})`)),
    channels: shortList(joined.map((one) => (one.topic ? `${one.name} ${quote(oneLine(one.topic, 100))}` : one.name))),
    inbox: shortList(waiting.map(({ messageId }) => messageId)),
  })
}

function describe({ kind, role, presence }: Member): string {
  if (kind === 'agent') return presence === 'live' ? kind : `${kind}, ${presence}`
  return role === 'owner' ? `${kind}, owner` : kind
}

function shortList(items: string[]): string {
  const rest = items.length > LISTED ? ` and ${items.length - LISTED} more` : ''
  return items.slice(0, LISTED).join(', ') + rest || 'none'
}
