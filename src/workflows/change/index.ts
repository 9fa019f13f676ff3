import pLimit from 'p-limit'
import type { RunnerFeature } from '../../runner/core/feature.ts'
import type { HubCall } from '../../runner/core/hub-call.ts'
import type { Machine } from '../../runner/machine/machine.ts'
import type { ChangeDriver } from './driver.ts'
import { stopServing } from './servers.ts'

const calls = () => import('./calls.ts')

/** Answers for a runner's changes, and drives them. Until one is due, none of that code is loaded. */
export function changeDriving(machine: Machine): RunnerFeature {
  const stopping = new AbortController()
  const { signal } = stopping
  // One look at a time, or an older answer could undo what a newer one began.
  const oneAtATime = pLimit(1)
  let driver: ChangeDriver | undefined

  async function run(hub: HubCall, hostId: string): Promise<void> {
    if (oneAtATime.pendingCount > 0) return
    const due = () => hub('changes.due', { hostId })
    const again = () => void (signal.aborted || run(hub, hostId).catch(() => undefined))
    await oneAtATime(async () => {
      const changes = await due()
      if (changes.length > 0) driver ??= new (await import('./driver.ts')).ChangeDriver(machine, signal)
      driver?.follow({ hub, due, again }, changes)
    })
  }

  return {
    calls: {
      look: async ({ changes }) => (await calls()).look(machine, changes, signal),
      diff: async (call) => (await calls()).diff(machine, call, signal),
      patches: async (call) => (await calls()).patches(machine, call),
      content: async (call) => (await calls()).content(machine, call),
      examine: async ({ change }) => (await calls()).examineChange(machine, change, signal),
      pin: async (call) => (await calls()).pinAll(machine, call, signal),
      trace: async (call) => (await calls()).traceAll(machine, call, signal),
      serve: async (call) => (await import('./serve.ts')).serve(machine, call, signal),
    },
    job: {
      events: ['change.due'],
      run,
      async stop() {
        stopping.abort()
        await Promise.all([driver?.settled(), stopServing(machine)])
      },
    },
  }
}
