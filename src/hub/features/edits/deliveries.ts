import { prepared } from '../../../store/prepared.ts'
import type { DeliveryRow, MemberRow } from '../../../store/schema.ts'
import { conversationAt, dmPeerId } from '../../core/channels/conversations.ts'
import { askersOf, clearOwed } from '../../core/deliveries/askers.ts'
import { deliverAgain } from '../../core/deliveries/create.ts'
import { OPEN } from '../../core/deliveries/life.ts'
import { announce, deliveriesIn, findDeliveryOf } from '../../core/deliveries/records.ts'
import { listOf, tell } from '../../core/deliveries/unanswered.ts'
import { whoIsWoken } from '../../core/deliveries/wake-rules.ts'
import { hooks } from '../../core/feature.ts'
import { findPlaced } from '../../core/hosts/agents.ts'
import type { Post } from '../../core/message-types.ts'
import { assertFewEnough, mentionsIn, resolveMentions } from '../../core/messages/mentioned.ts'
import type { JoinedMessage } from '../../core/messages/records.ts'
import type { Scope, Tx } from '../../core/scope.ts'
import { haltTurn } from '../../core/turns/halt.ts'
import { runningTurn } from '../../core/turns/records.ts'

const DELETED_NOTE = 'the message was deleted'
const UNADDRESSED_NOTE = 'the message was edited, and no longer addresses this member'

/** One that a model has taken in stays with its turn, so that the work which is under way still gets its answer. */
function unseen({ db }: Scope, messageSeq: number): Promise<DeliveryRow[]> {
  const all = db.selectFrom('deliveries').selectAll().where('message_seq', '=', messageSeq)
  return all.where('state', 'in', ['pending', 'held', 'claimed', 'dead']).execute()
}

/** Ends a delivery, a dead one too, so that no retry brings it. A turn that it alone had begun is stopped. */
async function withdraw(tx: Tx, delivery: DeliveryRow, note: string): Promise<void> {
  const changes = { state: 'acked', note, lease_expires_at: null } as const
  await tx.db.updateTable('deliveries').set(changes).where('id', '=', delivery.id).execute()
  await announce(tx, { ...delivery, ...changes })
  await clearOwed(tx, delivery.member_id, [delivery.message_seq])

  const turn = delivery.state === 'claimed' ? await runningTurn(tx, delivery.member_id) : undefined
  if (!turn || turn.id !== delivery.turn_id || (await findPlaced(tx, turn.member_id))?.terminal) return
  if (!(await deliveriesIn(tx, turn.id)).some(({ state }) => OPEN.includes(state))) await haltTurn(tx, turn)
}

/** An agent whose question someone else has deleted is told, or it would wait for ever. */
export async function withdrawDeleted(tx: Tx, message: JoinedMessage, by?: MemberRow): Promise<void> {
  const deliveries = await unseen(tx, message.seq)
  for (const delivery of deliveries) await withdraw(tx, delivery, DELETED_NOTE)
  if (!by || by.id === message.author_id || message.author_kind !== 'agent') return
  if (!deliveries.some(({ owed }) => owed)) return
  const text = `${by.name} deleted ${listOf([message.seq])}, so no answer to it will come.`
  await tell(tx, await askersOf(tx, [message.seq]), message, text, { hop: message.hop })
}

const deletedInInbox = prepared((db, { memberId }: { memberId: string }) =>
  db
    .selectFrom('deliveries')
    .innerJoin('messages', 'messages.seq', 'deliveries.message_seq')
    .selectAll('deliveries')
    .where('member_id', '=', memberId)
    .where('state', 'in', ['pending', 'held'])
    .where('deleted_at', 'is not', null),
)

/** A turn that failed or was interrupted gives its messages back, but one that was deleted meanwhile does not come again. */
export async function dropDeleted(tx: Tx, memberId: string): Promise<void> {
  for (const delivery of await deletedInInbox(tx.db, { memberId })) await withdraw(tx, delivery, DELETED_NOTE)
}

/** Makes a message's deliveries those of its new text. Gives warnings for its author. */
export async function readdress(tx: Tx, author: MemberRow, was: JoinedMessage, text: string): Promise<string[]> {
  const conversation = await conversationAt(tx, was)
  const { channel } = conversation
  const action = was.action ?? undefined
  const mentions = mentionsIn({ text, action })
  assertFewEnough(mentions)
  const before = await resolveMentions(tx, mentionsIn({ text: was.text, action }), channel)
  const after = await resolveMentions(tx, mentions, channel)
  const isIn = ({ members }: typeof before, memberId: string) => members.some(({ id }) => id === memberId)
  const added = after.members.filter(({ id }) => !isIn(before, id))

  for (const delivery of await unseen(tx, was.seq)) {
    const { cause, member_id } = delivery
    if (isIn(after, member_id) || member_id === dmPeerId(channel, author.id)) continue
    const isForOthers = cause === 'mention' ? isIn(before, member_id) : cause === 'follow-up' && added.length > 0
    if (isForOthers) await withdraw(tx, delivery, UNADDRESSED_NOTE)
  }

  const post: Post = { author, conversation, text, intent: was.intent, mentions, rights: 'write', answers: [] }
  const warnings = [...after.warnings, ...(await warningsOf(tx, was, post))]
  if (added.length === 0) return warnings
  // An agent's edit would get round its rights and the hop limit.
  if (author.kind !== 'human' || conversation.lock) return [...warnings, 'This edit wakes nobody. Send a new message.']

  const facts = { author, intent: was.intent, rights: post.rights, isAnswer: false, askers: [], listeners: [] }
  let wakes = whoIsWoken({ ...facts, mentioned: added })
  for (const hook of hooks(tx, 'adjustWakes')) wakes = await hook(tx, post, wakes)
  for (const wake of wakes) {
    const earlier = await findDeliveryOf(tx, was.seq, wake.member.id)
    const wasOverheard = earlier && /^(policy|digest)$/.test(earlier.cause) && !/^(claimed|seen)$/.test(earlier.state)
    if (!earlier || wasOverheard || earlier.note === UNADDRESSED_NOTE) await deliverAgain(tx, was, conversation, wake)
  }
  return warnings
}

async function warningsOf(tx: Tx, was: JoinedMessage, post: Post): Promise<string[]> {
  for (const hook of hooks(tx, 'consume')) {
    if (await hook(tx, post))
      return ['An edit is never a command or an answer to a request. Send that as a new message.']
  }
  const takers = await tx.db
    .selectFrom('deliveries')
    .innerJoin('members', 'members.id', 'deliveries.member_id')
    .select('name')
    .where('message_seq', '=', was.seq)
    .where('members.kind', '=', 'service')
    .where('state', '=', 'acked')
    .execute()
  return takers.map(({ name }) => `${name} has acted on the old text. To change its course, send a new message.`)
}
