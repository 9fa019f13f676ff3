import { dirname, join } from 'node:path'
import { isCheckout } from '../../workspace/git/git.ts'
import { folderFor } from '../../workspace/git/private/places.ts'
import { realPath } from '../../workspace/paths.ts'
import { checkoutOf } from '../../workspace/worktree/checkout.ts'
import { discard, finish, register, takeFreePlace } from '../../workspace/worktree/making.ts'
import { claimPorts, releaseAbandonedPorts } from '../../workspace/worktree/ports.ts'
import { assertReady, ensureSetUp, tearDown } from './set-up.ts'
import type { Use } from './use.ts'

/**
 * Works in a checkout that has a commit's files, the set-up and nothing else. It throws if the set-up fails. Each call
 * has a new one, so nothing that a check leaves behind reaches the next.
 */
export async function withCleanCheckout<T>(use: Use, commit: string, work: (root: string) => Promise<T>): Promise<T> {
  const { root: project, worktrees } = use.machine.project(use.origin)
  const repository = await checkoutOf(project)
  const folder = join(realPath(dirname(worktrees)), 'ci', folderFor(repository))
  // An earlier version worked in the folder itself.
  if (isCheckout(folder)) await discard(repository, folder)
  const { root, release } = takeFreePlace(folder)
  const clear = async () => {
    await tearDown(use, root)
    await discard(repository, root)
    releaseAbandonedPorts(worktrees)
  }
  try {
    await clear()
    await register(repository, root, ['--detach', commit])
    await finish(repository, root)
    claimPorts(worktrees, root)
    assertReady(await ensureSetUp(use, root))
    return await work(root)
  } finally {
    // A tear-down that is cut short leaves the checkout for the next call to clear.
    await clear().finally(release)
  }
}
