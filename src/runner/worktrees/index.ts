import { mkdirSync, rmSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { sha256 } from '../../lib/sha256.ts'
import type { Permissions } from '../../protocol/core/fields.ts'
import type { RunCommand } from '../../workspace/exec/commands.ts'
import { askGit, git } from '../../workspace/git/git.ts'
import { discardPrivateGit } from '../../workspace/git/private/index.ts'
import { claimWorktree, folderFor } from '../../workspace/git/private/places.ts'
import { removeWorktree } from '../../workspace/worktree/removal.ts'
import { detectSetup, setUpWorktree } from '../../workspace/worktree/setup.ts'
import { ensureWorktree, type Start, type Worktree } from '../../workspace/worktree/worktrees.ts'
import type { Machine } from '../machine/machine.ts'
import { projectCommands } from '../sandbox/project-commands.ts'

/** Who wants a worktree, and on what terms its commands run. */
export interface Use {
  machine: Machine
  /** The directory of the person's checkout that the work was started in. */
  origin: string
  permissions: Permissions
  signal: AbortSignal
  /** The run or milestone, which is to stop and tell a person if the sandbox fails a command. */
  workflow?: string | undefined
}

/** Runs the project's commands, with the limits of its checks. */
export function commandsFor({ machine, ...use }: Use): RunCommand {
  const { checkMinutes, checkOutputCharacters } = machine.project(use.origin).settings
  return projectCommands(machine, { ...use, timeoutMinutes: checkMinutes, outputCharacters: checkOutputCharacters })
}

/** Finds, makes or repairs a named worktree, and sets it up. Safe to repeat. It throws if the set-up fails. */
export async function openWorktree(use: Use, name: string, start: Start = {}): Promise<Worktree> {
  const worktree = await ensureWorktree(use.origin, use.machine.project(use.origin).worktrees, name, start)
  await setUp(use, worktree.root)
  return worktree
}

/** Tears a worktree down and removes it. Gives the ref that holds whatever only it had. Safe to repeat. */
export async function closeWorktree(use: Use, root: string): Promise<string | null> {
  return removeWorktree(await git(use.origin, 'rev-parse', '--show-toplevel'), root)
}

/** Works in a checkout that has a commit's files, the set-up and nothing else. It throws if the set-up fails. */
export async function withCleanCheckout<T>(use: Use, commit: string, work: (root: string) => Promise<T>): Promise<T> {
  const repository = await git(use.origin, 'rev-parse', '--show-toplevel')
  const root = join(dirname(use.machine.project(use.origin).worktrees), 'ci', folderFor(repository))
  const discard = async () => {
    mkdirSync(dirname(root), { recursive: true })
    rmSync(root, { recursive: true, force: true, maxRetries: 3 })
    discardPrivateGit(root)
    await askGit(repository, 'worktree', 'remove', '--force', '--force', root)
  }
  try {
    await discard()
    await git(repository, 'worktree', 'add', '--quiet', '--detach', root, commit)
    claimWorktree(root)
    await setUp(use, root)
    return await work(root)
  } finally {
    await discard()
  }
}

/** Changes when a new checkout of the same tree would be set up otherwise. */
export async function setupDigest({ machine, origin }: Use): Promise<string> {
  const { worktreeSetup, worktreeCopy, env } = machine.project(origin).settings
  return sha256(JSON.stringify([worktreeSetup, worktreeCopy, env]))
}

async function setUp(use: Use, root: string): Promise<void> {
  const { worktreeSetup, worktreeCopy } = use.machine.project(use.origin).settings
  await setUpWorktree(root, {
    run: commandsFor(use),
    from: await git(use.origin, 'rev-parse', '--show-toplevel'),
    copyFiles: worktreeCopy,
    setupCommand: (worktreeSetup ?? detectSetup(root)) || null,
  })
}
