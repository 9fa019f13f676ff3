import { oneLine } from '../../../lib/text.ts'
import { isoTime } from '../../../lib/time.ts'
import { BullpenError } from '../../../protocol/core/errors.ts'
import { HUB_NAME } from '../../../protocol/core/names.ts'
import type { Change, ChangePlace } from '../../../protocol/features/changes/change.ts'
import { isMoving } from '../../../protocol/features/changes/states.ts'
import type { HostCall } from '../../../protocol/hosting.ts'
import type { HostRow } from '../../../store/schema.ts'
import { TEAM } from '../../core/audience.ts'
import { noteAct } from '../../core/audit.ts'
import { callHost } from '../../core/hosts/calls.ts'
import { numbered } from '../../core/ids.ts'
import { getMember } from '../../core/members.ts'
import type { Call, Caller, Scope, Tx } from '../../core/scope.ts'
import { runningTurn } from '../../core/turns/records.ts'
import { drivenBy, findWorkflow } from '../workflows/records.ts'
import { type ChangeEvent, next, opened, type Progress } from './machine.ts'
import type { ChangeRow } from './tables.ts'

/** No run's id begins like this, since those are hexadecimal. */
export const changeId = numbered('ch', 'change')

export const UNFINISHED = ['open', 'checking', 'ready', 'queued'] as const

export function selectChanges({ db }: Pick<Scope, 'db'>) {
  return db.selectFrom('changes').selectAll('changes')
}

export function getChange(scope: Scope, id: number): Promise<ChangeRow> {
  return selectChanges(scope)
    .where('id', '=', id)
    .executeTakeFirstOrThrow(() => changeId.missing(changeId.format(id)))
}

/** The latest change of one owner in a worktree. Each has at most one there that is unfinished. */
export function latestIn(scope: Scope, root: string, owner: 'member_id' | 'workflow_id', id: string) {
  return selectChanges(scope).where('root', '=', root).where(owner, '=', id).orderBy('id', 'desc').executeTakeFirst()
}

export function progressOf(row: ChangeRow): Progress {
  return JSON.parse(row.progress) as Progress
}

type Opening = Omit<ChangeRow, 'id' | 'state' | 'due' | 'progress' | 'created_at' | 'updated_at'>

export async function openChange(tx: Tx, opening: Opening, given: Parameters<typeof opened>[0]): Promise<ChangeRow> {
  const progress = JSON.stringify(opened(given))
  const row: ChangeRow = {
    ...opening,
    id: tx.nextSeq(),
    state: 'open',
    due: 0,
    progress,
    created_at: tx.now,
    updated_at: tx.now,
  }
  await tx.db.insertInto('changes').values(row).execute()
  tx.emit({ type: 'change.changed', changeId: changeId.format(row.id), state: 'open' }, TEAM, row.id)
  return row
}

/** Every step of a change is taken here. */
export async function step(tx: Tx, { id }: Pick<ChangeRow, 'id'>, event: ChangeEvent): Promise<ChangeRow> {
  const before = await getChange(tx, id)
  const after = next(progressOf(before), event)
  const progress = JSON.stringify(after)
  if (progress === before.progress) return before
  const isDue = (isMoving(after.state) || after.needsTidying) && !(await isMilestones(tx, before))
  const changes = { state: after.state, due: isDue ? 1 : 0, progress, updated_at: tx.now } as const
  await tx.db.updateTable('changes').set(changes).where('id', '=', id).execute()
  tx.emit({ type: 'change.changed', changeId: changeId.format(id), state: after.state }, TEAM)
  const what = `the change ${changeId.format(id)}`
  if (event.type === 'approved') noteAct(tx, { name: event.approval.by }, `approved ${what}`)
  if (event.type === 'dropped') noteAct(tx, { name: event.by }, `dropped ${what}`)
  if (after.state === 'landed' && before.state !== 'landed') {
    const name = (after.approval ?? progressOf(before).approval)?.by ?? HUB_NAME
    noteAct(tx, { name }, `landed ${what}${after.base ? ` on ${after.base}` : ''}`)
  }
  if (isDue || before.due) await alertRunner(tx, before)
  return { ...before, ...changes }
}

/** A milestone takes its own changes through the gate and the queue, since each also has a pull request. */
export async function isMilestones(scope: Scope, { workflow_id }: ChangeRow): Promise<boolean> {
  return workflow_id !== null && (await findWorkflow(scope, workflow_id))?.kind === 'milestone'
}

/** Whether its author may be writing in its worktree now. */
export async function isInUse(scope: Scope, { member_id, workflow_id }: ChangeRow): Promise<boolean> {
  if (member_id) return (await runningTurn(scope, member_id))?.rights === 'write'
  return (await findWorkflow(scope, workflow_id as string))?.activity === 'active'
}

export async function alertRunner(tx: Tx, row: ChangeRow): Promise<void> {
  tx.emit({ type: 'change.due', changeId: changeId.format(row.id) }, (await runnerWith(tx, row)).member_id)
}

export function runnerWith({ db }: Scope, { host_id }: Pick<ChangeRow, 'host_id'>): Promise<HostRow> {
  return db.selectFrom('hosts').selectAll().where('id', '=', host_id).executeTakeFirstOrThrow()
}

export async function askRunner(call: Call, row: ChangeRow, request: HostCall): Promise<unknown> {
  const runner = await runnerWith(call.read(), row)
  if (runner.live_until > call.read().now) return callHost(call, runner, request)
  const hint = 'Start it, with `bullpen up` or `bullpen runner` on its machine.'
  throw new BullpenError('no_runner', `The worktree is on the runner "${runner.name}", which is not live.`, hint)
}

/** An agent may have been renamed since. */
export async function authorOf(scope: Scope, { member_id, author }: ChangeRow): Promise<string> {
  return member_id ? (await getMember(scope, member_id)).name : author
}

export async function placeOf(scope: Scope, row: ChangeRow): Promise<ChangePlace> {
  const { root, origin } = row
  const [id, author] = [changeId.format(row.id), await authorOf(scope, row)]
  const { branch, base } = progressOf(row)
  return { id, author, root, origin, branch, base, onForge: row.on_forge === 1 }
}

export async function viewChange(scope: Scope, row: ChangeRow): Promise<Change> {
  const { title, state, branch, base, ahead, behind, dirty, detail, commit, verified, reviews, checks } =
    progressOf(row)
  return {
    id: changeId.format(row.id),
    title: oneLine(title, 200),
    author: await authorOf(scope, row),
    ...{ state, branch, base, ahead, behind, dirty, commit, verified },
    detail: (await waitOf(scope, row)) ?? detail,
    worktree: row.root,
    workflowId: row.workflow_id,
    ofMilestone: await isMilestones(scope, row),
    reviews: reviews.filter((review) => state === 'landed' || review.commit === commit),
    checks: checks ?? null,
    queuePlace: await queuePlaceOf(scope, row),
    createdAt: isoTime(row.created_at),
    updatedAt: isoTime(row.updated_at),
  }
}

async function queuePlaceOf(scope: Scope, row: ChangeRow): Promise<number | null> {
  if (row.state !== 'queued') return null
  const queued = await selectChanges(scope)
    .where('state', '=', 'queued')
    .where('host_id', '=', row.host_id)
    .orderBy('updated_at')
    .orderBy('id')
    .execute()
  const rivals = queued.filter(
    (other) => other.origin === row.origin && progressOf(other).base === progressOf(row).base,
  )
  return rivals.findIndex(({ id }) => id === row.id) + 1 || null
}

/** The change in one of the calling workflow's worktrees. */
export async function drivenIn(scope: Scope, caller: Caller, root: string): Promise<ChangeRow | undefined> {
  return latestIn(scope, root, 'workflow_id', (await drivenBy(scope, caller)).id)
}

async function waitOf(scope: Scope, row: ChangeRow): Promise<string | undefined> {
  if (!isMoving(row.state)) return undefined
  const runner = await runnerWith(scope, row)
  if (runner.live_until <= scope.now) return `It waits for the runner "${runner.name}", which is not live.`
  const isWriting = row.member_id !== null && row.state === 'checking' && (await isInUse(scope, row))
  return isWriting ? `It waits for the end of ${await authorOf(scope, row)}'s turn.` : undefined
}

/** For people: `ch12 (Add the cart)`. */
export function nameOf(row: ChangeRow): string {
  return `${changeId.format(row.id)} (${oneLine(progressOf(row).title, 60)})`
}
