import { join } from 'node:path'
import { commonOf } from '../../../workspace/git/private/places.ts'
import { entriesIn } from '../../../workspace/paths.ts'
import { textOf } from '../../../workspace/text-file.ts'
import { expireRefs } from '../../../workspace/worktree/expiry.ts'
import { expireInstalls } from '../../../workspace/worktree/kept-installs.ts'
import { presentPath } from '../../../workspace/worktree/moves.ts'
import type { HubCall } from '../../core/hub-call.ts'
import type { Machine } from '../../machine/machine.ts'
import { KEPT_INSTALLS } from '../../worktrees/set-up.ts'

/** Deletes the refs of finished work, and the kept installs, that have had their time. `hub` calls as the runner. */
export async function expire(machine: Machine, hub: HubCall, signal: AbortSignal, nowMs = Date.now()): Promise<void> {
  for (const caches of entriesIn(machine.sandboxDirectories.caches)) {
    await expireInstalls(join(caches, KEPT_INSTALLS), nowMs)
  }
  const runs = await hub('runs.hosted', {})
  const finished = new Set(runs.filter(({ isFinished }) => isFinished).map(({ id }) => id))
  const checkouts = new Set(runs.map(({ checkout }) => checkout))
  const under = join(machine.homeRoot, 'worktrees')
  const known = [...checkouts, ...entriesIn(under).map((folder) => textOf(join(folder, '.origin')))].filter(Boolean)
  // Checkouts of one repository share their refs.
  const repositories = new Map(known.map((path) => presentPath(under, path)).map((path) => [commonOf(path), path]))
  for (const [common, checkout] of repositories) {
    if (!common) continue
    await expireRefs(checkout, { under, isFinished: (id) => finished.has(id), nowMs, signal }).catch(
      (error: unknown) => {
        signal.throwIfAborted()
        machine.log.warn({ err: error, checkout }, 'refs not expired')
      },
    )
  }
}
