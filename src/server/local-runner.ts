import { type Env, guardedPaths, type Home } from '../config/home.ts'
import { projectReader } from '../config/last-good.ts'
import { BullpenError } from '../protocol/core/errors.ts'
import type { RunnerFeature } from '../runner/core/feature.ts'
import { Runner } from '../runner/core/runner.ts'
import { forgetting } from '../runner/features/memory/forgetting.ts'
import { retention } from '../runner/features/retention/index.ts'
import { workflows } from '../runner/features/workflows/index.ts'
import { expiry } from '../runner/features/worktrees/expiry.ts'
import { FEATURES } from '../runner/features.ts'
import { Grants } from '../runner/machine/grants.ts'
import type { Machine } from '../runner/machine/machine.ts'
import { promptsFrom } from '../runner/machine/prompts.ts'
import { driverConfinement } from '../runner/sandbox/git-drivers.ts'
import { tryLock } from '../store/lock.ts'
import { changeDriving } from '../workflows/change/index.ts'
import { withDispatchers } from '../workflows/dispatcher/index.ts'
import { Drivers } from '../workflows/engine/drivers.ts'
import { KINDS } from '../workflows/kinds.ts'
import { scheduling } from '../workflows/schedules/index.ts'
import { Processes } from '../workspace/exec/processes.ts'
import { confineGitCommandsWith } from '../workspace/git/drivers.ts'
import { librariesAt } from './libraries.ts'

/** Starts this home's runner. There is one at most: a second would end the first one's processes as leftovers. */
export async function startLocalRunner(
  { home, env }: { home: Home; env: Env },
  link: Pick<Machine, 'settings' | 'log' | 'hubUrl' | 'connect'>,
  { token, name }: { token: string; name?: string | undefined },
  featuresFor: (machine: Machine) => RunnerFeature[] = allFeatures,
) {
  const unlock = tryLock(home.runnerLock)
  if (!unlock) {
    const hint = 'Stop it first, or start the hub with --no-runner.'
    throw new BullpenError('conflict', `A runner is already running in ${home.root}.`, hint)
  }

  const machine: Machine = {
    ...link,
    env,
    processes: new Processes(home.processes, link.settings.stopGraceSeconds),
    scheduled: home.scheduled,
    prompts: promptsFrom(home.prompts),
    project: projectReader(home, env, link.log),
    grants: new Grants(link.connect(token), link.hubUrl),
    ...guardedPaths(home),
    ...librariesAt(home),
  }
  confineGitCommandsWith(driverConfinement({ ...machine, grants: async () => machine.grants }))
  const runner = new Runner(machine, token, featuresFor(machine))
  const stop = () => runner.stop().finally(unlock)
  try {
    return { name: await runner.start(name), stop, lockedOut: runner.lockedOut }
  } catch (error) {
    await stop()
    throw error
  }
}

function allFeatures(machine: Machine): RunnerFeature[] {
  const driving = [
    workflows(withDispatchers(machine, new Drivers(machine, KINDS))),
    changeDriving(machine),
    scheduling(machine),
  ]
  return [...FEATURES, expiry(machine), retention(machine), forgetting(machine), ...driving]
}
