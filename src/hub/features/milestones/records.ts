import { oneLine } from '../../../lib/text.ts'
import { isoTime } from '../../../lib/time.ts'
import { BullpenError } from '../../../protocol/core/errors.ts'
import type { Board, Milestone, MilestoneSetup } from '../../../protocol/features/milestones/milestone.ts'
import { milestoneNames } from '../../../protocol/features/milestones/names.ts'
import { findChannel } from '../../core/channels/channels.ts'
import { threadId } from '../../core/ids.ts'
import { getMember } from '../../core/members.ts'
import type { Scope } from '../../core/scope.ts'
import { isForPerson, isOffer, type JoinedApproval, judgementOf, openApprovals } from '../approvals/records.ts'
import { addUp, spendOfWorkflow } from '../spend/query.ts'
import { waitsOf } from '../waits/waits.ts'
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
  const issues = setupOf(row).issues.map(({ body: _body, trusted: _trusted, digest: _digest, ...issue }) => ({
    ...issue,
    ...unbegun,
  }))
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
  const spent = await spendOfWorkflow(scope, row.id)
  const active = row.activity === 'active'
  // Its checks, its local CI and its workers may each be waiting for an offer of grants.
  const isOwn = (approval: JoinedApproval) =>
    isOffer(approval) ? active && approval.root === setup.root : approval.key.startsWith(approvalKey(row, ''))
  const placed = await waitsOf(scope, row, isOwn)
  const issues = await Promise.all(
    board.issues.map(async (issue) => {
      const channel = issue.channel === null ? undefined : await findChannel(scope, issue.channel)
      const isHere = ({ channelId }: { channelId?: string | null }) => channel !== undefined && channelId === channel.id
      const waitingFor = placed.find(isHere)?.wait.words ?? null
      const detail = waitingFor ? `${issue.detail}. Waiting for ${waitingFor}` : issue.detail
      return { ...issue, detail, waitingFor, usage: addUp(spent.filter(isHere)) }
    }),
  )
  const waits = placed.map(({ wait }) => wait)
  const stranded = waits.find(({ kind }) => kind === 'runner')
  return {
    id: row.id,
    ...setup,
    ...board,
    ...(stranded && { detail: `Waiting for ${stranded.words}` }),
    issues,
    active,
    waits,
    needs: placed
      .flatMap(({ approval }) => approval ?? [])
      .sort((a, b) => a.seq - b.seq)
      .map(toNeed),
    usage: addUp(spent),
    channel: milestoneNames(setupOf(row)).leads,
    threadId: threadId.format(row.thread_id),
    startedBy: starter.name,
    createdAt: isoTime(row.created_at),
    updatedAt: isoTime(row.updated_at),
  }
}

function toNeed(approval: JoinedApproval): Milestone['needs'][number] {
  const { id, agent, summary } = approval
  const asked = isForPerson(approval) ? summary : `${agent} asks for ${oneLine(summary, 200)}`
  return { approval: id, judgement: judgementOf(approval) ?? 'help', summary: asked }
}
