// Everything but the diff that a person needs in order to judge a change.

import { clip } from '../../../lib/text.ts'
import { type ChangeDetails, Examined, type Reason, type Review } from '../../../protocol/features/changes/details.ts'
import { isFinished } from '../../../protocol/features/changes/states.ts'
import type { MilestoneSetup } from '../../../protocol/features/milestones/milestone.ts'
import type { Parsed } from '../../../protocol/operations.ts'
import { visibleChannels } from '../../core/audience.ts'
import { messageId } from '../../core/ids.ts'
import { selectMessages } from '../../core/messages/records.ts'
import type { Call, Caller, Scope } from '../../core/scope.ts'
import { setupOf, viewRun } from '../runs/records.ts'
import { findWorkflow } from '../workflows/records.ts'
import type { WorkflowRow } from '../workflows/tables.ts'
import { detailsOf } from './details.ts'
import { meantNow } from './look.ts'
import { askRunner, getChange, placeOf, progressOf, viewChange } from './records.ts'
import { reviewsOf } from './reviews.ts'
import type { ChangeRow } from './tables.ts'

const REASONS_SHOWN = 5
const REASON_CHARACTERS = 4000

export async function show(call: Call, { ref }: Parsed<'changes.show'>): Promise<ChangeDetails> {
  const row = await meantNow(call, ref)
  const scope = call.read()
  const examine = async () =>
    Examined.parse(await askRunner(call, row, { kind: 'examine', change: await placeOf(scope, row) }))
  // The diff says why a worktree cannot be read.
  const examined = isFinished(row.state) ? undefined : await examine().catch(() => undefined)
  const workflow = row.workflow_id ? await findWorkflow(scope, row.workflow_id) : undefined
  const { description, rounds, setback } = await detailsOf(scope, row)
  const { message, landsAs } = progressOf(row)
  return {
    ...(await viewChange(scope, await getChange(scope, row.id))),
    description: description || message || examined?.message || landsAs || '',
    reasons: workflow ? purposeOf(workflow, row) : await asksOf(scope, call.caller, row),
    ...{ rounds, setback, concerns: examined?.concerns ?? [] },
    history: [
      ...(workflow?.kind === 'run' ? await supervisorsReviews(scope, workflow) : []),
      ...(await reviewsOf(scope, row)),
    ],
  }
}

function purposeOf(workflow: WorkflowRow, row: ChangeRow): Reason[] {
  if (workflow.kind === 'run') return [{ kind: 'goal', id: workflow.id, by: null, text: setupOf(workflow).goal }]
  const { issues } = JSON.parse(workflow.setup) as MilestoneSetup
  const issue = issues.find(({ number }) => progressOf(row).title.startsWith(`#${number} `))
  return issue ? [{ kind: 'issue', id: `${issue.number}`, by: null, text: `${issue.title}\n\n${issue.body}` }] : []
}

/** The tasks that its author was given while it was under way, as far as the caller may see them. */
async function asksOf(scope: Scope, caller: Caller, row: ChangeRow): Promise<Reason[]> {
  const turns = scope.db
    .selectFrom('turns')
    .select('id')
    .where('member_id', '=', row.member_id)
    .where('rights', '=', 'write')
    .where('started_at', '>=', row.created_at)
    .where('started_at', '<=', isFinished(row.state) ? row.updated_at : scope.now)
  const given = scope.db
    .selectFrom('deliveries')
    .select('message_seq')
    .where('member_id', '=', row.member_id)
    .where('turn_id', 'in', turns)
  const messages = await selectMessages(scope)
    .where('messages.seq', 'in', given)
    .where(visibleChannels(caller))
    .where('author.kind', '!=', 'service')
    .where('messages.kind', '=', 'message')
    .orderBy('messages.seq')
    .limit(REASONS_SHOWN)
    .execute()
  return messages.map(({ seq, author, text }) => ({
    kind: 'message',
    id: messageId.format(seq),
    by: author,
    text: clip(text, REASON_CHARACTERS),
  }))
}

async function supervisorsReviews(scope: Scope, workflow: WorkflowRow): Promise<Review[]> {
  const { decisions, settings, updatedAt } = await viewRun(scope, workflow)
  const verdicts = {
    complete: 'approve',
    repair: 'request-changes',
    blocked: 'request-changes',
    continue: 'comment',
  } as const
  return decisions.map(({ action, rationale }) => ({
    by: settings.supervisor.name,
    isAgent: true,
    verdict: verdicts[action],
    text: rationale,
    at: updatedAt,
  }))
}
