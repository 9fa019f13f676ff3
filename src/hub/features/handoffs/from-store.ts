import { clip } from '../../../lib/text.ts'
import { addressOf } from '../../../protocol/core/address.ts'
import { quote } from '../../../protocol/core/envelope.ts'
import type { Message } from '../../../protocol/core/records.ts'
import type { MemberRow } from '../../../store/schema.ts'
import { findAgent } from '../../core/hosts/agents.ts'
import { type MessageQuery, selectMessages, toMessage } from '../../core/messages/records.ts'
import type { Scope } from '../../core/scope.ts'
import { inCheckout } from '../overlaps/index.ts'
import { tasksOf } from '../tasks/records.ts'
import type { HandoffRow } from './tables.ts'

const MESSAGES = 6
const ITEMS = 20
const CHARACTERS = 600

/** The handoff of an agent that wrote none, from what the record holds of its work. */
export async function briefingFromStore(scope: Scope, agent: MemberRow, handoff: HandoffRow): Promise<string> {
  // It goes out under the hub's name, so it repeats neither outside text nor another DM.
  const repeatable = selectMessages(scope)
    .where((eb) => eb.or([eb('channels.name', 'is not', null), eb('channels.id', '=', handoff.channel_id)]))
    .where('author.role', '!=', 'guest')
    .where('messages.kind', '!=', 'notice')
  const wakes = scope.db.selectFrom('deliveries').select('message_seq').where('member_id', '=', agent.id)
  const asked = await latest(repeatable.where('messages.seq', 'in', wakes.where('intent', '!=', 'fyi')))
  const unanswered = await latest(repeatable.where('messages.seq', 'in', wakes.where('owed', '=', 1)))
  const turns = scope.db.selectFrom('turns').select('id').where('member_id', '=', agent.id).orderBy('id', 'desc')
  const since = Math.min(handoff.id, ...(await turns.limit(ITEMS).execute()).map(({ id }) => id))
  const said = await latest(repeatable.where('messages.seq', '>', since).where('messages.author_id', '=', agent.id))

  const tasks = await tasksOf(scope, agent.id, ITEMS)
  const placed = await findAgent(scope, agent.id)
  const edits = scope.db.selectFrom('edits').select('path').where('member_id', '=', agent.id).orderBy('at', 'desc')
  const edited = (await edits.limit(ITEMS).execute()).map(({ path }) => (placed ? inCheckout(placed, path) : path))
  const artifacts = new Set([...edited, ...[...asked, ...said].flatMap((message) => message.artifacts)])

  const short = (text: string) => quote(clip(text, CHARACTERS))
  const line = (one: Message) => `${one.id} from ${one.author} in ${addressOf(one, agent.name)}: ${short(one.text)}`
  const waiting = unanswered.map(({ id, author }) => `${author} still waits for an answer to ${id}.`)
  return [
    `${agent.name} wrote no handoff, so this one is built from the record. What was only in its context is missing.`,
    section('Goal (what it was last asked)', asked.map(line)),
    section('State', [
      ...(placed?.branch ? [`It worked on the branch ${quote(placed.branch)}.`] : []),
      ...tasks.map(({ id, state, title }) => `${id} (${state}): ${quote(title)}`),
    ]),
    section('Tried (what it last said)', said.map(line)),
    section('Next steps', waiting),
    section('Artifacts', [...artifacts].slice(0, ITEMS).map(short)),
  ].join('\n\n')
}

async function latest(query: MessageQuery): Promise<Message[]> {
  return (await query.orderBy('messages.seq', 'desc').limit(MESSAGES).execute()).reverse().map(toMessage)
}

function section(heading: string, items: string[]): string {
  return [`${heading}:`, ...(items.length > 0 ? items : ['Nothing on record.']).map((item) => `- ${item}`)].join('\n')
}
