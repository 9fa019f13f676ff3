import { execFileSync } from 'node:child_process'
import { existsSync, readFileSync, renameSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { writeFiles } from '../support/files.ts'
import { MORE_VARIANTS, steps, VARIANTS } from '../support/offline.ts'
import { repositoryAt } from '../support/repository.ts'
import { bench } from '../support/session.ts'

const FILES = ['.git-credentials', '.claude/.credentials.json', '.codex/.credentials.json']

const [CLAUDE, CODEX] = VARIANTS
const CROWDED = Object.fromEntries(Array.from({ length: 400 }, (_, number) => [`file-${number}`, '']))

test.each([
  ...VARIANTS,
  ...MORE_VARIANTS,
  {
    ...CLAUDE,
    title: 'Claude Code with bash',
    variables: { SHELL: '/bin/bash', PERL5OPT: '-MMissing', LC_CTYPE: 'none' },
  },
  { ...CODEX, title: 'Codex in a crowded home', files: CROWDED },
  {
    ...CODEX,
    title: 'Codex with a shell that reads no start-up file, in a crowded home',
    files: CROWDED,
    step: { tool: 'exec_command', input: { cmd: 'sh wait.sh', shell: '/bin/sh' } },
  },
  { ...MORE_VARIANTS[0], title: 'Copilot in a crowded home', files: CROWDED },
])('$title: a running command cannot read a credential that another program makes or replaces', async (variant) => {
  const { open, script, repo, env, requests } = await bench(variant)
  Object.assign(env, variant.variables)
  writeFiles(env.HOME, { ...variant.files, '.git-credentials': 'old', '.claude/CLAUDE.md': 'RULES' })
  const paths = [...FILES.map((name) => `~/${name}*`), '~/.claude/CLAUDE.md'].join(' ')
  writeFiles(repo, {
    'wait.sh': `touch began; until [ -e replaced ]; do sleep 0.05; done; cat ${paths}
mkdir a b && echo MOVED > a/new && ln a/new b/new && cat b/new; echo "MAY $BULLPEN_SANDBOX"`,
  })
  script(steps(variant.step ?? { shell: 'sh wait.sh' }))
  const turn = (await open()).turn('go')

  await expect.poll(() => existsSync(join(repo, 'began'))).toBe(true)
  for (const path of FILES.map((name) => join(env.HOME, name))) {
    for (const ending of ['.lock', '.tmp.1']) writeFileSync(path + ending, '{"PLANTED":1}')
    renameSync(`${path}.lock`, path)
  }
  writeFiles(repo, { replaced: '' })
  await turn
  expect(requests.at(-1).results[0]).toMatch(/RULES.*MOVED.*MAY write/s)
  expect(requests.at(-1).raw).not.toMatch(/PLANTED|perl: warning/)
})

test.each([CLAUDE, CODEX, MORE_VARIANTS[0]])(
  '$title: with full permissions, that holds in a read-only turn, and other turns find the real bubblewrap',
  async (variant) => {
    const { open, script, repo, env, requests } = await bench(variant)
    writeFiles(env.HOME, { '.git-credentials': 'old' })
    const { turn, sandbox } = await open({ permissions: 'full' })
    const began = join(sandbox.directory.temporary, 'began')
    writeFiles(repo, {
      'wait.sh': `touch ${began}; until [ -e replaced ]; do sleep 0.05; done
cat ~/.git-credentials; echo "MAY $BULLPEN_SANDBOX"`,
    })
    script(steps({ shell: 'sh wait.sh' }))
    const ended = turn('look', 'read')

    await expect.poll(() => existsSync(began)).toBe(true)
    writeFiles(env.HOME, { new: 'PLANTED' })
    renameSync(join(env.HOME, 'new'), join(env.HOME, '.git-credentials'))
    writeFiles(repo, { replaced: '' })
    await ended
    expect(requests.at(-1).results[0]).toContain('MAY read')
    expect(requests.at(-1).raw).not.toContain('PLANTED')

    script(steps({ shell: 'command -v bwrap' }))
    await turn('work')
    expect(requests.at(-1).results[0]).toMatch(/^\/usr\/bin\/bwrap$/m)
  },
)

test.each([CLAUDE, CODEX, MORE_VARIANTS[0]])(
  "$title: a token in the checkout's git config stays hidden when git rewrites that file, and git still only reads",
  async (variant) => {
    const { open, script, repo, env, requests } = await bench(variant)
    const git = (...args: string[]) => execFileSync('git', args, { cwd: repo, env, stdio: 'pipe' })
    writeFiles(env.HOME, { '.gitconfig': '[user]\nname = Ann\nemail = ann@example.com\n' })
    git('remote', 'add', 'origin', 'https://alice:PLANTED123@forge.example/app.git')
    const { turn } = await open()
    // The index and the logs are made after the session has started.
    for (const branch of ['other', 'work']) {
      writeFiles(repo, { 'a.txt': branch })
      git('checkout', '-b', branch)
      git('add', 'a.txt')
      git('commit', '-m', `On ${branch}`)
    }
    writeFiles(repo, {
      'wait.sh': `touch began; until [ -e replaced ]; do sleep 0.05; done; cat .git/config*
git log --format=%s; git ls-files; git checkout other 2>&1`,
    })
    script(steps({ shell: 'sh wait.sh' }))
    const ended = turn('go')

    await expect.poll(() => existsSync(join(repo, 'began'))).toBe(true)
    git('config', 'pull.rebase', 'true')
    writeFiles(repo, { replaced: '' })
    await ended
    expect(requests.at(-1).results[0]).toMatch(/On work.*On other.*a\.txt.*Nothing was done/s)
    expect(requests.at(-1).raw).not.toContain('PLANTED')
    expect(readFileSync(join(repo, 'a.txt'), 'utf8')).toBe('work')
    git('commit', '--allow-empty', '-m', 'The person can still write there')
  },
)

test.each([CLAUDE, CODEX, MORE_VARIANTS[0]])(
  "$title: a token in a submodule's git config is hidden too",
  async (variant) => {
    const { open, script, repo, env, directory, requests } = await bench(variant)
    const library = repositoryAt(join(directory, 'library'), { 'a.txt': 'a' })
    const app = repositoryAt(repo, { 'b.txt': 'b' })
    app.git('-c', 'protocol.file.allow=always', 'submodule', '--quiet', 'add', library.root, 'vendor/library')
    // Git leaves the directory of a clone that becomes a submodule where it is.
    app.git('clone', '--quiet', library.root, 'cloned')
    app.git('submodule', '--quiet', 'add', library.root, 'cloned')
    app.git('commit', '-m', 'Add the library')
    app.git('worktree', 'add', '--quiet', '../linked')
    app.git('-C', '../linked', '-c', 'protocol.file.allow=always', 'submodule', '--quiet', 'update', '--init')
    for (const top of ['.', 'vendor/library', 'cloned', '../linked/cloned'])
      execFileSync('git', ['-C', top, 'remote', 'add', 'forge', 'https://alice:PLANTED123@forge.example/a.git'], {
        cwd: repo,
        env,
      })
    writeFiles(repo, {
      'b.txt': 'edited',
      'look.sh': 'grep -rs forge.example .git cloned; git status --short && git diff && echo WORKS',
    })
    script(steps({ shell: 'sh look.sh' }))
    await (await open()).turn('go')
    expect(requests.at(-1).results[0]).toMatch(/M b\.txt.*\+edited.*WORKS/s)
    expect(requests.at(-1).raw).not.toContain('PLANTED')
  },
)
