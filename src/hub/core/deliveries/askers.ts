import type { MemberKind } from '../../../protocol/core/fields.ts'
import type { MessageRow, TurnRow } from '../../../store/schema.ts'
import { samePlace } from '../channels/conversations.ts'
import { hooks } from '../feature.ts'
import type { Asker, Inheritance } from '../message-types.ts'
import type { Scope, Tx } from '../scope.ts'
import { asksOf } from './records.ts'

/** Who wrote these messages, once each, with their latest one and the turn to which an answer takes them back. */
export async function askersOf(scope: Scope, asks: number[]): Promise<(Asker & { ask: number })[]> {
  const { db } = scope
  if (asks.length === 0) return []
  const rows = await db
    .selectFrom('messages')
    .innerJoin('members', 'members.id', 'messages.author_id')
    .selectAll('members')
    .select(['messages.seq', 'messages.turn_id'])
    .where('messages.seq', 'in', asks)
    .orderBy('messages.seq')
    .execute()
  const turnIds = rows.flatMap((row) => row.turn_id ?? [])
  const turns = turnIds.length
    ? await db.selectFrom('turns').selectAll().where('id', 'in', turnIds).orderBy('id').execute()
    : []
  const latest = new Map(rows.map((row) => [row.id, row]))
  const askers = new Map<string, Asker & { ask: number }>()
  for (const { seq, turn_id: _, ...member } of latest.values()) {
    let asker: Asker = { member, inheritance: inherit(turns.filter((turn) => turn.member_id === member.id)) }
    for (const hook of hooks(scope, 'redirectAnswer')) asker = await hook(scope, asker, seq)
    askers.set(asker.member.id, { ...asker, ask: seq })
  }
  return [...askers.values()]
}

/** A member gets one delivery even if it asked from several turns: it returns to the latest, with the least rights. */
function inherit(turns: TurnRow[]): Inheritance | undefined {
  const latest = turns.at(-1)
  if (!latest) return undefined
  const alike = turns.filter((turn) => samePlace(turn, latest))
  return {
    askedIn: latest.cwd,
    channel_id: latest.channel_id,
    thread_id: latest.thread_id,
    rights: alike.every((turn) => turn.rights === 'write') ? 'write' : 'read',
    asks: asksOf(...alike),
  }
}

/** Records that the member no longer owes answers to these messages, and gives those that it did owe. */
export async function clearOwed(tx: Tx, memberId: string, asks: number[]): Promise<number[]> {
  if (asks.length === 0) return []
  const rows = await tx.db
    .updateTable('deliveries')
    .set({ owed: 0 })
    .where('message_seq', 'in', asks)
    .where('member_id', '=', memberId)
    .where('owed', '=', 1)
    .returning('message_seq')
    .execute()
  return rows.map((row) => row.message_seq)
}

/** Links asks to their answer. While the answerer waits for other agents, it is an interim one and more is owed. */
export async function recordAnswer(tx: Tx, answer: MessageRow, asks: number[]): Promise<void> {
  if (asks.length === 0) return
  const turn = await tx.db
    .selectFrom('turns')
    .selectAll()
    .where('id', '=', answer.turn_id ?? 0)
    .executeTakeFirst()
  const isInterim = turn !== undefined && (await isStillWaiting(tx, turn, ['agent']))
  await tx.db
    .updateTable('deliveries')
    .set({ answer_seq: answer.seq, owed: isInterim ? undefined : 0 })
    .where('message_seq', 'in', asks)
    .where('member_id', '=', answer.author_id)
    .execute()
}

/** Whether a member has asked others about the same work, and so will be woken for it again. */
export async function isStillWaiting(
  { db }: Scope,
  turn: TurnRow,
  kinds: MemberKind[] = ['agent', 'human'],
): Promise<boolean> {
  const outstanding = await db
    .selectFrom('deliveries')
    .innerJoin('messages', 'messages.seq', 'deliveries.message_seq')
    .innerJoin('turns', 'turns.id', 'messages.turn_id')
    .innerJoin('members', 'members.id', 'deliveries.member_id')
    .select('turns.asks')
    .where('members.kind', 'in', kinds)
    .where((eb) => eb('owed', '=', eb.lit(1)))
    .where('turns.member_id', '=', turn.member_id)
    .execute()
  const onTheirWay = await db
    .selectFrom('deliveries')
    .select('asks')
    .where('member_id', '=', turn.member_id)
    .where('state', 'in', ['pending', 'claimed', 'held'])
    .where('cause', 'in', ['answer', 'notice'])
    .execute()
  const awaited = asksOf(...outstanding, ...onTheirWay)
  return asksOf(turn).some((ask) => awaited.includes(ask))
}
