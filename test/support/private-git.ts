import { execFileSync } from 'node:child_process'
import { join } from 'node:path'
import { usePrivateGit } from '../../src/workspace/git/private/index.ts'
import { privateGitDirectory } from '../../src/workspace/git/private/places.ts'
import { ensureWorktree } from '../../src/workspace/worktree/worktrees.ts'
import { temporaryDirectory } from './files.ts'
import { repositoryAt } from './repository.ts'

export type Repository = ReturnType<typeof repositoryAt>

/** A repository, a worktree of Bullpen's on `bullpen/task`, and a shell in it that has none of this machine's settings. */
export async function worktreeRig(repo = repositoryAt(temporaryDirectory(), { 'a.txt': 'a\n', 'b.txt': 'b\n' })) {
  repo.git('config', 'user.name', 'Alice')
  repo.git('config', 'user.email', 'alice@example.com')
  const under = temporaryDirectory()
  const { root } = await ensureWorktree(repo.root, under, 'task')
  const env = { PATH: process.env.PATH, HOME: temporaryDirectory(), GIT_CONFIG_NOSYSTEM: '1', GIT_EDITOR: 'true' }
  const sh = (script: string) =>
    execFileSync('sh', ['-ec', script], { cwd: root, env, encoding: 'utf8', stdio: 'pipe' }).trim()
  const turn = async (script: string) => {
    const use = await usePrivateGit(root)
    try {
      return sh(script)
    } finally {
      await use.release()
    }
  }
  const refs = () =>
    repo
      .git('for-each-ref', '--format=%(refname) %(subject)')
      .split('\n')
      .filter((line) => !line.startsWith('refs/bullpen/base/'))
  return { repo, under, root, env, sh, turn, refs, inside: privateGitDirectory(root), common: join(repo.root, '.git') }
}
