import { oneLine } from '../../lib/text.ts'
import { bodyOf, clipped, Envelopes, quote } from '../../protocol/core/envelope.ts'
import type { Intent } from '../../protocol/core/fields.ts'
import type { Channel, Delivery, Member, Message } from '../../protocol/core/records.ts'
import { maskSecrets } from '../../protocol/core/secrets.ts'
import type { Claimed } from '../../protocol/hosting.ts'
import type { Prompts } from '../machine/prompts.ts'
import type { HubCall } from './hub-call.ts'

export type Wake = Claimed & { turn: NonNullable<Claimed['turn']> }

export interface BriefingContext {
  /** Calls as the agent. */
  hub: HubCall
  prompts: Prompts
  wake: Wake
  /** Whether the context is new or has been compacted, so that it has to be told everything again. */
  fresh: boolean
  /** Whether the briefing joins a running turn. It can then go unseen. */
  joins: boolean
}

/** What an agent needs to be told again when its context is new or has been compacted. */
export interface Overview {
  members: Member[]
  channels: Channel[]
  inbox: Delivery[]
}

const STRONGEST_FIRST: readonly Intent[] = ['task', 'question', 'handoff']
const CONTEXT_CHARACTERS = 400
const LISTED = 30
/** With these, a message reaches an agent that its author did not address. */
export const OVERHEARD = ['policy', 'digest', 'overlap']

/** The whole text that wakes an agent. `section` gives what features add to it. */
export async function brief(
  context: BriefingContext,
  section: (context: BriefingContext) => Promise<string | undefined>,
): Promise<string> {
  const { hub, prompts, wake, fresh } = context
  const [overview, fromFeatures] = await Promise.all([fresh ? fetchOverview(hub) : undefined, section(context)])
  return briefing(wake, prompts, overview, fromFeatures)
}

export function briefing(
  { turn, deliveries, context, unread }: Wake,
  prompts: Prompts,
  overview?: Overview,
  fromFeatures?: string,
): string {
  const envelopes = new Envelopes(turn.member)
  // An fyi that joins a question does not change what the turn's final text is for.
  const otherwise = turn.askers.length > 0 ? 'question' : 'fyi'
  const intent = STRONGEST_FIRST.find((strongest) => deliveries.some((one) => one.intent === strongest)) ?? otherwise
  const askers = turn.askers.map(({ name, messageId }) => `${name} (${messageId})`).join(', ')
  const delivered = deliveries.map(({ message, cause, intent: own, attempt }) => {
    const asksNothing = cause === 'answer' || cause === 'notice'
    return envelopes.wrap(
      message,
      { intent: asksNothing ? null : own, attempt: attempt > 1 ? attempt : null },
      !OVERHEARD.includes(cause),
    )
  })

  const sections = [
    overview && overviewText(turn.member, overview, prompts),
    fromFeatures && maskSecrets(fromFeatures),
    context.length > 0 &&
      ['Said just before, as context only:', ...context.map((one) => envelopes.wrap(gist(one)))].join('\n'),
    [`For you, @${turn.member}:`, ...delivered].join('\n'),
    deliveries.some(({ attempt }) => attempt > 1) && prompts('repeat'),
    prompts(intent, { conversation: turn.conversation, askers }),
    unread.length > 0 && `Unread: ${shortList(unread.map((place) => `${place.in} ${place.count}`))}`,
  ]
  return sections.filter(Boolean).join('\n\n')
}

/** What a wake is about, as text to search by. */
export function subjectOf({ turn, deliveries }: Wake): string {
  const texts = deliveries.map(({ message }) => `${message.title ?? ''} ${bodyOf(message)}`)
  return texts.join('\n').replaceAll(`@${turn.member}`, '')
}

async function fetchOverview(hub: HubCall): Promise<Overview> {
  const [members, channels, inbox] = await Promise.all([
    hub('members.list', {}),
    hub('channels.list', {}),
    hub('inbox.list', {}),
  ])
  return { members, channels, inbox }
}

function gist(message: Message): Message {
  return { ...message, text: clipped(message.text, CONTEXT_CHARACTERS), details: null, action: null, artifacts: [] }
}

function overviewText(name: string, { members, channels, inbox }: Overview, prompts: Prompts): string {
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
