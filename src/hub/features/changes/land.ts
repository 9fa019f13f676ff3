import { BullpenError } from '../../../protocol/core/errors.ts'
import type { Change, PatchApproval } from '../../../protocol/features/changes/change.ts'
import { Examined } from '../../../protocol/features/changes/details.ts'
import { isFinished, isMoving } from '../../../protocol/features/changes/states.ts'
import type { Output, Parsed } from '../../../protocol/operations.ts'
import type { Call, Scope, Tx } from '../../core/scope.ts'
import { getRun, progressOf as runProgress, selectRuns, setupOf, viewRun } from '../runs/records.ts'
import { command, findWorkflow } from '../workflows/records.ts'
import type { WorkflowRow } from '../workflows/tables.ts'
import { hasNoChange, runsChange } from './find.ts'
import { diffAt, hasEnded, meantNow } from './look.ts'
import {
  askRunner,
  authorOf,
  changeId,
  getChange,
  isInUse,
  isMilestones,
  nameOf,
  placeOf,
  progressOf,
  step,
  viewChange,
} from './records.ts'
import type { ChangeRow } from './tables.ts'

// An owner's word on a change.

const APPLY_SECONDS = 600

export async function land(call: Call, input: Parsed<'changes.land'>): Promise<Change[]> {
  const { refs, patchIds, base, waitSeconds } = input
  const meant = new Map<number, { row: ChangeRow; ref: string }>()
  for (const ref of refs) await meantNow(call, ref).then((row) => meant.set(row.id, { row, ref }))
  const approvals: [ChangeRow, PatchApproval][] = []
  for (const { row, ref } of meant.values()) {
    if (row.state !== 'landed') approvals.push([row, await approvalFor(call, row, patchIds[ref], base)])
  }
  // Together, so that they are checked as one batch.
  await call.write(async (tx) => {
    for (const [row, approval] of approvals) await approve(tx, await getChange(tx, row.id), approval)
  })
  return untilSettled(call, [...meant.keys()], waitSeconds)
}

async function approvalFor(
  call: Call,
  row: ChangeRow,
  given: string | undefined,
  base: string | undefined,
): Promise<PatchApproval> {
  if (isFinished(row.state)) throw hasEnded(row)
  await assertMayLand(call.read(), row, base)
  const now = await diffAt(call, row, { base })
  const id = changeId.format(row.id)
  if (!now.base) {
    const hint = `Name one: \`bullpen land ${id} --base BRANCH\`.`
    throw new BullpenError('conflict', `${nameOf(row)} began on no branch, or on one that is gone.`, hint)
  }
  if (now.total === 0 && row.member_id)
    throw new BullpenError(
      'conflict',
      `${nameOf(row)} has nothing to land: ${now.base} has all that is in its worktree.`,
    )
  const shown = given ?? progressOf(row).shown[call.caller.id]
  if (shown !== undefined && shown !== now.patchId) {
    const hint = `Look again with \`bullpen diff ${id}${base ? ` --base ${base}` : ''}\`, and then land it.`
    throw new BullpenError('conflict', `${nameOf(row)} has changed since you were shown it.`, hint)
  }
  if (shown === undefined) await assertNoSecret(call, row)
  return { by: call.caller.name, patchId: now.patchId, wasShown: shown !== undefined, base }
}

/** A secret gets into the base's history only by the word of someone who has looked. */
async function assertNoSecret(call: Call, row: ChangeRow): Promise<void> {
  const { concerns } = Examined.parse(
    await askRunner(call, row, { kind: 'examine', change: await placeOf(call.read(), row) }),
  )
  const secret = concerns.find(({ kind }) => kind === 'secret')
  if (secret)
    throw new BullpenError(
      'conflict',
      secret.text,
      `Look at it with \`bullpen diff ${changeId.format(row.id)}\`, and then land it.`,
    )
}

async function assertMayLand(scope: Scope, row: ChangeRow, base: string | undefined): Promise<void> {
  const workflow = row.workflow_id ? await findWorkflow(scope, row.workflow_id) : undefined
  if (isFinished(row.state)) return
  if (workflow?.kind === 'milestone') {
    if (base)
      throw new BullpenError(
        'invalid_input',
        `${nameOf(row)} has a pull request, which fixes its base.`,
        'Leave out --base.',
      )
    if (workflow.activity !== 'active')
      throw new BullpenError(
        'conflict',
        `The milestone of ${nameOf(row)} is not running.`,
        'Run `bullpen milestone resume` first.',
      )
    if (row.state !== 'ready' && row.state !== 'queued')
      throw new BullpenError(
        'conflict',
        `${nameOf(row)} has not passed its review yet.`,
        '`bullpen milestone status` shows how far it is.',
      )
  } else if (workflow) assertCompleted(workflow)
}

function assertCompleted(run: WorkflowRow): void {
  const status = run.activity === 'active' ? 'working' : runProgress(run).status
  if (status === 'completed') return
  const hint = 'Let it finish, or cancel it: that saves its work to a ref, which you can merge by hand.'
  throw new BullpenError('conflict', `The run ${run.id} is ${status}, and only a completed one is applied.`, hint)
}

async function approve(tx: Tx, row: ChangeRow, approval: PatchApproval): Promise<void> {
  await assertMayLand(tx, row, approval.base)
  const { approval: standing } = progressOf(row)
  if (standing?.patchId === approval.patchId && standing.base === approval.base) return
  await assertNoRunAt(tx, row)
  await step(tx, row, { type: 'approved', approval })
  const milestone = (await isMilestones(tx, row)) && (await findWorkflow(tx, row.workflow_id as string))
  if (milestone)
    await command(tx, milestone, 'change', {
      root: row.root,
      word: { type: 'land', by: approval.by, patchId: approval.patchId },
    })
}

/** Landing changes the person's checkout and may remove the worktree, so no run may be working in place in either. */
async function assertNoRunAt(scope: Scope, { host_id, origin, root }: ChangeRow): Promise<void> {
  for (const run of await selectRuns(scope).where('host_id', '=', host_id).where('activity', '=', 'active').execute()) {
    const { settings, checkout } = setupOf(run)
    if (settings.isolation !== 'none' || ![origin, root].some((path) => `${path}/`.startsWith(`${checkout}/`))) continue
    throw new BullpenError('conflict', `The run ${run.id} is working in ${checkout}.`, 'Wait for it.')
  }
}

async function untilSettled(call: Call, ids: number[], seconds: number): Promise<Change[]> {
  const rows = (scope: Scope) => Promise.all(ids.map((id) => getChange(scope, id)))
  await call.until(seconds, async (scope) => {
    // A worktree that is in use is tidied later, which nobody need wait for.
    for (const row of await rows(scope))
      if (isMoving(row.state) || (row.due && !(await isInUse(scope, row)))) return undefined
    return true
  })
  return Promise.all((await rows(call.read())).map((row) => viewChange(call.read(), row)))
}

export async function applyRun(call: Call, input: Parsed<'runs.apply'>): Promise<Output<'runs.apply'>> {
  const run = await getRun(call.read(), input.id)
  const view = async (notes: string[]) => ({
    ...(await viewRun(call.read(), await getRun(call.read(), run.id))),
    notes,
  })
  if (setupOf(run).settings.isolation === 'none') throw hasNoChange(run)
  assertCompleted(run)
  if (setupOf(run).applied) return view([])
  const row = await call.write((tx) => runsChange(tx, run))
  if (!row) throw hasNoChange(run)
  const [change] = await land(call, { refs: [changeId.format(row.id)], patchIds: {}, waitSeconds: APPLY_SECONDS })
  if (change?.state === 'landed') return view([change.detail].filter(Boolean))
  if (change && isMoving(change.state))
    throw new BullpenError(
      'timeout',
      `The checks of ${change.id} are still running.`,
      `\`bullpen land ${change.id}\` waits for them.`,
    )
  throw new BullpenError('conflict', `The run was not applied. ${change?.detail}`)
}

export async function drop(call: Call, { ref }: Parsed<'changes.drop'>): Promise<Change> {
  const { id } = await meantNow(call, ref)
  await call.write(async (tx) => {
    const row = await getChange(tx, id)
    if (row.member_id && (await isInUse(tx, row))) {
      const author = await authorOf(tx, row)
      throw new BullpenError(
        'conflict',
        `${author} is working on ${nameOf(row)}.`,
        `\`bullpen interrupt ${author}\` ends that turn.`,
      )
    }
    if (row.state === 'landed')
      throw new BullpenError(
        'conflict',
        `${nameOf(row)} has landed.`,
        `\`git revert ${progressOf(row).commit}\` undoes it.`,
      )
    const workflow = row.workflow_id && row.state !== 'dropped' ? await findWorkflow(tx, row.workflow_id) : undefined
    if (workflow?.kind === 'milestone')
      await command(tx, workflow, 'change', { root: row.root, word: { type: 'drop', by: call.caller.name } })
    else if (workflow && workflow.activity !== 'ended')
      throw new BullpenError(
        'conflict',
        `The run ${workflow.id} has not finished.`,
        `\`bullpen runs cancel ${workflow.id}\` ends it, and saves its work.`,
      )
    return step(tx, row, { type: 'dropped', by: call.caller.name })
  })
  return (await untilSettled(call, [id], call.read().settings.hostCallSeconds))[0] as Change
}
