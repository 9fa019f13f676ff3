import { createHash } from 'node:crypto'
import { existsSync, mkdirSync, realpathSync } from 'node:fs'
import { basename, join, relative } from 'node:path'
import { BullpenError } from '../protocol/errors.ts'
import { nameKey } from '../protocol/names.ts'
import { askGit, git } from './git.ts'

export interface Worktree {
  root: string
  /** The place in it that corresponds to the directory that it was made from. */
  cwd: string
  warnings: string[]
}

/** Finds or makes an agent's own checkout of the repository round `origin`. Nothing that is there is ever discarded. */
export async function ensureWorktree(origin: string, under: string, agent: string): Promise<Worktree> {
  const repository = await askGit(origin, 'rev-parse', '--show-toplevel')
  if (!repository)
    throw new BullpenError('invalid_input', `A worktree needs a git repository, and ${origin} is not in one.`)
  if (!(await askGit(repository, 'rev-parse', '--verify', '--quiet', 'HEAD'))) {
    throw new BullpenError(
      'invalid_input',
      `${repository} has no commit to make a worktree from.`,
      'Commit something first.',
    )
  }
  const digest = createHash('sha256').update(repository).digest('hex').slice(0, 8)
  const parent = join(under, `${basename(repository)}-${digest}`)
  mkdirSync(parent, { recursive: true })
  // A nick may hold characters that a branch may not.
  const name = nameKey(agent).replace(/[^\w-]/g, (character) => `%${character.charCodeAt(0).toString(16)}`)
  const root = join(realpathSync(parent), name)
  const warnings = existsSync(join(root, '.git')) ? [] : await add(repository, root, `bullpen/${name}`)
  const cwd = join(root, relative(repository, origin))
  mkdirSync(cwd, { recursive: true })
  return { root, cwd, warnings }
}

async function add(repository: string, root: string, branch: string): Promise<string[]> {
  // Git remembers a worktree whose directory was deleted, and would refuse its path and its branch.
  if (!existsSync(root)) await askGit(repository, 'worktree', 'remove', root)
  if (await askGit(repository, 'rev-parse', '--verify', '--quiet', `refs/heads/${branch}`)) {
    await git(repository, 'worktree', 'add', '--quiet', root, branch)
    return [`The branch ${branch} was already there, so the worktree goes on from it.`]
  }
  await git(repository, 'worktree', 'add', '--quiet', '-b', branch, root, 'HEAD')
  const isDirty = await askGit(repository, 'status', '--porcelain', '--untracked-files=no')
  return isDirty ? [`The worktree starts from HEAD, without the uncommitted changes in ${repository}.`] : []
}
