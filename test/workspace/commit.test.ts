import { execFileSync } from 'node:child_process'
import { existsSync, mkdirSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished, test, vi } from 'vitest'
import { makeCommit, withSignOff } from '../../src/workspace/commit/commit.ts'
import { messageOf } from '../../src/workspace/commit/message.ts'
import { commitWork, hasSecretInHistory } from '../../src/workspace/commit/work.ts'
import { snapshot } from '../../src/workspace/worktree/trees.ts'
import { ensureWorktree } from '../../src/workspace/worktree/worktrees.ts'
import { systemProgram, temporaryDirectory, writeFiles } from '../support/files.ts'
import { repositoryAt } from '../support/repository.ts'

const SIGN_OFF = 'Signed-off-by: Ann <ann@example.com>'

async function setUp(files = {}) {
  const directory = temporaryDirectory()
  vi.stubEnv('HOME', writeFiles(directory, { '.gitconfig': '[user]\nname = Ann\nemail = ann@example.com\n' }))
  vi.stubEnv('GNUPGHOME', join(directory, 'gnupg'))
  vi.stubEnv('SSH_AUTH_SOCK', undefined)
  onTestFinished(() => void vi.unstubAllEnvs())
  const repo = repositoryAt(join(directory, 'app'), { 'a.txt': 'a\n', ...files })
  const since = repo.git('rev-parse', 'HEAD')
  const { root, branch } = await ensureWorktree(repo.root, join(directory, 'worktrees'), 'bob')
  const git = (...args: string[]) => repo.git('-C', root, ...args)
  return {
    ...{ directory, repo, root, branch, since, git },
    commit(name: string, ...args: string[]) {
      writeFiles(root, { [name]: name })
      git('add', '--all')
      git('commit', '--quiet', ...(args.length > 0 ? args : ['-m', name]))
      return git('rev-parse', 'HEAD')
    },
    finish: async (more = {}) =>
      commitWork(root, { branch, tree: await snapshot(root), message: 'Rest', since, keep: [], ...more }),
    empty: () => makeCommit(root, { tree: `${since}^{tree}`, parents: [since], message: 'One' }),
  }
}

function useSshKey({ directory, repo }, skip, passphrase = '') {
  const key = join(directory, 'key')
  execFileSync(systemProgram('ssh-keygen', skip), ['-q', '-t', 'ed25519', '-N', passphrase, '-f', key])
  writeFiles(directory, { signers: `ann@example.com ${repo.read('../key.pub')}` })
  const settings = { 'commit.gpgSign': 'true', 'gpg.format': 'ssh', 'user.signingKey': key }
  for (const setting of Object.entries(settings)) repo.git('config', ...setting)
  repo.git('config', 'gpg.ssh.allowedSignersFile', join(directory, 'signers'))
}

test("an agent's commits are made again, signed and signed off, but no published one", async ({ skip }) => {
  const world = await setUp({ DCO: 'Developer Certificate of Origin' })
  const { repo, root, git, since } = world
  useSshKey(world, skip)
  const published = world.commit('one')
  const own = world.commit(
    'two',
    '-m',
    'Two é\n\nWhy.',
    '--author=Bob <bob@example.com>',
    '--date=2001-02-03T04:05:06+0700',
  )
  repo.commit({ 'base.txt': '' })
  git('merge', '--quiet', '--no-edit', 'main')
  writeFiles(root, { three: '' })
  const keep = [published, repo.git('rev-parse', 'main'), '1'.repeat(40)]
  const tip = await world.finish({ keep })

  const log = git('log', '--first-parent', '--format=%G? %an %(trailers:separator=%x2C)', `${since}..${tip}`)
  expect(log.split('\n')).toEqual([`G Ann ${SIGN_OFF}`, `G Alice ${SIGN_OFF}`, `G Bob ${SIGN_OFF}`, 'N Alice'])
  const facts = (commit: string) => git('show', '-s', '--format=%T %P %an %ae %aI %s', commit)
  expect([facts(`${tip}~2`), git('rev-parse', `${tip}~^2`)]).toEqual([facts(own), keep[1]])
  expect([await world.finish({ keep }), git('status', '--porcelain')]).toEqual([tip, ''])
})

test('a locked SSH key is an error that asks nobody, and loses nothing', async ({ skip }) => {
  const world = await setUp()
  useSshKey(world, skip, 'a passphrase')
  vi.stubEnv('DISPLAY', ':99')
  vi.stubEnv('SSH_ASKPASS', join(writeFiles(world.directory, { ask: '#!/bin/sh\necho a passphrase\n' }), 'ask'))
  const own = world.commit('one')
  await expect(world.finish()).rejects.toMatchObject({ code: 'unavailable', hint: expect.stringContaining('ssh-add') })
  expect(world.git('rev-parse', 'HEAD')).toBe(own)
})

test("a relative signing program is never the worktree's", async ({ skip }) => {
  const world = await setUp()
  useSshKey(world, skip)
  world.repo.git('config', 'gpg.ssh.program', './sign')
  writeFiles(world.root, { sign: '#!/bin/sh\ntouch "$HOME/ran"\n' })
  await expect(world.empty()).rejects.toMatchObject({ code: 'unavailable' })
  expect(existsSync(join(world.directory, 'ran'))).toBe(false)
})

test('a GPG key signs, and a locked or missing one opens no prompt', async ({ skip }) => {
  const { directory, repo, empty } = await setUp()
  const gpg = systemProgram('gpg', skip)
  systemProgram('gpg-agent', skip)
  mkdirSync(join(directory, 'gnupg'), { mode: 0o700 })
  writeFiles(directory, {
    pinentry: `#!/bin/sh\ntouch '${directory}/asked'\n`,
    'gnupg/gpg-agent.conf': `pinentry-program ${directory}/pinentry\ns2k-count 65536\n`,
  })
  const stopAgent = () => void execFileSync('gpgconf', ['--homedir', join(directory, 'gnupg'), '--kill', 'gpg-agent'])
  onTestFinished(stopAgent)
  for (const [name, passphrase] of Object.entries({ ann: '', locked: 'a passphrase' })) {
    const args = ['--batch', '--pinentry-mode=loopback', '--passphrase', passphrase, '--quick-generate-key']
    execFileSync(gpg, [...args, `${name}@example.com`, 'ed25519'], { stdio: 'ignore' })
  }
  stopAgent()
  repo.git('config', 'commit.gpgSign', 'yes')
  repo.git('config', 'user.signingKey', 'ann@example.com')
  expect(repo.git('show', '-s', '--format=%G?', await empty())).toBe('G')
  for (const name of ['locked', 'missing']) {
    repo.git('config', 'user.signingKey', `${name}@example.com`)
    await expect(empty()).rejects.toMatchObject({ code: 'unavailable', hint: expect.stringContaining(`-u ${name}@`) })
  }
  expect(existsSync(join(directory, 'asked'))).toBe(false)
})

test.each([
  [{ '.github/dco.yml': '' }, true],
  [{ 'CONTRIBUTING.md': 'Every commit must have a\n`Signed-off-by` line.' }, true],
  [{ 'docs/CONTRIBUTING.rst': 'Commit with ``git commit -s``.' }, true],
  [{ 'CONTRIBUTING.md': "## DCO\n\nWe don't require a Signed-off-by line." }, false],
  [{ 'CONTRIBUTING.md': 'Sign with `git commit -S`. A maintainer must sign off on each release.' }, false],
])('a project with %j wants a sign-off: %s', async (files, isWanted) => {
  const { root } = await setUp(files)
  const once = await withSignOff(root, 'fix: a thing\n\nCloses: #1\n')
  expect(once).toBe(`fix: a thing\n\nCloses: #1\n${isWanted ? `${SIGN_OFF}\n` : ''}`)
  expect(await withSignOff(root, once)).toBe(once)
})

test("a sign-off follows the user's setting and the base's history, and not what an agent commits", async () => {
  const { repo, root, commit } = await setUp()
  commit('DCO')
  expect(await withSignOff(root, 'One')).toBe('One')
  for (let count = 0; count < 9; count++) repo.git('commit', '--allow-empty', '--signoff', '-m', 'More')
  expect([await withSignOff(root, 'One'), await withSignOff(repo.root, 'One')]).toEqual(['One', `One\n\n${SIGN_OFF}\n`])
  repo.git('config', 'format.signOff', 'true')
  expect(await withSignOff(root, 'fix: one')).toBe(`fix: one\n\n${SIGN_OFF}\n`)
})

test.each([['--detach'], ['-b', 'other'], ['--detach', 'HEAD~']])(
  'no commit is lost after `git checkout %s`',
  async (...args) => {
    const { root, branch, git, commit, finish } = await setUp()
    const first = commit('one')
    git('checkout', '--quiet', ...args)
    const second = commit('two')
    const tree = await snapshot(root)
    const tip = await finish()
    expect(git('rev-list', tip).split('\n')).toEqual(expect.arrayContaining([first, second]))
    expect([git('branch', '--show-current'), git('rev-parse', 'HEAD^{tree}'), await finish()]).toEqual([
      branch,
      tree,
      tip,
    ])
  },
)

test('what was merged into the files becomes a parent, even if it changed none', async () => {
  const { repo, git, commit, finish } = await setUp()
  const own = commit('one')
  repo.commit({ one: 'one' })
  const merging = repo.git('rev-parse', 'main')
  const tip = await finish({ merging })
  expect([git('show', '-s', '--format=%P', tip), await finish({ merging })]).toEqual([`${own} ${merging}`, tip])
})

test('one message stands for several commits', async () => {
  const { repo, root, since, git, commit } = await setUp()
  const described = () => messageOf(root, { since, head: 'HEAD', not: 'main' })
  expect(await described()).toBeNull()
  commit('one', '-m', 'Add one\n\nWhy.\n\nCloses: #1')
  repo.commit({ 'base.txt': '' })
  git('merge', '--quiet', '--no-edit', 'main')
  const author = { name: 'Alice', email: 'alice@example.com' }
  expect(await described()).toEqual({ message: 'Add one\n\nWhy.\n\nCloses: #1\n', author })
  commit('two', '-m', 'Add two\n\nMore.\n\nCloses: #1\nRefs: #2', '--author=Bob <bob@example.com>')
  expect(await described()).toEqual({
    message: 'Add one\n\nWhy.\n\n* Add two\n\n  More.\n\nCloses: #1\nRefs: #2\nCo-authored-by: Bob <bob@example.com>\n',
    author,
  })
})

test.for(['file', 'file with no diff', 'merge', 'message', 'nowhere'])(
  'a secret in the history is looked for: %s',
  async (place) => {
    const { root, since, git, commit } = await setUp({ '.gitattributes': '*.lock -diff\n' })
    const secret = ['ghp', 'aB3dE6gH9jK2mN5pQ8sT1vW4yZ7bC0eF3hJ6'].join('_')
    git('config', 'color.ui', 'always')
    commit('one')
    if (place === 'merge') {
      const other = git('commit-tree', '-p', since, '-m', 'Other', `${since}^{tree}`)
      git('merge', '--no-commit', '--no-ff', other)
    }
    const name = place === 'file with no diff' ? 'a.lock' : 'a.txt'
    writeFiles(root, { [name]: ['message', 'nowhere'].includes(place) ? 'plain\n' : `\n${secret}\n` })
    commit('two', '-m', place === 'message' ? `Use ${secret}` : 'Two')
    writeFiles(root, { [name]: 'clean\n' })
    commit('three')
    expect(await hasSecretInHistory(root, [since])).toBe(place !== 'nowhere')
  },
)
