import { constants, copyFileSync, existsSync, mkdirSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { BullpenError } from '../../protocol/core/errors.ts'
import { verdictOf } from '../../protocol/features/runs/check-wording.ts'
import type { RunCommand } from '../exec/commands.ts'
import { fieldsOf, git, gitWith } from '../git/git.ts'

/** Each installs exactly what its lock file says, and so leaves the tree as it is. */
const SETUP_BY_FILE = [
  ['pnpm-lock.yaml', 'pnpm install --frozen-lockfile'],
  ['yarn.lock', 'yarn install --frozen-lockfile'],
  ['bun.lock', 'bun install --frozen-lockfile'],
  ['package-lock.json', 'npm ci'],
  ['uv.lock', 'uv sync --frozen'],
  ['poetry.lock', 'poetry install'],
] as const

/** The command that makes a fresh checkout ready to work in, going by the files at its root. */
export function detectSetup(root: string): string | null {
  return SETUP_BY_FILE.find(([file]) => existsSync(join(root, file)))?.[1] ?? null
}

export interface WorktreeSetup {
  run: RunCommand
  /** The checkout that has the ignored files. */
  from: string
  /** Globs from the top of the checkout. */
  copyFiles: string[]
  setupCommand: string | null
}

/** Gives a new worktree what git does not. It does so once: a repeat does something only if the last one was cut short. */
export async function setUpWorktree(
  root: string,
  { from, copyFiles, setupCommand, run }: WorktreeSetup,
): Promise<void> {
  const mark = join(await git(root, 'rev-parse', '--absolute-git-dir'), 'bullpen-furnished')
  if (existsSync(mark)) return
  for (const path of await ignoredFiles(from, root, copyFiles)) {
    if (existsSync(join(root, path))) continue
    mkdirSync(dirname(join(root, path)), { recursive: true })
    copyFileSync(join(from, path), join(root, path), constants.COPYFILE_FICLONE)
  }
  const result = setupCommand ? await run(setupCommand, root) : undefined
  if (result && result.exitCode !== 0) {
    const message = `The set-up command \`${setupCommand}\` ${verdictOf(result)} in ${root}:\n${result.output.slice(-1000)}\n`
    throw new BullpenError('conflict', message, 'The setting `worktree_setup` gives another.')
  }
  mkdirSync(mark, { recursive: true })
}

/** Only those that the worktree ignores too: any other would be committed with the work, secrets and all. */
async function ignoredFiles(from: string, root: string, globs: string[]): Promise<string[]> {
  if (globs.length === 0) return []
  const patterns = globs.map((glob) => `:(glob)${glob}`)
  const listed = await git(from, 'ls-files', '-z', '--others', '--ignored', '--exclude-standard', '--', ...patterns)
  if (listed === '') return []
  const { stdout } = await gitWith(root, ['check-ignore', '-z', '--stdin'], { input: listed, allow: [1] })
  return fieldsOf(stdout).filter((path) => !path.endsWith('/'))
}
