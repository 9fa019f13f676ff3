import { isDeepStrictEqual } from 'node:util'
import { dispatcherSetup } from '../../forges/index.ts'
import type { HubCall } from '../../runner/core/hub-call.ts'
import type { Workflows } from '../../runner/features/workflows/index.ts'
import type { Machine } from '../../runner/machine/machine.ts'
import type { Polls } from './polls.ts'
import type { Work } from './source.ts'

const LONGEST_TIMER_MS = 3_600_000

/** Adds the dispatchers of a runner's projects to its workflows. Until there is a watch, no forge is even loaded. */
export function withDispatchers(machine: Machine, workflows: Workflows): Workflows {
  let polls: Promise<Polls> | undefined
  let timer: NodeJS.Timeout | undefined
  let stopped = false

  async function dispatch(hub: HubCall): Promise<void> {
    const work = await hub('dispatchers.work', {})
    for (const dispatcher of work) await passOnSettings(machine, hub, dispatcher)
    if (stopped || work.every(({ watches }) => watches.length === 0)) return
    polls ??= load(machine)
    const loaded = await polls
    const warn = (error: unknown) => stopped || machine.log.warn({ err: error }, 'the dispatcher could not report')
    const again = () => void (stopped || dispatch(hub).catch(warn))
    for (const polling of loaded.start(hub, work)) polling.then(again, warn)
    clearTimeout(timer)
    if (!stopped) timer = setTimeout(again, Math.min(Math.max(loaded.waitMs(work), 1), LONGEST_TIMER_MS))
  }

  return {
    answer: (call) => workflows.answer(call),
    async look(hub, hostId) {
      await Promise.all([workflows.look(hub, hostId), dispatch(hub)])
    },
    async stop() {
      stopped = true
      clearTimeout(timer)
      await Promise.all([workflows.stop(), polls?.then((loaded) => loaded.stop())])
    },
  }
}

async function load(machine: Machine): Promise<Polls> {
  const [{ Polls }, { forgesOf }] = await Promise.all([import('./polls.ts'), import('../forges/index.ts')])
  return new Polls(machine, forgesOf(machine))
}

/** The hub decides who may command a dispatcher, but only its runner can read the project's files. */
async function passOnSettings(machine: Machine, hub: HubCall, { project, root, setup: known }: Work): Promise<void> {
  try {
    const setup = dispatcherSetup(machine.project(root).settings)
    if (!isDeepStrictEqual(setup, known)) await hub('dispatchers.configure', { project, setup })
  } catch {
    // Settings that cannot be read leave things as they were. The project's polls fail on them, and say why.
  }
}
