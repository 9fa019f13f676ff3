import { randomBytes } from 'node:crypto'
import { BullpenError } from '../../../protocol/core/errors.ts'
import { runNames, runTitle } from '../../../protocol/features/runs/names.ts'
import {
  PreparedRun,
  type Run,
  type RunSettings,
  type RunSetup,
  type WantedRun,
} from '../../../protocol/features/runs/run.ts'
import type { Parsed } from '../../../protocol/operations.ts'
import type { HostRow } from '../../../store/schema.ts'
import { getChannel } from '../../core/channels/channels.ts'
import { ensureProject } from '../../core/channels/projects.ts'
import { findAgent, specOf } from '../../core/hosts/agents.ts'
import { chooseRunner } from '../../core/hosts/placement.ts'
import { messageId } from '../../core/ids.ts'
import { currentHolder } from '../../core/members.ts'
import type { Call, Caller, Scope, Tx } from '../../core/scope.ts'
import { capturePreferences } from '../memory/preferences.ts'
import { callWorkflow, createWorkflow, findWorkflow } from '../workflows/records.ts'
import { viewRun } from './records.ts'
import { runInPlace, whyWorkerIsBusy } from './rivals.ts'

/** The runner checks the directory and the harnesses first, so that a run which cannot work leaves nothing behind. */
export async function start(
  call: Call,
  { on, ...request }: Parsed<'runs.start'>,
  onRecorded?: (tx: Tx, id: string) => Promise<void>,
): Promise<Run> {
  const member = request.agent === undefined ? undefined : await currentHolder(call.read(), request.agent)
  const agent = member && (await findAgent(call.read(), member.id))
  const runner = await chooseRunner(call.read(), on, agent?.host_id, request.harness)
  const wanted: WantedRun = { request, agent: agent?.host_id === runner.id ? specOf(agent) : undefined }
  const prepared = PreparedRun.parse(await callWorkflow(call, runner, 'run', 'prepare', wanted))
  return call.write(async (tx) => {
    const run = await record(tx, call.caller, runner, prepared, request.agent)
    await onRecorded?.(tx, run.id)
    return run
  })
}

async function record(tx: Tx, owner: Caller, runner: HostRow, prepared: PreparedRun, agent?: string): Promise<Run> {
  const { goal, cwd, checkout, base } = prepared
  const run = { id: await freeId(tx), host_id: runner.id }
  const project = await ensureProject(tx, owner, prepared.projectRoot, prepared.project)
  const names = runNames(project.name)

  const rival = await runInPlace(tx, run, checkout)
  const isolation = prepared.settings.isolation ?? (rival ? 'worktree' : 'none')
  if (rival && isolation === 'none') {
    throw new BullpenError('conflict', `The run ${rival.id} is working in ${checkout}.`, 'Use `--isolation worktree`.')
  }
  const moved =
    rival && !prepared.settings.isolation ? [`The run ${rival.id} is active here, so this one takes a worktree.`] : []

  const busy = await whyWorkerIsBusy(tx, run, agent ?? names.standing)
  if (busy && agent) throw new BullpenError('conflict', busy, 'Name another agent, or leave out `--agent`.')
  const settings: RunSettings = {
    ...prepared.settings,
    worker: { ...prepared.settings.worker, name: agent ?? (busy ? names.worker(run.id) : names.standing) },
    supervisor: { ...prepared.settings.supervisor, name: names.supervisor(run.id) },
    isolation,
    lanes: prepared.settings.lanes ?? (isolation === 'worktree' ? 'adaptive' : 'off'),
  }
  const warnings = [...prepared.warnings, ...moved]
  const setup: RunSetup = { goal, project: project.name, cwd, checkout, base, settings, warnings, applied: false }
  const row = await createWorkflow(tx, owner, {
    ...{ id: run.id, kind: 'run', service: names.service, runner, setup },
    channel: await getChannel(tx, project.channel),
    title: `Run ${run.id}: ${runTitle(goal, 80)}`,
    opening: `${owner.name} started a run. A message in this thread steers it. The goal:\n${goal}`,
    permissions: settings.permissions,
    borrows: busy ? [] : [settings.worker.name],
  })
  await capturePreferences(tx, owner, goal, messageId.format(row.seq))
  return viewRun(tx, row)
}

/** Random, so that the first two or three characters usually tell a run from the rest. */
async function freeId(scope: Scope): Promise<string> {
  for (;;) {
    const id = randomBytes(3).toString('hex')
    if (!(await findWorkflow(scope, id))) return id
  }
}
