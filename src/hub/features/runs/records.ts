import { isoTime } from '../../../lib/time.ts'
import { BullpenError } from '../../../protocol/core/errors.ts'
import { type Run, RunProgress, type RunSetup } from '../../../protocol/features/runs/run.ts'
import { conversationAt } from '../../core/channels/conversations.ts'
import { threadId } from '../../core/ids.ts'
import { getMember } from '../../core/members.ts'
import type { Scope } from '../../core/scope.ts'
import { addUp, spendOfWorkflow } from '../spend/query.ts'
import { waitsOf } from '../waits/waits.ts'
import type { WorkflowRow } from '../workflows/tables.ts'

export function selectRuns({ db }: Scope) {
  return db.selectFrom('workflows').selectAll().where('kind', '=', 'run').orderBy('seq', 'desc')
}

export async function getRun(scope: Scope, prefix: string): Promise<WorkflowRow> {
  const start = prefix.toLowerCase()
  const rows = /^[0-9a-f]+$/.test(start)
    ? await selectRuns(scope).where('id', 'like', `${start}%`).limit(6).execute()
    : []
  const [row, another] = rows
  if (!row) throw new BullpenError('not_found', `No run with the id "${prefix}".`, '`bullpen runs list` shows them.')
  if (!another) return row
  const ids = rows.map(({ id }) => id).join(', ')
  throw new BullpenError('invalid_input', `"${prefix}" is the start of several runs' ids: ${ids}.`, 'Give more of it.')
}

export function setupOf(row: Pick<WorkflowRow, 'setup'>): RunSetup {
  return JSON.parse(row.setup) as RunSetup
}

export function progressOf(row: WorkflowRow): RunProgress {
  return RunProgress.parse(JSON.parse(row.state ?? '{}'))
}

export async function viewRun(scope: Scope, row: WorkflowRow): Promise<Run> {
  const setup = setupOf(row)
  const progress = progressOf(row)
  const active = row.activity === 'active'
  const waits = active ? (await waitsOf(scope, row)).map(({ wait }) => wait) : []
  const isWaking = active && ['blocked', 'interrupted', 'completed'].includes(progress.status)
  return {
    id: row.id,
    ...setup,
    ...progress,
    ...(isWaking && { status: 'working', detail: 'Starting again', blockedBy: null }),
    active,
    verified: !active && progress.status === 'completed' && setup.settings.checks.length > progress.excused.length,
    waits,
    waitingFor: waits[0]?.words ?? null,
    usage: addUp(await spendOfWorkflow(scope, row.id)),
    channel: (await conversationAt(scope, row)).channel.name ?? '',
    threadId: threadId.format(row.thread_id),
    startedBy: (await getMember(scope, row.started_by)).name,
    createdAt: isoTime(row.created_at),
    updatedAt: isoTime(row.updated_at),
  }
}
