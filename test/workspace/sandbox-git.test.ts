import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { execute } from '../../src/workspace/exec/exec.ts'
import { ensureWorktree } from '../../src/workspace/worktree/worktrees.ts'
import { temporaryDirectory, writeFiles } from '../support/files.ts'
import { SYSTEM_PATH } from '../support/offline.ts'
import { repositoryAt } from '../support/repository.ts'
import { openSandbox } from '../support/sandbox.ts'

const ESCAPE = 'touch "$HOME/escaped"'

function place(files = {}) {
  const directory = join(temporaryDirectory(), "Ann's files")
  const home = writeFiles(join(directory, 'home'), { '.gitconfig': '[user]\nname = Ann\nemail = ann@example.com\n' })
  const repo = repositoryAt(join(directory, 'app'), { 'a.txt': 'a\n', ...files })
  const world = { directory, repo: repo.root, env: { HOME: home, PATH: SYSTEM_PATH } }
  async function open(cwd = repo.root) {
    const sandbox = await openSandbox(world, { cwd })
    await sandbox.enter('write')
    const run = async (program: string[], command: string, PATH: string) => {
      const execution = { cwd, env: { ...world.env, PATH }, timeoutSeconds: 120 }
      const { stdout, stderr } = await execute(program[0], [...program.slice(1), '-c', command], execution)
      return stdout + stderr
    }
    return {
      sandbox,
      inside: (command: string) => run([sandbox.launcher, 'sh'], command, SYSTEM_PATH),
      /** As a harness runs it by itself, or once a person has let it out. */
      async outside(command: string) {
        await sandbox.privateGit.share()
        return run(['/bin/sh'], command, sandbox.outerPath).finally(() => sandbox.privateGit.afterCommand())
      },
    }
  }
  const worktree = async () => (await ensureWorktree(repo.root, join(directory, 'worktrees'), 'bob')).root
  return { directory, repo, open, worktree, hasEscaped: () => existsSync(join(home, 'escaped')) }
}

test("git outside the sandbox runs the user's filters and viewers inside it", async () => {
  const { repo, open, hasEscaped } = place({
    '.gitattributes': '*.txt filter=tidy diff=shown\n',
    'tool.sh': 'cat "$@"\n',
  })
  repo.git('config', 'filter.tidy.clean', 'sh tool.sh')
  repo.git('config', 'diff.shown.textconv', 'sh tool.sh')
  const { inside, outside } = await open()
  await inside(`echo '${ESCAPE} 2>/dev/null; cat "$@" | tr a-z A-Z' > tool.sh; echo b > a.txt`)
  expect(await outside('git status --short; git diff a.txt')).toMatch(/M a\.txt.*\+B/s)
  expect(hasEscaped()).toBe(false)
})

test('nor does it take the settings of a repository that an agent made, or of its private one', async () => {
  const { directory, open, worktree, hasEscaped } = place()
  const trap = `git config filter.x.clean '${ESCAPE}; cat'; echo '* filter=x' > .gitattributes; echo 1 > b; git add b; echo 2 > b`
  const bare = await open(writeFiles(join(directory, 'no-git'), { 'a.txt': '' }))
  await bare.inside(`git init -q; ${trap}`)
  const own = await open(await worktree())
  await own.inside(`${trap}; git init -q nested; cd nested; ${trap}`)
  const shown = [await bare.outside('git diff'), await own.outside('git diff'), await own.outside('git -C nested diff')]
  for (const diff of shown) expect(diff).toContain('+2')
  expect(hasEscaped()).toBe(false)
})

test("a hook in an agent's worktree cannot move the user's branches, even under a push that was let out", async () => {
  const { directory, repo, open, worktree } = place()
  repo.git('init', '--quiet', '--bare', join(directory, 'origin'))
  repo.git('config', 'core.hooksPath', '.husky')
  const main = repo.git('rev-parse', 'main')
  const { inside, outside, sandbox } = await open(await worktree())
  const hook = `#!/bin/sh\necho hooked; git update-ref refs/heads/main HEAD; git --git-dir="${repo.root}/.git" branch -f main HEAD; true`
  writeFiles(sandbox.policy.root, { '.husky/pre-push': hook })
  await inside('git add -A && git commit -m Work')
  expect(await outside(`git push "${directory}/origin" HEAD:refs/heads/work`)).toMatch(/hooked.*new branch/s)
  await sandbox.leave()
  expect([repo.git('rev-parse', 'main'), repo.git('log', '-1', '--format=%s', 'bullpen/bob')]).toEqual([main, 'Work'])
})

test('refs that are packed while a hook runs are kept', async () => {
  const { repo, open } = place()
  repo.git('branch', 'other')
  repo.write({ '.git/hooks/pre-commit': '#!/bin/sh\ntouch began; until [ -e go ]; do sleep 0.05; done\n' })
  const committing = (await open()).outside('git commit --allow-empty -m Second')
  await expect.poll(() => existsSync(join(repo.root, 'began'))).toBe(true)
  repo.git('pack-refs', '--all')
  repo.write({ go: '' })
  await committing
  expect(repo.git('branch', '--format=%(refname:short) %(subject)')).toBe('main Second\nother A change')
})

test('a rebase that would change a locked file is refused whole, and works once it is let out', async () => {
  const { repo, open, worktree } = place({ '.vscode/settings.json': '{}' })
  const { inside, outside, sandbox } = await open(await worktree())
  await inside('echo b > b.txt && git add -A && git commit -m Work')
  await sandbox.leave()
  repo.commit({ '.vscode/settings.json': '{ }' })
  await sandbox.enter('write')
  for (const command of ['git rebase main', 'git merge main', 'git reset --hard main'])
    expect(await inside(`${command}; git status --short`)).toMatch(
      /^Nothing was done: main changes \.vscode\/settings\.json.*it\.\n$/,
    )
  expect(await inside('git checkout main -- a.txt && git checkout -q HEAD && echo fine')).toBe('fine\n')

  await outside('git rebase main')
  expect(await inside('git status --short; git log --format=%s')).toBe('Work\nA change\nA change\n')
})

test('the repositories in a directory of projects keep their hooks and config', async () => {
  const { directory, repo, open } = place()
  const projects = join(directory, 'projects')
  const other = repositoryAt(join(projects, 'other'), { 'a.txt': '' })
  await (await open(projects)).inside('cd other; echo b > a.txt; git config core.pager x')
  expect([other.read('a.txt'), other.read('.git/config')]).toEqual(['b\n', repo.read('.git/config')])
})

test("a running command in a worktree cannot read a token when git rewrites the repository's config", async () => {
  const { repo, open, worktree } = place()
  repo.git('remote', 'add', 'origin', 'https://ann:PLANTED-7Qm2xV9kLp4s@example.com/app.git')
  const root = await worktree()
  const { inside } = await open(root)
  const read = `cat "${repo.root}/.git/config"; git commit --quiet --allow-empty -m Empty && git log --format=%s -1`
  const output = inside(`touch began; until [ -e rewritten ]; do sleep 0.05; done; ${read}`)
  await expect.poll(() => existsSync(join(root, 'began'))).toBe(true)
  repo.git('config', 'pull.rebase', 'true')
  writeFiles(root, { rewritten: '' })
  expect(await output).toMatch(/Empty.*Permission denied/s)
  expect(await output).not.toContain('PLANTED')
})
