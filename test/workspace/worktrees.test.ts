import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { runCommand } from '../../src/workspace/exec/commands.ts'
import { Processes } from '../../src/workspace/exec/processes.ts'
import { listWorktrees, removeWorktree } from '../../src/workspace/worktree/removal.ts'
import { detectSetup, failuresOf, setUpWorktree } from '../../src/workspace/worktree/setup.ts'
import { ensureWorktree } from '../../src/workspace/worktree/worktrees.ts'
import { temporaryDirectory, writeFiles } from '../support/files.ts'
import { refused } from '../support/refusal.ts'
import { repositoryAt } from '../support/repository.ts'

async function setUp() {
  const repo = repositoryAt(temporaryDirectory(), { 'a.txt': 'a\n', '.gitignore': '.env\nready\n' })
  const under = temporaryDirectory()
  const ensure = () => ensureWorktree(repo.root, under, 'task')
  const { root } = await ensure()
  return { repo, under, root, ensure, git: (...args: string[]) => repo.git('-C', root, ...args) }
}

test('edits, untracked files, staged changes and a detached commit are all in a ref before a worktree goes', async () => {
  const { repo, root, git, ensure, under } = await setUp()
  writeFiles(root, { 'on-branch.txt': 'on the branch' })
  git('add', '.')
  git('commit', '--quiet', '-m', 'On the branch')
  git('switch', '--quiet', '--detach', 'main')
  git('commit', '--quiet', '--allow-empty', '-m', 'Detached')
  writeFiles(root, { 'a.txt': 'staged' })
  git('add', '.')
  writeFiles(root, { 'a.txt': 'edited', 'new.txt': 'untracked' })

  const ref = await removeWorktree(repo.root, root)
  repo.git('gc', '--quiet', '--prune=now')
  const saved = [`${ref}:a.txt`, `${ref}:new.txt`, `${ref}^2:a.txt`, 'bullpen/task:on-branch.txt']
  expect(saved.map((name) => repo.git('show', name))).toEqual(['edited', 'untracked', 'staged', 'on the branch'])
  expect(listWorktrees(under)).toEqual([])
  expect(await removeWorktree(repo.root, root)).toBe(ref)

  expect((await ensure()).root).toBe(root)
  await removeWorktree(repo.root, root)
  expect(repo.git('log', '--format=%s', ref)).toMatch(/(?=.*Detached)(?=.*On the branch)/s)
})

test('a worktree with nothing of its own goes without a trace, and one with a repository in it stays', async () => {
  const { repo, root, ensure } = await setUp()
  expect(await removeWorktree(repo.root, root)).toBeNull()
  expect(repo.git('for-each-ref', '--format=%(refname)')).toBe('refs/heads/main')

  await ensure()
  repositoryAt(join(root, 'vendor', 'lib'), { 'work.txt': 'work' })
  await refused(removeWorktree(repo.root, root), 'conflict', 'vendor/lib')
  expect(existsSync(join(root, 'vendor/lib/work.txt'))).toBe(true)
})

test('a checkout that was cut short is made again', async () => {
  const { root, git, ensure } = await setUp()
  const own = git('rev-parse', '--absolute-git-dir')
  writeFileSync(join(own, 'locked'), 'initializing')
  rmSync(join(own, 'index'))
  rmSync(join(root, 'a.txt'))
  await ensure()
  expect([git('status', '--porcelain'), existsSync(join(root, 'a.txt'))]).toEqual(['', true])
})

test('a worktree gets the ignored files and its set-up once, and no file that it would commit', async () => {
  const { repo, root } = await setUp()
  repo.write({ '.env': 'KEY=1', '.env.local': 'SECRET=1', '.gitignore': '.env*\n', 'package-lock.json': '{}' })
  expect([detectSetup(repo.root), detectSetup(root)]).toEqual(['npm ci', null])
  const running = {
    processes: new Processes(temporaryDirectory(), 1),
    env: { PATH: '/usr/bin:/bin' },
    timeoutMinutes: 1,
    outputCharacters: 400,
  }
  const run = (command: string, cwd: string) => runCommand(command, cwd, running)
  const kept = { directory: temporaryDirectory(), env: {}, context: null, others: [] }
  const rest = { run, kept, within: '', copyFiles: ['.env', '.env.*'], signal: new AbortController().signal }
  const setUpBy = async (setupCommand: string) => failuresOf(await setUpWorktree(root, { ...rest, setupCommand }))

  expect(await setUpBy('echo no network; exit 7')).toEqual([expect.stringContaining('no network')])
  expect(await setUpBy('cat .env >> ready')).toEqual([])
  await setUpBy('cat .env >> ready')
  expect(readFileSync(join(root, 'ready'), 'utf8')).toBe('KEY=1')
  expect(readdirSync(root)).not.toContain('.env.local')
})
