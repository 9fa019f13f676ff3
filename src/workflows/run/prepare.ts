import { realpathSync } from 'node:fs'
import type { AgentSpec } from '../../protocol/core/agent.ts'
import type { PreparedRun, WantedRun } from '../../protocol/features/runs/run.ts'
import { parseBudget } from '../../protocol/features/spend/spend.ts'
import { prepare } from '../../runner/core/launch.ts'
import type { Machine } from '../../runner/machine/machine.ts'
import { checksAt } from '../../workspace/checks/detect.ts'
import { currentBranch } from '../../workspace/git/git.ts'
import { checkoutOf } from '../../workspace/worktree/checkout.ts'
import { detectSetup } from '../../workspace/worktree/setup.ts'
import { assertHasCommit } from '../../workspace/worktree/worktrees.ts'
import { stepLimitsOf } from '../engine/step.ts'

/** Checks that a run could work here, and fixes its settings: the request's, then the agent's own, then the project's. */
export async function prepareRun(machine: Machine, { request, agent }: WantedRun): Promise<PreparedRun> {
  const own = (request.harness ?? agent?.harness) === agent?.harness ? agent : undefined
  const wanted = {
    harness: request.harness ?? agent?.harness,
    acpCommand: request.acpCommand ?? own?.acpCommand,
    model: request.model ?? own?.model,
    effort: request.effort ?? own?.effort,
    role: agent ? agent.role : 'worker',
    memory: request.agent ? agent?.memory : ('shared' as const),
  }
  const asked = { cwd: request.cwd, permissions: request.permissions ?? agent?.permissions, env: agent?.env }
  const worker = await prepare(machine, { ...wanted, ...asked, name: 'worker' })
  const { cwd, harness } = worker.spec
  const checkout = realpathSync(await checkoutOf(cwd))
  const { settings } = machine.project(cwd, { strictly: true })

  const supervisorHarness = request.supervisorHarness ?? request.harness ?? settings.runSupervisorHarness ?? harness
  // A model and its effort are one harness's words.
  const alike = supervisorHarness === harness ? wanted : undefined
  const set = (settings.runSupervisorHarness ?? supervisorHarness) === supervisorHarness ? settings : undefined
  const supervisor = {
    harness: supervisorHarness,
    acpCommand: supervisorHarness === 'acp' ? wanted.acpCommand : undefined,
    model: request.supervisorModel ?? set?.runSupervisorModel ?? alike?.model,
    effort: request.supervisorEffort ?? set?.runSupervisorEffort ?? alike?.effort,
    memory: 'shared',
  } satisfies Partial<AgentSpec>
  if (!alike || supervisor.effort !== alike.effort) await prepare(machine, { ...supervisor, cwd, name: 'supervisor' })

  const isolation = request.isolation ?? settings.runIsolation
  if (isolation === 'worktree') await assertHasCommit(checkout)
  const budget = request.budget ?? settings.runBudget ?? null
  if (budget) parseBudget(budget)

  const project = checksAt(checkout, realpathSync(cwd), settings.checks)
  return {
    goal: request.goal,
    project: worker.project.name,
    projectRoot: worker.project.root,
    cwd,
    checkout,
    base: (await currentBranch(checkout)) ?? undefined,
    warnings: worker.warnings,
    settings: {
      worker: { ...wanted, harness, mode: request.mode ?? settings.runMode },
      supervisor: { ...supervisor, mode: request.supervisorMode ?? settings.runSupervisorMode },
      permissions: worker.permissions,
      checks: [...new Set(request.checks ?? project.commands)].filter((check) => check.trim()),
      checksFrom: request.checks ? 'request' : settings.checks ? 'settings' : 'detected',
      checksIn: (!request.checks && project.directory) || undefined,
      checkMinutes: settings.checkMinutes,
      checkOutputCharacters: settings.checkOutputCharacters,
      maxTurns: request.maxTurns ?? settings.runMaxTurns,
      ...stepLimitsOf(settings),
      turnMinutes: request.turnMinutes ?? settings.runTurnMinutes,
      stallRepeats: settings.runStallRepeats,
      diffCharacters: settings.runDiffCharacters,
      budget,
      isolation,
      setupCommand: (settings.worktreeSetup ?? detectSetup(checkout)) || null,
      copyFiles: settings.worktreeCopy,
      lanes: request.lanes ?? settings.runLanes,
      laneCount: settings.runLaneCount,
      laneErrorTurns: settings.runLaneErrorTurns,
      lanePauseTurns: settings.runLanePauseTurns,
    },
  }
}
