import { execFileSync } from 'node:child_process'
import { existsSync, readFileSync, rmSync, symlinkSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { expect, test } from 'vitest'
import { runCommitHooks } from '../../src/workspace/commit/hooks.ts'
import { runCommand } from '../../src/workspace/exec/commands.ts'
import { Processes } from '../../src/workspace/exec/processes.ts'
import { snapshot } from '../../src/workspace/worktree/trees.ts'
import { ensureWorktree } from '../../src/workspace/worktree/worktrees.ts'
import { CHECKOUT, temporaryDirectory, writeFiles } from '../support/files.ts'
import { SYSTEM_PATH } from '../support/offline.ts'
import { repositoryAt } from '../support/repository.ts'
import { openSandbox } from '../support/sandbox.ts'

const PACKAGES = join(CHECKOUT, 'test/packages/node_modules')
const HUSKY = {
  '.gitignore': 'node_modules\n',
  'package.json': JSON.stringify({ 'lint-staged': { '*.js': 'sh lint.sh' } }),
  'lint.sh': 'sed -i "s/;$//" "$@"; ! grep -H debugger "$@"\n',
  '.husky/pre-commit': 'lint-staged\n',
  'old.js': 'debugger;\n',
}
const STATE = 'git rev-parse HEAD; git branch --show-current; git stash list; git diff --cached --name-only'

async function setUp(files = {}) {
  const directory = join(temporaryDirectory(), "Ann's files")
  const home = writeFiles(join(directory, 'home'), { '.gitconfig': '[user]\nname = Ann\nemail = ann@example.com\n' })
  const repo = repositoryAt(join(directory, 'app'), { 'a.txt': 'a\n', ...files })
  const env = { HOME: home, PATH: `${dirname(process.execPath)}:${SYSTEM_PATH}` }
  const { root } = await ensureWorktree(repo.root, join(directory, 'worktrees'), 'bob')
  const processes = new Processes(temporaryDirectory(), 0.1)
  async function run(command: string, cwd = root, signal?: AbortSignal) {
    const sandbox = await openSandbox({ directory, repo: repo.root, env }, { cwd, isCheck: true })
    await sandbox.enter('write')
    const running = { processes, env, launcher: sandbox.launcher, timeoutMinutes: 2, outputCharacters: 4000, signal }
    return runCommand(command, cwd, running).finally(() => sandbox.leave())
  }
  const since = repo.git('rev-parse', 'HEAD')
  return {
    ...{ repo, root, home, run },
    read: (name: string) => readFileSync(join(root, name), 'utf8'),
    hooks: (more = {}) => runCommitHooks({ root, run, since, message: "Don't $(break)", ...more }),
    installHusky() {
      execFileSync(process.execPath, [join(PACKAGES, 'husky/bin.js')], { cwd: repo.root, env })
      symlinkSync(PACKAGES, join(root, 'node_modules'))
    },
  }
}

const never = () => expect.unreachable('No sandbox is needed')

test('without a hook, nothing is run', async () => {
  const { repo, hooks } = await setUp()
  repo.write({ '.git/hooks/pre-commit': 'not executable' })
  expect(await hooks({ run: never })).toEqual({ passed: true, message: "Don't $(break)" })
})

test('hooks run in order, in the sandbox, whatever the agent has set, and may rewrite the message', async () => {
  const { repo, home, run, hooks, read } = await setUp()
  repo.write({
    '.git/hooks/pre-commit': `#!/bin/sh
      (cd "$(mktemp -d)" && git init -q && touch x && git add x && git commit -qm "Another repository") || exit
      git diff --cached --name-status > seen; touch "$HOME/escaped" 2>/dev/null; true`,
    '.git/hooks/prepare-commit-msg':
      '#!/bin/sh\nprintf "\\n%s %s\\n\\n\\n" "$2" "$(git branch --show-current)" >> "$1"\n',
    '.git/hooks/commit-msg':
      '#!/bin/sh\ngrep -q bullpen/bob "$1" && grep -q Don "$1" || { echo Bad message; exit 3; }\n',
  })
  await run(
    'git config core.hooksPath /dev/null; rm "$(git rev-parse --git-dir)"/hooks/*; git rm a.txt; git commit -m One; echo b > b',
  )
  expect(await hooks()).toEqual({ passed: true, message: "Don't $(break)\n\nmessage bullpen/bob\n" })
  expect([read('seen'), existsSync(join(home, 'escaped'))]).toEqual(['D\ta.txt\nA\tb\n', false])
  expect(await hooks({ message: 'Other' })).toMatchObject({
    passed: false,
    result: { command: 'commit-msg hook', exitCode: 3, output: 'Bad message' },
  })
})

test('lint-staged sees all of the work and nothing else, and leaves HEAD and the stashes alone', async () => {
  const { root, run, hooks, read, installHusky } = await setUp(HUSKY)
  installHusky()
  const { hint } = await hooks({ run: never }).catch((error) => error)
  execFileSync('sh', ['-c', hint.match(/`(.*)`/)[1]], { cwd: root })

  const { output: before } = await run(`{ echo b > a.txt; git stash; echo 'debugger;' > done.js; git add done.js
    git commit --no-verify -m One; echo 'new;' > new.js; } >/dev/null; ${STATE}`)
  const tree = await snapshot(root)
  const { result } = await hooks()
  expect(result).toMatchObject({ command: 'pre-commit hook', output: expect.stringContaining('done.js:debugger') })
  expect([result.output.includes('old.js'), await snapshot(root)]).toEqual([false, tree])

  writeFiles(root, { 'done.js': 'done;\n' })
  expect(await hooks()).toMatchObject({ passed: true })
  expect(['done.js', 'new.js', 'old.js'].map(read)).toEqual(['done\n', 'new\n', 'debugger;\n'])
  expect([(await run(STATE)).output, before]).toEqual([before, expect.stringContaining('stash@{0}')])

  rmSync(join(root, '.husky/pre-commit'))
  await expect(hooks({ run: never })).rejects.toThrow('.husky/pre-commit was deleted')
})

test('husky that is configured and set up nowhere is an error', async () => {
  const { repo, hooks } = await setUp(HUSKY)
  repo.git('config', 'core.hooksPath', '.husky/_')
  await expect(hooks({ run: never })).rejects.toMatchObject({ hint: expect.stringContaining('`npx husky .husky`') })
})

test('a hook that is killed with the work stashed away loses none of it', async () => {
  const hook = '#!/bin/sh\ngit stash -q; touch began; sleep 600\n'
  const { repo, root, run, hooks } = await setUp({ '.githooks/pre-commit': hook, '.gitignore': 'began\n', gone: '' })
  repo.git('config', 'core.hooksPath', '.githooks')
  const { output: before } = await run(`echo b > a.txt; git commit -qnam One; rm gone; echo new > 'new *'; ${STATE}`)
  const tree = await snapshot(root)
  const stop = new AbortController()
  const running = hooks({ run: (command, cwd) => run(command, cwd, stop.signal) }).catch(() => 'stopped')
  await expect.poll(() => existsSync(join(root, 'began'))).toBe(true)
  expect(await snapshot(root)).toBe(repo.git('rev-parse', 'main^{tree}'))
  stop.abort()
  expect([await running, await snapshot(root), (await run(STATE)).output]).toEqual(['stopped', tree, before])
  expect(repo.git('for-each-ref', 'refs/bullpen/hooks')).toBe('')
})

test('a sandbox that cannot start is no failure of a hook', async () => {
  const { repo, hooks, run } = await setUp()
  repo.write({ '.git/hooks/pre-commit': '#!/bin/sh\n' })
  await expect(hooks({ run: () => run('echo no namespaces; exit 1') })).rejects.toThrow(
    'could not be started: no namespaces',
  )
})
