import { chmodSync, existsSync, readFileSync, utimesSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { advance } from '../../src/workspace/change/advance.ts'
import { git, gitWith } from '../../src/workspace/git/git.ts'
import { snapshot } from '../../src/workspace/worktree/trees.ts'
import { temporaryDirectory, writeFiles } from '../support/files.ts'
import { repositoryAt } from '../support/repository.ts'

function setUp() {
  const repo = repositoryAt(temporaryDirectory(), { 'a.txt': 'a\n', '.gitattributes': '*.txt diff=planted\n' })
  const directory = temporaryDirectory()
  const [planted, log] = [join(directory, 'planted'), join(directory, 'log')]
  writeFiles(directory, { planted: `#!/bin/sh\necho "$0 $*" >>${log}\nexit 1\n` })
  chmodSync(planted, 0o755)
  return { repo, planted, ran: () => (existsSync(log) ? readFileSync(log, 'utf8') : '') }
}

test('no hook, fsmonitor, external diff or textconv of the repository runs', async () => {
  const { repo, planted, ran } = setUp()
  for (const hook of ['post-checkout', 'reference-transaction', 'post-index-change', 'pre-commit']) {
    writeFiles(repo.root, { [`.git/hooks/${hook}`]: `#!/bin/sh\n${planted}\n` })
    chmodSync(join(repo.root, '.git/hooks', hook), 0o755)
  }
  for (const key of ['core.fsmonitor', 'diff.external', 'diff.planted.textconv']) repo.git('config', key, planted)
  writeFiles(repo.root, { 'a.txt': 'b\n' })

  expect(await git(repo.root, '--literal-pathspecs', 'diff')).toContain('+b')
  const config = ['user.name=Alice', 'user.email=alice@example.com']
  await gitWith(repo.root, ['commit', '--all', '--message', 'Change'], { config })
  expect(await git(repo.root, 'show')).toContain('+b')
  await git(repo.root, 'worktree', 'add', '--detach', join(temporaryDirectory(), 'other'))
  expect(ran()).toBe('')
})

test("a nested repository's own filter and fsmonitor never run, though its commit is recorded", async () => {
  const { repo, planted, ran } = setUp()
  const nested = repositoryAt(join(repo.root, 'sub'), { file: 'x\n', '.gitattributes': '* filter=planted\n' })
  writeFiles(repo.root, { '.gitmodules': '[submodule "sub"]\npath = sub\nurl = ./sub\nignore = none\n' })
  await git(repo.root, 'add', '--all')
  repo.git('commit', '--quiet', '-m', 'Nest')
  const side = repo.git('commit-tree', '-p', 'HEAD', '-m', 'Side', 'HEAD^{tree}')
  const commit = nested.git('rev-parse', 'HEAD')
  for (const key of ['core.fsmonitor', 'filter.planted.clean']) nested.git('config', key, planted)
  utimesSync(join(nested.root, 'file'), 1, 1)

  expect(repo.git('rev-parse', `${await snapshot(repo.root)}:sub`)).toBe(commit)
  for (const args of [['status'], ['diff-files'], ['diff', 'HEAD']]) await git(repo.root, ...args)
  expect(await advance(repo.root, 'main', repo.git('rev-parse', 'main'), side)).toBe(true)
  expect(ran()).toBe('')

  // What git does when it is left to itself.
  repo.git('add', '--all')
  expect(ran()).not.toBe('')
})

test('a git that hangs is stopped, and says so', async () => {
  const { repo } = setUp()
  const hanging = gitWith(repo.root, ['hang'], { config: ['alias.hang=!sleep 600'], timeoutSeconds: 0.1 })
  await expect(hanging).rejects.toThrow(/`git hang` failed .* took too long/)
})

test('a fetch that meets a worktree as it is being added is run again', async () => {
  const [upstream, repo] = ['a', 'b'].map((text) => repositoryAt(temporaryDirectory(), { text }))
  repo.git('worktree', 'add', '--quiet', '--detach', join(temporaryDirectory(), 'new'))
  const head = join(repo.root, '.git/worktrees/new/HEAD')
  // Git writes this first. The second fetch finds the worktree finished.
  writeFiles(repo.root, { '.git/worktrees/new/HEAD': `${'0'.repeat(40)}\n` })
  const finishing = `mkdir ${head}.tried 2>/dev/null || echo ${repo.git('rev-parse', 'HEAD')} > ${head}; git upload-pack`
  await git(repo.root, 'fetch', `--upload-pack=${finishing}`, upstream.root, 'main:refs/theirs')
  expect(repo.git('rev-parse', 'refs/theirs')).toBe(upstream.git('rev-parse', 'HEAD'))
})
