import { insertRows } from '../../../store/insert-rows.ts'
import { prepared } from '../../../store/prepared.ts'
import type { TurnRow } from '../../../store/schema.ts'
import { TEAM } from '../audience.ts'
import { turnId } from '../ids.ts'
import type { Scope, Tx } from '../scope.ts'

const latest = prepared((db, { memberId }: { memberId: string }) =>
  db.selectFrom('turns').selectAll().where('member_id', '=', memberId).orderBy('id', 'desc').limit(1),
)

export async function lastTurn({ db }: Scope, memberId: string): Promise<TurnRow | undefined> {
  return (await latest(db, { memberId }))[0]
}

/** A member has at most one running turn, and it is its last. */
export async function runningTurn(scope: Scope, memberId: string, id?: string): Promise<TurnRow | undefined> {
  const turn = await lastTurn(scope, memberId)
  return turn?.ended_at === null && (id === undefined || turn.id === turnId.parse(id)) ? turn : undefined
}

type Terms = Pick<TurnRow, 'member_id' | 'channel_id' | 'thread_id' | 'rights' | 'asks' | 'hop' | 'chain' | 'cwd'>

export async function startTurn(tx: Tx, from: Terms): Promise<TurnRow> {
  const { member_id, channel_id, thread_id, rights, asks, hop, chain, cwd } = from
  const terms = { member_id, channel_id, thread_id, rights, asks, hop, chain, cwd }
  const turn: TurnRow = { id: tx.nextSeq(), ...terms, answered: 0, started_at: tx.now, ended_at: null }
  await insertRows(tx.db, 'turns', [turn])
  tx.emit({ type: 'turn.started', memberId: member_id, turnId: turnId.format(turn.id) }, TEAM, turn.id)
  return turn
}

export async function updateTurn(tx: Tx, turn: TurnRow, changes: Partial<TurnRow>): Promise<TurnRow> {
  await tx.db.updateTable('turns').set(changes).where('id', '=', turn.id).execute()
  return { ...turn, ...changes }
}

export async function endTurn(tx: Tx, turn: TurnRow): Promise<void> {
  await updateTurn(tx, turn, { ended_at: tx.now })
  tx.emit({ type: 'turn.ended', memberId: turn.member_id, turnId: turnId.format(turn.id) }, TEAM)
}
