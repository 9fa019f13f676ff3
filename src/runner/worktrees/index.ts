import { inOrder } from '../../lib/queues.ts'
import { commonOf, placeOf } from '../../workspace/git/private/places.ts'
import { checkoutOf } from '../../workspace/worktree/checkout.ts'
import { holdsFiles } from '../../workspace/worktree/making.ts'
import { followMove } from '../../workspace/worktree/moves.ts'
import { assertRemovable, removeWorktree } from '../../workspace/worktree/removal.ts'
import { failuresOf } from '../../workspace/worktree/setup.ts'
import {
  ensureWorktree,
  originFor,
  restoreWorktree,
  type Start,
  type Worktree,
} from '../../workspace/worktree/worktrees.ts'
import { assertReady, ensureSetUp, tearDown } from './set-up.ts'
import { projectOf, type Use } from './use.ts'

export { withCleanCheckout } from './clean-checkout.ts'
export { ensureSetUp, setupDigest } from './set-up.ts'
export { commandsFor, projectOf, type Use, whereIs } from './use.ts'

/** Finds, makes or repairs a named worktree, and sets it up. Safe to repeat. It throws if the first set-up fails. */
export async function openWorktree(use: Use, name: string, start: Start = {}): Promise<Worktree> {
  const worktree = await ensureWorktree(use.origin, use.machine.project(use.origin).worktrees, name, start)
  const setUp = await ensureSetUp(use, worktree.root)
  assertReady(setUp)
  return { ...worktree, warnings: [...worktree.warnings, ...failuresOf(setUp).map((failure) => failure.trim())] }
}

/**
 * Repairs the worktree at `root`, or makes it again from its branch or its saved ref. It installs nothing: call
 * `ensureSetUp` before running a check. `base` is for one whose branch is gone.
 */
export function reviveWorktree({ machine, origin }: Pick<Use, 'machine' | 'origin'>, root: string, base?: string) {
  return restoreWorktree(origin, machine.project(origin).worktrees, root, base)
}

/** Tears a worktree down and removes it. Gives the ref that holds whatever only it had. Safe to repeat. */
export function closeWorktree(use: Use, root: string): Promise<string | null> {
  const { machine, origin, signal } = use
  const close = async () => {
    const from = originFor(machine.project(origin).worktrees, origin, root)
    const repository = await checkoutOf(from)
    followMove(machine.project(from).worktrees, repository)
    // Work can be saved only from a sound checkout.
    if (holdsFiles(root) && !placeOf(root)) await reviveWorktree({ machine, origin: from }, root)
    if (
      projectOf({ ...use, origin: from }).settings.worktreeTeardown &&
      placeOf(root)?.common === commonOf(repository)
    ) {
      await assertRemovable(repository, root)
      await tearDown({ ...use, origin: from }, root)
    }
    return removeWorktree(repository === root ? machine.project(from).root : repository, root)
  }
  return inOrder(`set up ${root}`, close, signal)
}
