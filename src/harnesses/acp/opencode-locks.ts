import { rmSync } from 'node:fs'
import { hostname } from 'node:os'
import { join } from 'node:path'
import { z } from 'zod'
import { tryJson } from '../../lib/json.ts'
import { isRunning } from '../../lib/pid.ts'
import { entriesIn, homeOf } from '../../workspace/paths.ts'
import { textOf } from '../../workspace/text-file.ts'

const Holder = z.object({ pid: z.number(), hostname: z.string() })

/**
 * Every OpenCode command begins an install in the background, and a short one exits with that still locked.
 * A session with custom tools would then wait a minute for the lock to expire.
 */
export function removeAbandonedLocks(env: Record<string, string>): void {
  const state = env.XDG_STATE_HOME || join(homeOf(env), '.local/state')
  for (const lock of entriesIn(join(state, 'opencode/locks'))) {
    const holder = Holder.safeParse(tryJson(textOf(join(lock, 'meta.json')))).data
    if (holder?.hostname === hostname() && !isRunning(holder.pid)) rmSync(lock, { recursive: true, force: true })
  }
}
