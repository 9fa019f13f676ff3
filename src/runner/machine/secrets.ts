import { worktreeAround } from '../../workspace/git/private/places.ts'
import { learnEnvSecrets } from '../../workspace/worktree/env-secrets.ts'
import { setUpOf } from '../../workspace/worktree/setup.ts'
import type { Project } from './project.ts'

/** Call it before anything runs in `cwd`. It reads the person's own files, since an agent can write the copies. */
export function learnProjectSecrets({ root }: Project, cwd: string): void {
  const worktree = worktreeAround(cwd)
  learnEnvSecrets(root, worktree ? Object.keys(setUpOf(worktree.root).copied) : [])
}
