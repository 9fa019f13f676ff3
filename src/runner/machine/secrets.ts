import { worktreeAround } from '../../workspace/git/private/places.ts'
import { ignoredFilesNamed } from '../../workspace/worktree/copies.ts'
import { learnEnvSecrets } from '../../workspace/worktree/env-secrets.ts'
import { setUpOf } from '../../workspace/worktree/setup.ts'
import type { Project } from './project.ts'

/** Call it before anything runs in `cwd`. It reads the person's own files, since an agent can write the copies. */
export async function learnProjectSecrets({ root }: Project, cwd: string): Promise<void> {
  const worktree = worktreeAround(cwd)
  // A project need not be a repository.
  const inPlace = () => ignoredFilesNamed(root, ['.env', '.env.*']).catch(() => [])
  learnEnvSecrets(root, worktree ? Object.keys(setUpOf(worktree.root).copied) : await inPlace())
}
