import { isoTime } from '../../../lib/time.ts'
import type { Escalation } from '../../../protocol/features/escalations/index.ts'
import { TEAM } from '../../core/audience.ts'
import { settleHolds } from '../../core/deliveries/holds.ts'
import { findPlaced, runningAgents } from '../../core/hosts/agents.ts'
import { numbered } from '../../core/ids.ts'
import type { Scope, Tx } from '../../core/scope.ts'
import type { EscalationRow } from './tables.ts'

export const escalationId = numbered('e', 'escalation')

export const ACTIONS: Record<Escalation['kind'], Escalation['actions']> = {
  stuck: ['resume', 'abort'],
  budget: ['raise', 'lift'],
  quota: ['resume'],
  'sign-in': ['resume'],
  plan: ['resume'],
  share: ['resume'],
}

export type JoinedEscalation = EscalationRow & { agent: string | null }

export function selectEscalations({ db }: Pick<Scope, 'db'>) {
  return db
    .selectFrom('escalations')
    .leftJoin('members', 'members.id', 'escalations.member_id')
    .selectAll('escalations')
    .select('members.name as agent')
}

export function openEscalations(scope: Pick<Scope, 'db'>) {
  return selectEscalations(scope).where('resolution', 'is', null).orderBy('escalations.id')
}

export function stuckEscalationOf(scope: Scope, memberId: string): Promise<JoinedEscalation | undefined> {
  return openEscalations(scope)
    .where('escalations.kind', '=', 'stuck')
    .where('member_id', '=', memberId)
    .executeTakeFirst()
}

export function toEscalation(row: JoinedEscalation): Escalation {
  const { id, kind, agent, project, reason, until, created_at, resolution } = row
  return {
    id: escalationId.format(id),
    kind,
    agent,
    project,
    reason,
    actions: resolution === null ? ACTIONS[kind] : [],
    until: until === null ? null : isoTime(until),
    createdAt: isoTime(created_at),
    resolution,
  }
}

type Opening = Pick<EscalationRow, 'kind' | 'reason'> & Partial<Omit<EscalationRow, 'id' | 'resolution'>>

export async function openEscalation(tx: Tx, opening: Opening): Promise<Escalation> {
  const id = tx.nextSeq()
  await tx.db
    .insertInto('escalations')
    .values({ id, created_at: tx.now, ...opening })
    .execute()
  const escalation = toEscalation(
    await selectEscalations(tx).where('escalations.id', '=', id).executeTakeFirstOrThrow(),
  )
  tx.emit({ type: 'escalation.opened', escalation }, TEAM, id)
  if (opening.kind !== 'stuck') await settleEveryone(tx)
  return escalation
}

export async function closeEscalation(tx: Tx, row: JoinedEscalation, resolution: string): Promise<Escalation> {
  await tx.db.updateTable('escalations').set({ resolution }).where('id', '=', row.id).execute()
  const escalation = toEscalation({ ...row, resolution })
  tx.emit({ type: 'escalation.closed', escalation }, TEAM)
  if (row.kind !== 'stuck') await settleEveryone(tx)
  return escalation
}

export async function changeEscalation(
  tx: Tx,
  row: JoinedEscalation,
  changes: Partial<Pick<EscalationRow, 'until' | 'retry'>>,
): Promise<void> {
  await tx.db.updateTable('escalations').set(changes).where('id', '=', row.id).execute()
  tx.emit({ type: 'escalation.changed', escalationId: escalationId.format(row.id) }, TEAM)
  await settleEveryone(tx)
}

/** Holds or releases what waits, and tells the rosters. An agent that is not running is settled at its next claim. */
async function settleEveryone(tx: Tx): Promise<void> {
  for (const { member_id } of await runningAgents(tx).execute()) {
    const agent = await findPlaced(tx, member_id)
    if (agent) await settleHolds(tx, agent)
    tx.emit({ type: 'agent.changed', memberId: member_id }, TEAM)
  }
}
