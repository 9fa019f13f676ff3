import { BullpenError } from '../../protocol/core/errors.ts'
import type { MemberRow } from '../../store/schema.ts'
import { interrupt } from '../agents/interrupt.ts'
import { findPlaced } from '../agents/records.ts'
import { notSpawned } from '../agents/refusals.ts'
import { TEAM } from '../audience.ts'
import { getActiveMember, getMember } from '../members/directory.ts'
import { type Handlers, reads, type Scope, writes } from '../scope.ts'
import { webhookHandlers } from '../webhooks/handlers.ts'
import { openEscalations, toEscalation } from './escalations.ts'
import { toFinding, whisperFrom } from './findings.ts'
import { resolve } from './resolve.ts'
import { listVitals } from './roster.ts'
import { sessionHandlers } from './sessions.ts'
import { updateVitals } from './vitals.ts'

export const supervisionHandlers = {
  'agents.interrupt': interrupt,
  'agents.vitals': reads(listVitals),

  'supervision.set': writes(async (tx, caller, { name, mode }) => {
    const member = await getHeadless(tx, name)
    await updateVitals(tx, member.id, { mode: mode === 'default' ? null : mode, strikes: 0, struck_by: null })
    tx.emit({ type: 'agent.changed', memberId: member.id }, TEAM)
    const vitals = (await listVitals(tx, caller)).find(({ id }) => id === member.id)
    if (!vitals) throw notSpawned(member)
    return vitals
  }),

  'supervision.findings': reads(async (scope, _caller, { agent, limit }) => {
    const all = scope.db.selectFrom('findings').innerJoin('members', 'members.id', 'findings.member_id')
    const chosen = agent ? all.where('member_id', '=', (await getMember(scope, agent)).id) : all
    const rows = await chosen.selectAll('findings').select('name').orderBy('findings.id', 'desc').limit(limit).execute()
    return rows.reverse().map((row) => toFinding(row, row.name))
  }),

  'supervision.whisper': writes(async (tx, caller, { name, text }) =>
    whisperFrom(tx, caller, await getHeadless(tx, name), text),
  ),

  'escalations.list': reads(async (scope) => (await openEscalations(scope).execute()).map(toEscalation)),
  'escalations.resolve': writes(resolve),
  ...sessionHandlers,
  ...webhookHandlers,
} satisfies Partial<Handlers>

async function getHeadless(scope: Scope, name: string): Promise<MemberRow> {
  const member = await getActiveMember(scope, name)
  const agent = await findPlaced(scope, member.id)
  if (!agent) throw notSpawned(member)
  if (!agent.terminal) return member
  throw new BullpenError('conflict', `${member.name} is in a terminal, where Bullpen neither supervises nor whispers.`)
}
