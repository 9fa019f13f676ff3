import { sql } from 'kysely'
import type { Vitals } from '../../../protocol/features/supervision/supervision.ts'
import type { MemberRow } from '../../../store/schema.ts'
import { isAttended } from '../../core/hosts/agents.ts'
import { runningTurnOf } from '../../core/hosts/status.ts'
import { terminalKindOf } from '../../core/hosts/terminals.ts'
import type { Scope } from '../../core/scope.ts'
import { openEscalations } from '../escalations/records.ts'
import { dayOf } from '../spend/days.ts'
import { planIn } from '../spend/plans.ts'
import { addUp, queryUsage } from '../spend/query.ts'
import { modeOf } from './ladder.ts'

const latestCall = sql<string | null>`(
  select activity.text from turns join activity on activity.member_id = turns.member_id
  where turns.id = ${runningTurnOf} and activity.kind = 'tool' and activity.at >= turns.started_at
  order by activity.id desc limit 1
)`

/** Three queries, however many agents there are. */
export async function listVitals(scope: Scope, viewer: MemberRow): Promise<Vitals[]> {
  const rows = await scope.db
    .selectFrom('agents')
    .innerJoin('members', 'members.id', 'agents.member_id')
    .innerJoin('hosts', 'hosts.id', 'agents.host_id')
    .leftJoin('vitals', 'vitals.member_id', 'members.id')
    .select(['members.id', 'members.name', 'hosts.capabilities', latestCall.as('action')])
    .select(['mode', 'usual_mode', 'strikes', 'context_tokens', 'context_window', 'plan'])
    .where('members.archived_at', 'is', null)
    .orderBy('members.name')
    .execute()
  const stuck = await openEscalations(scope).where('escalations.kind', '=', 'stuck').execute()
  const today = await queryUsage(scope, viewer, { since: dayOf(scope), by: ['agent'] })

  return rows.map((row) => {
    const mode = isAttended(terminalKindOf(row)) ? 'off' : modeOf(scope, row)
    const strikes = row.strikes ?? 0
    const watching = mode === 'off' ? 'off' : strikes > 0 ? 'corrected' : 'watching'
    return {
      id: row.id,
      name: row.name,
      supervision: {
        mode,
        strikes,
        state: stuck.some(({ member_id }) => member_id === row.id) ? 'escalated' : watching,
      },
      context: row.context_tokens === null ? null : { tokens: row.context_tokens, windowTokens: row.context_window },
      today: addUp(today.rows.filter(({ agent }) => agent === row.name)),
      plan: planIn(scope, row.plan),
      action: viewer.role === 'owner' ? row.action : null,
    }
  })
}
