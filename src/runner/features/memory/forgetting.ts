import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import pLimit from 'p-limit'
import { writePrivateFile } from '../../../lib/private-file.ts'
import { drained } from '../../../lib/queues.ts'
import { erasePreferences } from '../../../memory/forget.ts'
import type { RunnerFeature } from '../../core/feature.ts'
import type { Machine } from '../../machine/machine.ts'

const LOOK_EVERY_MS = 60_000

/** Erases forgotten preferences from this machine's memories: when the hub asks, and later if it was away or crashed. */
export function forgetting({ memories, settings, homeRoot }: Machine): RunnerFeature {
  const file = join(homeRoot, 'run', 'erased-preferences')
  const done = () => (existsSync(file) ? readFileSync(file, 'utf8').split('\n') : [])
  const queue = pLimit(1)
  let dueAtMs = 0

  async function erase(ids: string[]): Promise<void> {
    await erasePreferences(memories, ids, settings.memoryFileCharacters)
    writePrivateFile(file, [...new Set([...done(), ...ids])].join('\n'))
  }

  return {
    calls: { erase: ({ preferenceIds }) => queue(() => erase(preferenceIds)) },
    job: {
      events: [],
      async run(hub) {
        if (Date.now() < dueAtMs) return
        dueAtMs = Date.now() + LOOK_EVERY_MS
        const erased = await hub('memory.erasures', {})
        await queue(async () => {
          const known = done()
          const missed = erased.filter((id) => !known.includes(id))
          if (missed.length > 0) await erase(missed)
        })
      },
      stop: () => drained(queue),
    },
  }
}
