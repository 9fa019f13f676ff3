import { existsSync } from 'node:fs'
import { basename } from 'node:path'
import type { AgentSpec } from '../../protocol/core/agent.ts'
import { hasCode } from '../../protocol/core/errors.ts'
import { identityOf, placeOf, readRecord, recordOf, worktreeAround } from '../../workspace/git/private/places.ts'
import { presentPath } from '../../workspace/worktree/moves.ts'
import { ensureOwnWorktree, originFor, restoreWorktree, rootAround } from '../../workspace/worktree/worktrees.ts'
import type { Machine } from '../machine/machine.ts'

/** Before an agent starts: makes its worktree again if that is lost, and follows a repository that has moved. */
export async function restorePlace<Spec extends Pick<AgentSpec, 'cwd' | 'origin' | 'worktree'>>(
  machine: Machine,
  spec: Spec,
): Promise<{ spec: Spec; news: string[] }> {
  const { worktrees } = machine.project(spec.origin ?? spec.cwd)
  const root = rootAround(worktrees, spec.cwd)
  const origin = spec.origin && (root ? originFor(worktrees, spec.origin, root) : presentPath(worktrees, spec.origin))
  const present = { ...spec, cwd: root ? spec.cwd : presentPath(worktrees, spec.cwd), ...(origin && { origin }) }
  // A run's worktree that has been removed stays so.
  const isWanted = root && (spec.worktree || existsSync(recordOf(root)))
  if (!isWanted || (placeOf(root) && !existsSync(recordOf(root, 'unfinished')))) return { spec: present, news: [] }
  const from = origin ?? (readRecord(root, 'origin') || root)
  const { warnings } = await restoreWorktree(from, worktrees, root).catch((error: unknown) => {
    if (!spec.worktree || !existsSync(from) || !hasCode(error, 'not_found')) throw error
    return ensureOwnWorktree(from, worktrees, basename(root), { last: root })
  })
  return { spec: present, news: warnings }
}

/** Tells later whether a harness that starts in `cwd` now has lost its worktree, or its repository has moved. */
export function watchPlace(cwd: string): () => boolean {
  const place = worktreeAround(cwd)
  if (!place) return () => false
  const identity = identityOf(place.root)
  return () => identityOf(place.root) !== identity || placeOf(place.root)?.admin !== place.admin
}
