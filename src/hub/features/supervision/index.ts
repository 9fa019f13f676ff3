import { sql } from 'kysely'
import { BullpenError } from '../../../protocol/core/errors.ts'
import type { operations } from '../../../protocol/features/supervision/index.ts'
import type { MemberRow } from '../../../store/schema.ts'
import { notSpawned } from '../../core/agents/refusals.ts'
import { TEAM } from '../../core/audience.ts'
import type { Feature } from '../../core/feature.ts'
import { findPlaced, isAttended } from '../../core/hosts/agents.ts'
import { getActiveMember, getMember } from '../../core/members.ts'
import { reads, type Scope, writes } from '../../core/scope.ts'
import { updateVitals } from '../spend/vitals.ts'
import { eraseFromFindings } from './erase.ts'
import { toFinding, unheardWhispers, whisperFrom } from './findings.ts'
import { noteCompleted, noteFailed } from './ladder.ts'
import { settleStuck } from './release.ts'
import { asControlReply } from './replies.ts'
import { resolve } from './resolve.ts'
import { listVitals } from './roster.ts'
import { sessionHandlers } from './sessions.ts'

const whyStuck = sql<string | null>`(
  select reason from escalations where resolution is null and escalations.kind = 'stuck' and member_id = members.id
)`

export const supervision: Feature<typeof operations> = {
  operations: {
    'agents.vitals': reads(listVitals),

    'supervision.set': writes(async (tx, caller, { name, mode }) => {
      const member = await getSupervised(tx, name)
      await updateVitals(tx, member.id, { mode: mode === 'default' ? null : mode, strikes: 0, struck_by: null })
      tx.emit({ type: 'agent.changed', memberId: member.id }, TEAM)
      const vitals = (await listVitals(tx, caller)).find(({ id }) => id === member.id)
      if (!vitals) throw notSpawned(member)
      return vitals
    }),

    'supervision.findings': reads(async (scope, _caller, { agent, limit }) => {
      const all = scope.db.selectFrom('findings').innerJoin('members', 'members.id', 'findings.member_id')
      const chosen = agent ? all.where('member_id', '=', (await getMember(scope, agent)).id) : all
      const rows = await chosen
        .selectAll('findings')
        .select('name')
        .orderBy('findings.id', 'desc')
        .limit(limit)
        .execute()
      return rows.reverse().map((row) => toFinding(row, row.name))
    }),

    'supervision.whisper': writes(async (tx, caller, { name, text }) =>
      whisperFrom(tx, caller, await getSupervised(tx, name), text),
    ),

    'escalations.resolve': writes(resolve),
    ...sessionHandlers,
  },
  consume: asControlReply,
  brief: async (scope, agent, claimed, opens) => ({
    ...claimed,
    whispers: opens ? await unheardWhispers(scope, agent.id) : [],
  }),
  turnCompleted: noteCompleted,
  turnFailed: noteFailed,
  beforeResume: (tx, agent, by, note) => settleStuck(tx, agent, { by, action: 'resume', note }),
  pausedFor: whyStuck,
  erase: eraseFromFindings,
}

async function getSupervised(scope: Scope, name: string): Promise<MemberRow> {
  const member = await getActiveMember(scope, name)
  const agent = await findPlaced(scope, member.id)
  if (!agent) throw notSpawned(member)
  if (!isAttended(agent.terminal)) return member
  throw new BullpenError(
    'conflict',
    `${member.name} is in a person's terminal, where Bullpen neither supervises nor whispers.`,
  )
}
