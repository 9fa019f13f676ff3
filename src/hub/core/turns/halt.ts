import { prepared } from '../../../store/prepared.ts'
import type { DeliveryRow, HaltRow, MemberRow, TurnRow } from '../../../store/schema.ts'
import { audienceOf, TEAM } from '../audience.ts'
import { samePlace } from '../channels/conversations.ts'
import { OPEN } from '../deliveries/life.ts'
import { asksOf, move } from '../deliveries/records.ts'
import { listOf, stopWaiting, tell } from '../deliveries/unanswered.ts'
import { holderOf } from '../hosts/holder.ts'
import { turnId } from '../ids.ts'
import type { Scope, Tx } from '../scope.ts'

const halts = prepared((db, turn: TurnRow) => db.selectFrom('halts').selectAll().where('turn_id', '=', turn.id))

export const liftHalt = prepared((db, turn: TurnRow) => db.deleteFrom('halts').where('turn_id', '=', turn.id))

export async function haltOf({ db }: Scope, turn: TurnRow): Promise<HaltRow | undefined> {
  return (await halts(db, turn))[0]
}

/**
 * Orders a running turn's host to interrupt it. The order is stored, so it holds however the turn ends.
 * With a reason, such as "alice interrupted it", the turn's messages are dropped. Without, they are delivered again.
 */
export async function haltTurn(tx: Tx, turn: TurnRow, dropReason?: string): Promise<void> {
  const drop_reason = dropReason ?? (await haltOf(tx, turn))?.drop_reason ?? null
  await tx.db
    .insertInto('halts')
    .values({ turn_id: turn.id, drop_reason })
    .onConflict((conflict) => conflict.column('turn_id').doUpdateSet({ drop_reason }))
    .execute()
  const audience = audienceOf(TEAM, await holderOf(tx, turn.member_id))
  tx.emit({ type: 'turn.halted', memberId: turn.member_id, turnId: turnId.format(turn.id) }, audience)
}

/** Closes those of these deliveries that are open, and says in each conversation that no answer will come. */
export async function dropWork(tx: Tx, agent: MemberRow, deliveries: DeliveryRow[], reason: string): Promise<void> {
  const open = deliveries.filter(({ state }) => OPEN.includes(state))
  for (const delivery of open) await move(tx, delivery, { step: 'settle', note: `not answered: ${reason}` })
  for (const place of open.filter((one, index) => open.findIndex((other) => samePlace(one, other)) === index)) {
    const asks = asksOf(...open.filter((one) => samePlace(one, place)))
    if (asks.length === 0) continue
    const text = `${agent.name} will not answer ${listOf(asks)}: ${reason}.`
    await tell(tx, await stopWaiting(tx, agent.id, asks), place, text, { hop: place.hop })
  }
}
