import { BullpenError, hasCode } from '../../../protocol/core/errors.ts'
import { isFinished } from '../../../protocol/features/changes/states.ts'
import { runTitle } from '../../../protocol/features/runs/names.ts'
import type { AgentRow } from '../../../store/schema.ts'
import { findAgent, specOf } from '../../core/hosts/agents.ts'
import { liveRunners } from '../../core/hosts/calls.ts'
import { terminalKindOf } from '../../core/hosts/terminals.ts'
import { findMember, getMember } from '../../core/members.ts'
import type { Scope, Tx } from '../../core/scope.ts'
import { getRun, progressOf as runProgress, selectRuns, setupOf } from '../runs/records.ts'
import type { WorkflowRow } from '../workflows/tables.ts'
import { changeId, getChange, latestIn, openChange, runnerWith, selectChanges, step, UNFINISHED } from './records.ts'
import type { ChangeRow } from './tables.ts'

// Which change a person means. A worktree that has none on record is given one here.

/** A change, or a run that has none: it works in place, or has not got so far. */
export type Meant = { change: ChangeRow; run?: WorkflowRow } | { change?: undefined; run: WorkflowRow }

export async function findMeant(tx: Tx, ref: string): Promise<Meant> {
  if (changeId.matches(ref)) return { change: await getChange(tx, changeId.parse(ref)) }
  const member = await findMember(tx, ref.replace(/^@/, ''))
  if (member) {
    const agent = await findAgent(tx, member.id)
    const change = (await workedOnBy(tx, member.name)) ?? (agent && (await agentsChange(tx, agent, false)))
    if (change) return { change }
    const hint = `An agent has one if it was spawned with --worktree. \`bullpen changes\` lists them.`
    throw new BullpenError('not_found', `${member.name} has no change, since it has no worktree of its own.`, hint)
  }
  const run = await getRun(tx, ref).catch((error: unknown) => {
    if (!hasCode(error, 'not_found')) throw error
    throw new BullpenError('not_found', `No change, agent or run is called "${ref}".`, '`bullpen changes` lists them.')
  })
  const change = await runsChange(tx, run)
  return change ? { change, run } : { run }
}

export async function getMeant(tx: Tx, ref: string): Promise<ChangeRow> {
  const { change, run } = await findMeant(tx, ref)
  if (change) return change
  throw hasNoChange(run)
}

export function hasNoChange(run: WorkflowRow): BullpenError {
  const { settings, checkout } = setupOf(run)
  if (settings.isolation === 'none') {
    const message = `The run ${run.id} works in place, so its changes are in ${checkout} already.`
    return new BullpenError('conflict', message, '`git diff` shows them there.')
  }
  return new BullpenError('conflict', `The run ${run.id} has no worktree.`, `See \`bullpen runs show ${run.id}\`.`)
}

/** What the worker of a run or a milestone has under way. */
function workedOnBy(scope: Scope, name: string): Promise<ChangeRow | undefined> {
  return selectChanges(scope)
    .where('state', 'in', UNFINISHED)
    .where('workflow_id', 'is not', null)
    .where('author', '=', name)
    .orderBy('id', 'desc')
    .executeTakeFirst()
}

/** The top of an agent's own worktree, and where that was made from. */
export function worktreeOf(agent: AgentRow): { root: string; origin: string } | undefined {
  const { worktree, cwd, origin } = specOf(agent)
  return worktree && origin ? { root: agent.checkout ?? cwd, origin } : undefined
}

/** An agent's worktree outlasts each change in it. With `renew`, one that has ended is followed by another. */
export async function agentsChange(tx: Tx, agent: AgentRow, renew = true): Promise<ChangeRow | undefined> {
  const place = worktreeOf(agent)
  if (!place) return undefined
  const last = await latestIn(tx, place.root, 'member_id', agent.member_id)
  if (last && (!renew || !isFinished(last.state))) return last
  const own = await runnerWith(tx, agent)
  // A terminal answers no host calls, so the first runner stands in: the one in the hub's own home.
  const host_id = terminalKindOf(own) ? (last?.host_id ?? (await liveRunners(tx))[0]?.id) : own.id
  if (!host_id) return undefined
  const { id, name } = await getMember(tx, agent.member_id)
  const opening = { ...place, host_id, member_id: id, workflow_id: null, author: name, on_forge: 0 } as const
  return openChange(tx, opening, { title: `Work by ${name}`, branch: null, followsDrop: last?.state === 'dropped' })
}

/** A run's driver opens its change. One that an earlier version drove has a worktree and no change. */
export async function runsChange(tx: Tx, run: WorkflowRow): Promise<ChangeRow | undefined> {
  const { workspace, status } = runProgress(run)
  if (!workspace?.branch) return undefined
  const { goal, cwd, settings, applied } = setupOf(run)
  const known = await latestIn(tx, workspace.root, 'workflow_id', run.id)
  if (known || applied || status === 'cancelled') return known
  const owner = { host_id: run.host_id, member_id: null, workflow_id: run.id, author: settings.worker.name }
  const place = { root: workspace.root, origin: cwd, on_forge: 0 } as const
  const row = await openChange(tx, { ...owner, ...place }, { title: runTitle(goal), branch: workspace.branch })
  if (status !== 'completed') return row
  return step(tx, row, { type: 'followed', state: 'ready', detail: '', commit: null, landsAs: null, verified: false })
}

/** The latest change of every agent with a worktree, after putting every worktree on record. */
export async function recordAll(tx: Tx): Promise<ChangeRow[]> {
  const unrecorded = selectRuns(tx)
    .where('setup', 'like', '%"isolation":"worktree"%')
    .where('setup', 'like', '%"applied":false%')
    .where('id', 'not in', tx.db.selectFrom('changes').select('workflow_id').where('workflow_id', 'is not', null))
  for (const run of await unrecorded.execute()) await runsChange(tx, run)
  const agents = await tx.db.selectFrom('agents').selectAll().where('spec', 'like', '%"worktree":true%').execute()
  const latest: ChangeRow[] = []
  for (const agent of agents) {
    const change = await agentsChange(tx, agent, false)
    if (change) latest.push(change)
  }
  return latest
}
