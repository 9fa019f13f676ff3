import { join } from 'node:path'
import { LIMITS } from '../../../protocol/core/limits.ts'
import type { Run } from '../../../protocol/features/runs/run.ts'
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
  const finished = new Set<string>()
  const checkouts = new Set<string>()
  for (let page: Run[] | undefined; !page || page.length === LIMITS.listItems; ) {
    page = await hub('runs.list', { before: page?.at(-1)?.id, limit: LIMITS.listItems })
    for (const { id, status, checkout } of page) {
      checkouts.add(checkout)
      if (status === 'completed' || status === 'cancelled') finished.add(id)
      // What an interrupted run had made. Only a completed one has surely delivered it.
      if (status === 'completed') finished.add(`${id}-work`)
    }
  }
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
