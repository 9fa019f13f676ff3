import { toName } from '../../../protocol/core/names.ts'
import { prepared } from '../../../store/prepared.ts'
import { TEAM } from '../../core/audience.ts'
import { sessionReads, sessionWrites } from '../../core/credentials.ts'
import type { Caller, Handlers } from '../../core/scope.ts'
import { haltOf } from '../../core/turns/halt.ts'
import { runningTurn } from '../../core/turns/records.ts'
import { updateVitals, vitalsOf } from '../spend/vitals.ts'
import { findingId, toFinding, unheardWhispers } from './findings.ts'
import { climb, modeOf } from './ladder.ts'

const openApprovalsOf = prepared((db, agent: Caller) =>
  db.selectFrom('approvals').select('id').where('state', '=', 'open').where('member_id', '=', agent.id),
)

/** What an agent's host says about its session, and asks. */
export const sessionHandlers = {
  'supervision.enrol': sessionWrites(async (tx, caller, { project, account, mode }) => {
    const known = await tx.db.selectFrom('projects').select('name').where('root', '=', project.root).executeTakeFirst()
    await updateVitals(tx, caller.id, {
      project: known?.name ?? toName(project.name, 'project'),
      account,
      usual_mode: mode,
      // Its settings may name another now.
      model: null,
    })
  }),

  'supervision.measured': sessionWrites(async (tx, caller, { context }) => {
    await updateVitals(tx, caller.id, {
      context_tokens: context && Math.round(context.tokens),
      context_window: context?.windowTokens ? Math.round(context.windowTokens) : null,
    })
    // During a turn this is as frequent as activity, which makes no event either.
    if (!(await runningTurn(tx, caller.id))) tx.emit({ type: 'agent.changed', memberId: caller.id }, TEAM)
  }),

  'supervision.orders': sessionReads(async (scope, caller, { turnId }) => {
    const turn = await runningTurn(scope, caller.id, turnId)
    return {
      interrupt: turn !== undefined && (await haltOf(scope, turn)) !== undefined,
      asking: (await openApprovalsOf(scope.db, caller)).length > 0,
      whispers: await unheardWhispers(scope, caller.id),
      mode: modeOf(scope, await vitalsOf(scope, caller.id)),
    }
  }),

  'supervision.report': sessionWrites(async (tx, caller, { turnId, ...report }) => {
    const key = `report ${report.key}`
    const own = tx.db.selectFrom('findings').selectAll().where('member_id', '=', caller.id)
    const earlier = await own.where('key', '=', key).executeTakeFirst()
    if (earlier) return toFinding(earlier, caller.name)
    return climb(tx, caller, await runningTurn(tx, caller.id, turnId), { ...report, key })
  }),

  'supervision.heard': sessionWrites(async ({ db }, caller, { ids }) => {
    const own = db.updateTable('findings').where('member_id', '=', caller.id)
    await own.where('id', 'in', ids.map(findingId.parse)).set({ unheard: 0 }).execute()
  }),

  'supervision.recovered': sessionWrites((tx, caller) => updateVitals(tx, caller.id, { strikes: 0, struck_by: null })),
} satisfies Partial<Handlers>
