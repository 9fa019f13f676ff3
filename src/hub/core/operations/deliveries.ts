import { isoTime } from '../../../lib/time.ts'
import { BullpenError } from '../../../protocol/core/errors.ts'
import type { DeliveryRow } from '../../../store/schema.ts'
import { leaseEnd } from '../agents/leases.ts'
import { visibleChannels } from '../audience.ts'
import { hintForHold, LET_THROUGH, MOVED, PAUSED, QUIET } from '../deliveries/holds.ts'
import { OPEN } from '../deliveries/life.ts'
import { asksOf, move } from '../deliveries/records.ts'
import { deliveriesOf, selectDeliveries, toDelivery, viewDelivery } from '../deliveries/view.ts'
import { deliveryId, messageId, randomId } from '../ids.ts'
import { getMember, viewMember } from '../members.ts'
import { passOver } from '../messages/cursors.ts'
import { getMessage, loadMessages } from '../messages/records.ts'
import { type Caller, type Handlers, reads, type Scope, type Tx, writes } from '../scope.ts'

export const deliveryHandlers = {
  'inbox.list': reads(async (scope, caller, input) => {
    const member = input.member ? await getMember(scope, input.member) : caller
    if (member.id !== caller.id && (caller.role !== 'owner' || member.kind === 'human')) {
      throw new BullpenError('forbidden', "An inbox is its member's own; owners can list an agent's.")
    }
    const rows = await selectDeliveries(scope)
      .innerJoin('messages', 'messages.seq', 'deliveries.message_seq')
      .innerJoin('channels', 'channels.id', 'messages.channel_id')
      .where('deliveries.member_id', '=', member.id)
      .where('deliveries.state', 'in', OPEN)
      .where('deliveries.id', '>', input.after ? deliveryId.parse(input.after) : 0)
      .where(visibleChannels(caller))
      .limit(input.limit)
      .execute()
    const seqs = rows.map((row) => row.message_seq)
    const message = await loadMessages(scope, seqs)
    return rows.map((row) => ({ ...toDelivery(scope, row), message: message(row.message_seq) }))
  }),

  'deliveries.list': reads(async (scope, caller, { message }) => {
    return deliveriesOf(scope, (await getMessage(scope, caller, message)).seq)
  }),

  'deliveries.dead': reads(async (scope, _caller, { limit }) => {
    const rows = await selectDeliveries(scope)
      // Going by member uses the index, and so never reads the acked ones.
      .where('deliveries.member_id', 'in', scope.db.selectFrom('members').select('id').where('archived_at', 'is', null))
      .where('deliveries.state', '=', 'dead')
      .clearOrderBy()
      .orderBy('deliveries.id', 'desc')
      .limit(limit)
      .execute()
    return rows.map((row) => toDelivery(scope, row))
  }),

  'deliveries.claim': writes(async (tx, caller, { id }) => {
    let delivery = await ownDelivery(tx, caller, id)
    if ((await viewMember(tx, caller.id)).presence === 'live' && !caller.viaSession) {
      throw new BullpenError('conflict', `A live host holds ${caller.name} and claims its deliveries.`)
    }
    const hasLapsed = delivery.lease_expires_at !== null && delivery.lease_expires_at <= tx.now
    if (hasLapsed) delivery = await move(tx, delivery, { step: 'release' })
    const lease = randomId('lease')
    await move(tx, delivery, { step: 'claim' }, { lease, lease_expires_at: leaseEnd(tx), turn_id: null })
    return { id, lease, expiresAt: isoTime(leaseEnd(tx)) }
  }),

  'deliveries.renew': writes(async (tx, caller, input) => {
    const delivery = await leased(tx, caller, input)
    if (delivery.state === 'acked') throw new BullpenError('conflict', `Delivery ${input.id} is already acked.`)
    await tx.db
      .updateTable('deliveries')
      .set({ lease_expires_at: leaseEnd(tx) })
      .where('id', '=', delivery.id)
      .execute()
    return { expiresAt: isoTime(leaseEnd(tx)) }
  }),

  'deliveries.ack': writes(async (tx, caller, input) => {
    const delivery = await leased(tx, caller, input)
    if (delivery.state !== 'acked') {
      await move(tx, delivery, { step: 'ack', note: `acked by ${caller.name}` })
      await passOver(tx, caller.id, await getMessage(tx, caller, messageId.format(delivery.message_seq)))
    }
    return viewDelivery(tx, delivery.id)
  }),

  'deliveries.release': writes(async (tx, caller, input) => {
    const delivery = await move(tx, await leased(tx, caller, input), { step: 'release' })
    return viewDelivery(tx, delivery.id)
  }),

  'deliveries.retry': writes(async (tx, caller, { id }) => {
    const delivery = await getDelivery(tx, id)
    const message = await getMessage(tx, caller, messageId.format(delivery.message_seq))
    if (message.author_id !== caller.id && caller.role !== 'owner') {
      throw new BullpenError('forbidden', 'Only the sender or an owner can retry a delivery.')
    }
    const recipient = await getMember(tx, delivery.member_id)
    if (recipient.archived_at !== null) throw new BullpenError('conflict', `${recipient.name} is archived.`)
    // A person's word starts the count of hops afresh, and the next halt is news again. An agent's buys one hop.
    const byHuman = caller.kind === 'human'
    if (delivery.state === 'held' && delivery.note === PAUSED) {
      const hint = `An owner can end that with \`bullpen resume ${recipient.name}\`.`
      throw new BullpenError('conflict', `${recipient.name} is paused.`, hint)
    }
    const hint = delivery.state === 'held' && hintForHold(tx, delivery.note)
    if (hint) throw new BullpenError('conflict', `${recipient.name} is held by a ${delivery.note}.`, hint)
    if (delivery.state === 'held' && delivery.note === QUIET && !byHuman) {
      throw new BullpenError('forbidden', 'Only a person can let a message through in quiet hours.')
    }
    if (delivery.state === 'held' && delivery.note === MOVED && !byHuman) {
      throw new BullpenError('forbidden', `Only a person can have that done in ${recipient.name}'s new place.`)
    }
    if (byHuman) await tx.db.deleteFrom('halted_chains').where('chain', '=', message.chain).execute()
    const owed = asksOf(delivery).includes(message.seq) ? 1 : 0
    const afresh = byHuman ? { hop: 0, note: LET_THROUGH } : {}
    await move(tx, delivery, { step: 'retry' }, { due_at: tx.now, owed, ...afresh })
    return viewDelivery(tx, delivery.id)
  }),
} satisfies Partial<Handlers>

async function getDelivery({ db }: Scope, id: string): Promise<DeliveryRow> {
  const row = await db.selectFrom('deliveries').selectAll().where('id', '=', deliveryId.parse(id)).executeTakeFirst()
  if (!row) throw deliveryId.missing(id)
  return row
}

async function ownDelivery(scope: Scope, caller: Caller, id: string): Promise<DeliveryRow> {
  const row = await getDelivery(scope, id)
  if (row.member_id === caller.id) return row
  throw new BullpenError('forbidden', `Delivery ${id} is for another member.`)
}

async function leased(tx: Tx, caller: Caller, { id, lease }: { id: string; lease: string }): Promise<DeliveryRow> {
  const row = await ownDelivery(tx, caller, id)
  if (row.lease === lease) return row
  throw new BullpenError('stale_lease', `That lease does not hold delivery ${id}.`, 'Claim it again if it is pending.')
}
