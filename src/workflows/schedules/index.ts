import { isTemporary } from '../../client/client.ts'
import { within } from '../../lib/signals.ts'
import { storable } from '../../lib/text.ts'
import { explain, hasCode } from '../../protocol/core/errors.ts'
import { isEvent } from '../../protocol/features/schedules/wording.ts'
import type { Input, Output } from '../../protocol/operations.ts'
import type { RunnerFeature } from '../../runner/core/feature.ts'
import type { HubCall } from '../../runner/core/hub-call.ts'
import type { Machine } from '../../runner/machine/machine.ts'
import { projectCommands } from '../../runner/sandbox/project-commands.ts'
import { forgesOf } from '../forges/index.ts'

const COMMAND_MINUTES = 10
const OUTPUT_CHARACTERS = 4000

type Work = Output<'schedules.work'>[number]

/** A runner's part in schedules: it watches the forge for their events, and asks their commands whether there is work. */
export function scheduling(machine: Machine): RunnerFeature {
  const stopping = new AbortController()
  const { signal } = stopping
  const busy = new Map<string, Promise<void>>()
  const lookedAtMs = new Map<string, number>()

  function once(key: string, work: () => Promise<void>): void {
    if (busy.has(key) || signal.aborted) return
    const complain = (error: unknown) =>
      void (signal.aborted || machine.log.warn({ err: error }, 'a schedule has to wait'))
    busy.set(
      key,
      work()
        .catch(complain)
        .finally(() => busy.delete(key)),
    )
  }

  async function poll(hub: HubCall, { id, when, cwd = '/', since }: Work): Promise<void> {
    if (Date.now() - (lookedAtMs.get(id) ?? 0) < machine.settings.pollSeconds * 1000) return
    lookedAtMs.set(id, Date.now())
    const { lookFor } = await import('./events.ts')
    const news = await forgesOf(machine)
      .open(cwd)
      .then((forge) => lookFor(forge, when, since))
      .catch((error: unknown) =>
        isTemporary(error) || hasCode(error, 'timeout') ? { found: [] } : { found: [], error: explain(error) },
      )
    await hub('schedules.report', { id, ...news })
  }

  async function ask({ onlyIf, cwd = '/' }: Work): Promise<Omit<Input<'schedules.fire'>, 'firing'>> {
    if (!onlyIf) return { verdict: 'go', output: '' }
    const limits = { timeoutMinutes: COMMAND_MINUTES, outputCharacters: OUTPUT_CHARACTERS, signal }
    const run = projectCommands(machine, { origin: cwd, permissions: 'edits', keepsFiles: true, ...limits })
    const { exitCode, output, stoppedFrom } = await run(onlyIf, cwd).catch((error: unknown) => ({
      stoppedFrom: undefined,
      exitCode: null,
      output: explain(error),
    }))
    signal.throwIfAborted()
    // A command that the sandbox has stopped has not found that there is nothing to do.
    if (exitCode === 0 || (exitCode === 1 && !stoppedFrom))
      return { verdict: exitCode === 0 ? 'go' : 'idle', output: storable(output) }
    return { verdict: 'failed', output: storable(`Its command ended with ${exitCode ?? 'no exit code'}. ${output}`) }
  }

  return {
    job: {
      events: ['schedule.changed'],
      async run(hub) {
        for (const work of await hub('schedules.work', {})) {
          const { id, when, due: firing } = work
          if (isEvent(when)) once(`poll ${id}`, () => poll(hub, work))
          if (firing)
            once(`fire ${firing}`, async () => void (await hub('schedules.fire', { firing, ...(await ask(work)) })))
        }
      },
      async stop() {
        stopping.abort()
        await within(2000, Promise.all(busy.values()))
      },
    },
  }
}
