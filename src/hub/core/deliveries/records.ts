import { BullpenError } from '../../../protocol/core/errors.ts'
import { prepared } from '../../../store/prepared.ts'
import type { DeliveryRow } from '../../../store/schema.ts'
import { audienceOf } from '../audience.ts'
import { holderOf } from '../hosts/holder.ts'
import { deliveryId, messageId } from '../ids.ts'
import type { Scope, Tx } from '../scope.ts'
import { advance, OPEN, type Step, TAKEN } from './life.ts'

export function deliveriesTo({ db }: Pick<Scope, 'db'>, memberId: string) {
  return db.selectFrom('deliveries').selectAll().where('member_id', '=', memberId)
}

export function openDeliveries(scope: Pick<Scope, 'db'>, memberId: string, states = OPEN) {
  return deliveriesTo(scope, memberId).where('state', 'in', states).orderBy('id')
}

const ofTurn = prepared((db, { turnId }: { turnId: number }) =>
  db.selectFrom('deliveries').selectAll().where('turn_id', '=', turnId).orderBy('id'),
)

export function deliveriesIn({ db }: Scope, turnId: number): Promise<DeliveryRow[]> {
  return ofTurn(db, { turnId })
}

/** A member has at most one delivery of a message. */
export function findDeliveryOf(scope: Scope, messageSeq: number, memberId: string): Promise<DeliveryRow | undefined> {
  return deliveriesTo(scope, memberId).where('message_seq', '=', messageSeq).executeTakeFirst()
}

export function asksOf(...rows: { asks: string }[]): number[] {
  const asks = rows.flatMap((row) => JSON.parse(row.asks) as number[])
  return [...new Set(asks)].sort((a, b) => a - b)
}

type Extras = Partial<Pick<DeliveryRow, 'turn_id' | 'lease' | 'lease_expires_at' | 'due_at' | 'hop' | 'owed' | 'note'>>

/** The one way in which a delivery changes state. */
export async function move(tx: Tx, row: DeliveryRow, step: Step, extras: Extras = {}): Promise<DeliveryRow> {
  const { state, attempts, handovers, note } = row
  const life = advance({ state, attempts, handovers, note }, step, tx.settings.maxAttempts)
  if (!life)
    throw new BullpenError('conflict', `Cannot ${step.step} delivery ${deliveryId.format(row.id)}: it is ${state}.`)

  // An acked delivery keeps its lease, so that a repeated ack is recognised.
  const lease = life.state === 'acked' ? row.lease : null
  const changes = { ...life, ...(TAKEN.includes(life.state) ? {} : { lease, lease_expires_at: null }), ...extras }
  await tx.db.updateTable('deliveries').set(changes).where('id', '=', row.id).execute()
  const moved = { ...row, ...changes }
  await announce(tx, moved)
  return moved
}

const audienceOfMessage = prepared((db, { message_seq }: Pick<DeliveryRow, 'message_seq'>) =>
  db
    .selectFrom('messages')
    .innerJoin('channels', 'channels.id', 'messages.channel_id')
    .select('audience')
    .where('seq', '=', message_seq),
)

/** Tells those who can see the message, and the host that has to act on it. */
export async function announce(tx: Tx, row: DeliveryRow, seq?: number): Promise<void> {
  const [channel] = await audienceOfMessage(tx.db, row)
  if (!channel) throw messageId.missing(messageId.format(row.message_seq))
  const ids = { deliveryId: deliveryId.format(row.id), messageId: messageId.format(row.message_seq) }
  tx.emit(
    { type: 'delivery.changed', ...ids, memberId: row.member_id, state: row.state },
    audienceOf(channel.audience, row.state === 'pending' ? await holderOf(tx, row.member_id) : undefined),
    seq,
  )
}
