import { statSync } from 'node:fs'
import { readdir, rm, stat } from 'node:fs/promises'
import { join } from 'node:path'
import type { RunnerFeature } from '../../core/feature.ts'
import type { HubCall } from '../../core/hub-call.ts'
import type { Machine } from '../../machine/machine.ts'
import { removeFiles } from '../attachments/places.ts'

const DAY_MS = 86_400_000

/** Removes the files of sessions that are long over, at the start and then once a day. */
export function retention(machine: Machine): RunnerFeature {
  let dueAtMs = 0
  let pruning = Promise.resolve()
  return {
    job: {
      events: [],
      async run(hub) {
        if (Date.now() < dueAtMs) return
        dueAtMs = Date.now() + DAY_MS
        pruning = pruneSessions(machine, hub)
        await pruning
      },
      stop: () => pruning,
    },
  }
}

/** An agent that comes back is given its skills and its memory afresh. */
async function pruneSessions({ homeRoot, settings }: Machine, hub: HubCall): Promise<void> {
  await removeFiles(homeRoot, (_, path) => statSync(path).mtimeMs < Date.now() - settings.keepLogDays * DAY_MS)
  const directory = join(homeRoot, 'sessions')
  const old: string[] = []
  for (const name of await readdir(directory).catch(() => [])) {
    const stats = await stat(join(directory, name)).catch(() => undefined)
    if (name !== 'reloaded' && stats && stats.mtimeMs < Date.now() - settings.keepLogDays * DAY_MS) old.push(name)
  }
  if (old.length === 0) return
  const held = await hub('sessions.held', {})
  for (const name of old.filter((one) => !held.includes(one.split('.')[0] ?? '')))
    await rm(join(directory, name), { recursive: true, force: true })
}
