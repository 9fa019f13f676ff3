import { existsSync } from 'node:fs'
import { BullpenError } from '../../protocol/core/errors.ts'
import { askGit, commitAt, fieldsOf } from '../git/git.ts'

/** The top of the checkout round a directory. If there is none, the error says where to go instead. */
export async function checkoutOf(cwd: string): Promise<string> {
  if (!existsSync(cwd)) {
    const hint = 'If its repository was moved, run `bullpen doctor --fix` in the new place, and try again.'
    throw new BullpenError('not_found', `There is no directory ${cwd}.`, hint)
  }
  const top = await askGit(cwd, 'rev-parse', '--show-toplevel')
  if (top) return top
  const listed = await askGit(cwd, 'worktree', 'list', '--porcelain', '-z')
  if (listed === null) {
    throw new BullpenError('invalid_input', `${cwd} is not in a git repository.`, 'Run `git init` there, and commit.')
  }
  const checkouts = listed.split('\0\0').flatMap((entry) => {
    const [first = '', ...rest] = fieldsOf(entry)
    const path = first.slice('worktree '.length)
    return path && !rest.includes('bare') && existsSync(path) ? path : []
  })
  const hint =
    checkouts.length > 0
      ? `Go to one of its worktrees, or name it with --cwd: ${checkouts.join(', ')}`
      : 'Make one with `git worktree add`, and go there.'
  throw new BullpenError('invalid_input', `${cwd} is in a git repository, but in no checkout of it.`, hint)
}

export async function assertHasCommit(repository: string): Promise<void> {
  if (await commitAt(repository, 'HEAD')) return
  const message = `${repository} has no commit to make a worktree from.`
  throw new BullpenError('invalid_input', message, 'Commit something first.')
}
