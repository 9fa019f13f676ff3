import { insertRows } from '../../../store/insert-rows.ts'
import type { DeliveryRow, MessageRow } from '../../../store/schema.ts'
import { hooks } from '../feature.ts'
import { findPlaced, specOf } from '../hosts/agents.ts'
import { messageId } from '../ids.ts'
import type { Conversation, Wake } from '../message-types.ts'
import { alert } from '../messages/notices.ts'
import type { Tx } from '../scope.ts'
import { type Hold, holdOn, MOVED } from './holds.ts'
import { announce, findDeliveryOf } from './records.ts'
import { isPastHopLimit } from './wake-rules.ts'

export const HOP_LIMIT = 'hop limit'

export async function createDeliveries(tx: Tx, message: MessageRow, at: Conversation, wakes: Wake[]): Promise<void> {
  const held: string[] = []
  for (const wake of wakes) {
    const row = newDelivery(tx, message, wake, await holdFor(tx, wake))
    await insertRows(tx.db, 'deliveries', [row])
    await announce(tx, row, row.id)
    if (row.note === HOP_LIMIT) held.push(wake.member.name)
    if (row.note === MOVED) await reportLateAnswer(tx, message, wake)
  }
  if (held.length > 0) await reportHalt(tx, message, at, held)
}

/** Brings an old message to a member, who may have had it before on other terms. */
export async function deliverAgain(tx: Tx, message: MessageRow, at: Conversation, wake: Wake): Promise<void> {
  const earlier = await findDeliveryOf(tx, message.seq, wake.member.id)
  if (!earlier) return createDeliveries(tx, message, at, [wake])
  const row = { ...newDelivery(tx, message, wake, await holdFor(tx, wake)), id: earlier.id }
  await tx.db.updateTable('deliveries').set(row).where('id', '=', row.id).execute()
  await announce(tx, row)
}

async function holdFor(tx: Tx, wake: Wake): Promise<Hold | undefined> {
  const agent = wake.member.kind === 'agent' ? await findPlaced(tx, wake.member.id) : undefined
  if (!agent) return undefined
  // A person who takes over an inbox in their own session sees what comes of it.
  const askedIn = agent.terminal !== 'own' && wake.inheritance?.askedIn
  if (askedIn && askedIn !== specOf(agent).cwd) return MOVED
  const holds = hooks(tx, 'holdWake').map((hook) => hook(agent, wake))
  return holds.find(Boolean) ?? holdOn(tx, agent)
}

function newDelivery(tx: Tx, message: MessageRow, wake: Wake, hold: Hold | undefined): DeliveryRow {
  const { member, cause, intent, rights, asked, inheritance } = wake
  const { channel_id, thread_id } = inheritance ?? message
  const held = !wake.ignoresHopLimit && isPastHopLimit(message.hop, member, tx.settings.hopLimit) ? HOP_LIMIT : hold
  return {
    id: tx.nextSeq(),
    message_seq: message.seq,
    member_id: member.id,
    cause,
    intent,
    rights,
    channel_id,
    thread_id,
    asks: JSON.stringify(asked ? [message.seq] : (inheritance?.asks ?? [])),
    owed: asked ? 1 : 0,
    answer_seq: null,
    hop: message.hop,
    state: held ? 'held' : 'pending',
    note: held ?? null,
    attempts: 0,
    handovers: 0,
    due_at: cause === 'digest' ? nextDigestAt(tx) : tx.now,
    settling: 0,
    lease: null,
    lease_expires_at: null,
    turn_id: null,
    created_at: tx.now,
  }
}

/** Everything overheard within one period falls due at its end, and so shares a turn. */
function nextDigestAt({ now, settings }: Tx): number {
  const periodMs = Math.ceil(settings.digestMinutes * 60_000)
  return (Math.floor(now / periodMs) + 1) * periodMs
}

async function reportLateAnswer(tx: Tx, message: MessageRow, { member, inheritance }: Wake): Promise<void> {
  const id = messageId.format(message.seq)
  await alert(
    tx,
    `${id} answers what ${member.name} asked when it worked in ${inheritance?.askedIn}, so it is held. ` +
      `To have it act on that in its new place: \`bullpen retry ${id}\`.`,
  )
}

async function reportHalt(tx: Tx, message: MessageRow, { channel }: Conversation, names: string[]): Promise<void> {
  const isNew = await tx.db
    .insertInto('halted_chains')
    .values({ chain: message.chain })
    .onConflict((conflict) => conflict.doNothing())
    .returning('chain')
    .executeTakeFirst()
  if (!isNew) return
  const id = messageId.format(message.seq)
  await alert(
    tx,
    `Agents in ${channel.name ?? 'a DM'} reached the hop limit of ${tx.settings.hopLimit}, so ${id} is held for ` +
      `${names.join(', ')}. To let them go on: \`bullpen retry ${id}\`.`,
  )
}
