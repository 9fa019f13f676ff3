import { isoTime } from '../../../lib/time.ts'
import { BullpenError } from '../../../protocol/core/errors.ts'
import type { Board, Milestone, MilestoneSetup } from '../../../protocol/features/milestones/milestone.ts'
import { milestoneNames } from '../../../protocol/features/milestones/names.ts'
import { threadId } from '../../core/ids.ts'
import { getMember } from '../../core/members.ts'
import type { Scope } from '../../core/scope.ts'
import { judgementOf, openApprovals, openOffers } from '../approvals/records.ts'
import { addUp, queryUsage, spendInThread } from '../spend/query.ts'
import { runnerOf } from '../workflows/records.ts'
import type { WorkflowRow } from '../workflows/tables.ts'

export function selectMilestones({ db }: Scope) {
  return db.selectFrom('workflows').selectAll().where('kind', '=', 'milestone').orderBy('seq', 'desc')
}

export function unendedMilestones(scope: Scope): Promise<WorkflowRow[]> {
  return selectMilestones(scope).where('activity', '!=', 'ended').execute()
}

/** A name means the one that is not over, or else the latest. */
export async function getMilestone(scope: Scope, idOrName: string): Promise<WorkflowRow> {
  const byId = await selectMilestones(scope).where('id', '=', idOrName).executeTakeFirst()
  if (byId) return byId
  const all = await selectMilestones(scope).execute()
  const named = all.filter((row) => setupOf(row).name.toLowerCase() === idOrName.toLowerCase())
  const unended = named.filter(({ activity }) => activity !== 'ended')
  if (unended.length > 1) {
    const ids = unended.map((row) => `${row.id} (${setupOf(row).project})`).join(', ')
    throw new BullpenError('invalid_input', `Several milestones are named "${idOrName}": ${ids}.`, 'Give its id.')
  }
  const row = unended[0] ?? named[0]
  if (row) return row
  throw new BullpenError('not_found', `No milestone "${idOrName}".`, '`bullpen milestone list` shows them.')
}

export function setupOf(row: WorkflowRow): MilestoneSetup {
  return JSON.parse(row.setup) as MilestoneSetup
}

export function boardOf(row: WorkflowRow): Board {
  if (row.state) return (JSON.parse(row.state) as { board: Board }).board
  const unbegun = { taskId: null, channel: null, stage: 'queued', detail: '', holder: null, pull: null } as const
  const issues = setupOf(row).issues.map(({ body: _body, trusted: _trusted, ...issue }) => ({ ...issue, ...unbegun }))
  return { status: 'planning', blockedBy: null, detail: 'The lead is reading the issues', issues }
}

/** Milestones of one project speak as one member, so the keys of their approvals start with their ids. */
export function approvalKey({ id }: WorkflowRow, key: string): string {
  return `${id}/${key}`
}

export function approvalsOf(scope: Scope, row: WorkflowRow) {
  return openApprovals(scope)
    .where('member_id', '=', row.member_id)
    .where('key', 'like', approvalKey(row, '%'))
    .execute()
}

export async function viewMilestone(scope: Scope, row: WorkflowRow): Promise<Milestone> {
  const { issues: _issues, dispatcher: _dispatcher, ...setup } = setupOf(row)
  const board = boardOf(row)
  const starter = await getMember(scope, row.started_by)
  const until = row.activity === 'ended' ? isoTime(row.updated_at + 1) : undefined
  const { rows } = await queryUsage(scope, starter, { since: isoTime(row.created_at), until, by: ['channel'] })
  const issues = board.issues.map((issue) => {
    const own = rows.filter(({ channel }) => channel && channel.toLowerCase() === issue.channel?.toLowerCase())
    return { ...issue, usage: addUp(own) }
  })
  const active = row.activity === 'active'
  const runner = await runnerOf(scope, row)
  const isStranded = active && runner.live_until <= scope.now
  // Its checks, its local CI and its workers may each be waiting for one.
  const offers = active ? (await openOffers(scope)).filter(({ root }) => root === setup.root) : []
  return {
    id: row.id,
    ...setup,
    ...board,
    ...(isStranded && { detail: `Waiting for the runner "${runner.name}", which is not live` }),
    issues,
    active,
    needs: [...(await approvalsOf(scope, row)), ...offers]
      .sort((a, b) => a.seq - b.seq)
      .map((approval) => {
        return { approval: approval.id, judgement: judgementOf(approval) ?? 'help', summary: approval.summary }
      }),
    usage: addUp([await spendInThread(scope, row.thread_id), ...issues.map(({ usage }) => usage)]),
    channel: milestoneNames(setupOf(row)).leads,
    threadId: threadId.format(row.thread_id),
    startedBy: starter.name,
    createdAt: isoTime(row.created_at),
    updatedAt: isoTime(row.updated_at),
  }
}
