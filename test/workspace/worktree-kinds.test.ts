import { execFileSync } from 'node:child_process'
import { existsSync, readdirSync, readFileSync, renameSync, rmSync, symlinkSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { expect, test } from 'vitest'
import { setTrust } from '../../src/config/trust.ts'
import {
  closeWorktree,
  ensureSetUp,
  openWorktree,
  reviveWorktree,
  setupDigest,
  withCleanCheckout,
} from '../../src/runner/worktrees/index.ts'
import { baseOf, setBase } from '../../src/workspace/worktree/base.ts'
import { checkoutOf } from '../../src/workspace/worktree/checkout.ts'
import { snapshot } from '../../src/workspace/worktree/trees.ts'
import { uncommittable } from '../../src/workspace/worktree/uncommittable.ts'
import { systemProgram, temporaryDirectory, writeFiles } from '../support/files.ts'
import { refused } from '../support/refusal.ts'
import { repositoryAt } from '../support/repository.ts'
import { useRig } from '../support/worktrees.ts'

const read = (...path: string[]) => readFileSync(join(...path), 'utf8')
const LOCAL = ['-c', 'protocol.file.allow=always', 'submodule', '--quiet']

/** `vendor/lib`, with `deep` inside it. Their remotes are gone, so nothing can be fetched. */
async function withSubmodules() {
  const rig = await useRig()
  const deep = repositoryAt(temporaryDirectory(), { 'deep.txt': 'deep\n' })
  const lib = repositoryAt(temporaryDirectory(), { 'lib.txt': 'one\n' })
  lib.git(...LOCAL, 'add', deep.root, 'deep')
  lib.commit({})
  rig.repo.git(...LOCAL, 'add', lib.root, 'vendor/lib')
  rig.repo.git(...LOCAL, 'add', deep.root, 'unused')
  rig.repo.git(...LOCAL, 'update', '--init', '--recursive')
  rig.repo.commit({})
  rig.repo.git(...LOCAL, 'deinit', 'unused')
  for (const { root } of [lib, deep]) rmSync(root, { recursive: true })
  return rig
}

test("submodules are checked out from the person's copies, follow the base and a move, and can be removed", async () => {
  const { open, sh, use, repo } = await withSubmodules()
  const { root, warnings } = await open()
  expect([warnings, readdirSync(join(root, 'unused')), await uncommittable(root)]).toEqual([[], [], []])
  expect(await sh('cat vendor/lib/lib.txt vendor/lib/deep/deep.txt; git status --short', root)).toBe('one\ndeep')
  expect(await sh('git submodule status vendor/lib', root)).toMatch(/^ \w+ vendor\/lib/)
  expect(await withCleanCheckout(use, 'HEAD', async (clean) => read(clean, 'vendor/lib/deep/deep.txt'))).toBe('deep\n')

  repo.write({ 'vendor/lib/lib.txt': 'two\n' })
  repo.git('-C', 'vendor/lib', 'commit', '--quiet', '-am', 'Two')
  repo.commit({})
  repo.git('-C', root, 'merge', '--quiet', 'main')
  await ensureSetUp(use, root)
  expect([read(root, 'vendor/lib/lib.txt'), await snapshot(root)]).toEqual([
    'two\n',
    repo.git('rev-parse', 'main^{tree}'),
  ])

  renameSync(repo.root, `${repo.root}2`)
  expect(await sh('git -C vendor/lib/deep log --format=%s', (await open()).root)).toBe('A change')
  expect([await closeWorktree(use, root), existsSync(root)]).toEqual([null, false])
})

test('a worktree is kept while a submodule has edits, a stash or a commit of its own', async () => {
  const { open, sh, use } = await withSubmodules()
  const { root } = await open()
  const git = 'git -c user.name=Bob -c user.email=bob@example.com -C vendor/lib/deep'
  for (const step of [
    'echo new > vendor/lib/deep/new.txt',
    `${git} stash -u`,
    `${git} stash pop; ${git} add .; ${git} commit -m X`,
  ]) {
    await sh(step, root)
    await refused(closeWorktree(use, root), 'conflict', 'is kept')
  }
  expect(read(root, 'vendor/lib/deep/new.txt')).toBe('new\n')
  await sh(`${git} reset --hard HEAD~`, root)
  expect(await closeWorktree(use, root)).toBeNull()
})

test.each(['scratch/clone', 'scratch/go/src/forge.example/acme/clone'])(
  'the ignored repository %s keeps a worktree only if it has work of its own',
  async (path) => {
    const { open, use, repo } = await useRig({ files: { '.gitignore': 'scratch' } })
    const { root } = await open()
    repo.git('clone', '--quiet', repo.root, join(root, path))
    writeFiles(root, { [`${path}/idea.txt`]: 'idea' })
    await expect(closeWorktree(use, root)).rejects.toMatchObject({
      hint: expect.stringContaining(`${path} has work`),
    })
    rmSync(join(root, path, 'idea.txt'))
    expect(await closeWorktree(use, root)).toBeNull()
  },
)

test("large files are whole, and one that an agent adds reaches the person's store", async ({ skip }) => {
  systemProgram('git-lfs', skip)
  const { open, sh, repo } = await useRig()
  repo.git('lfs', 'install', '--local')
  repo.git('lfs', 'track', '*.bin')
  repo.commit({ 'old.bin': 'old content' })
  const { root } = await open()
  const script =
    'cat old.bin; echo new > new.bin; git add .; git commit -qm New; rm old.bin; git checkout -q old.bin; cat old.bin'
  expect(await sh(script, root)).toBe('old contentold content')
  expect(repo.git('show', 'bullpen/task:new.bin')).toContain('oid sha256:')
  repo.git('merge', '--quiet', 'bullpen/task')
  expect(repo.read('new.bin')).toBe('new\n')
})

test('an unlocked git-crypt repository is plain in the worktree, and encrypted in its commits', async ({ skip }) => {
  const program = systemProgram('git-crypt', skip)
  const { open, sh, repo, use } = await useRig()
  execFileSync(program, ['init'], { cwd: repo.root, stdio: 'ignore' })
  repo.commit({ '.gitattributes': '*.key filter=git-crypt diff=git-crypt\n', 'a.key': 'planted\n' })
  const { root } = await open()
  expect(await sh('cat a.key; echo more > b.key; git add .; git commit -qm More; git status --short', root)).toBe(
    'planted',
  )
  writeFiles(root, { 'c.key': 'uncommitted' })
  const saved = await closeWorktree(use, root)
  for (const name of ['b.key', 'c.key']) expect(repo.git('cat-file', 'blob', `${saved}:${name}`)).toContain('GITCRYPT')
  expect(existsSync(join(repo.root, '.git/git-crypt/keys/default'))).toBe(true)
})

test('a sparse, shallow clone gives a sparse worktree, in which nothing passes for deleted', async () => {
  const { use, sh, repo } = await useRig({ files: { 'in/a.txt': 'a', 'out/b.txt': 'b' } })
  repo.commit({ 'in/a.txt': 'later' })
  const origin = join(dirname(repo.root), 'clone')
  repo.git('clone', '--quiet', '--depth=1', '--sparse', `file://${repo.root}`, origin)
  repo.git('-C', origin, 'sparse-checkout', 'set', 'in')
  const { root } = await openWorktree({ ...use, origin }, 'task')
  expect([read(root, 'in/a.txt'), existsSync(join(root, 'out'))]).toEqual(['later', false])
  expect(await sh('git status --short; git rev-list --count HEAD', root)).toBe('1')
  expect(await snapshot(root)).toBe(repo.git('rev-parse', 'HEAD^{tree}'))
})

test('a post-checkout hook that needs node_modules stops nothing', async () => {
  const { open, repo } = await useRig()
  repo.write({ '.git/hooks/post-checkout': '#!/bin/sh\nexec node_modules/.bin/sync\n' })
  expect(read((await open()).root, 'state.txt')).toBe('bad\n')
})

test.each(['bullpen', 'bullpen/task/draft'])('beside a branch named %s, ours has another prefix', async (name) => {
  const { open, repo, use } = await useRig()
  repo.git('branch', name)
  const { root, branch } = await open('issue', { branch: 'bullpen/task', base: 'main' })
  expect([branch, (await baseOf(repo.root, branch))?.name]).toEqual(['bullpen-2/task', 'main'])
  repo.git('branch', '--quiet', '-D', name)
  expect((await open('issue', { branch: 'bullpen/task' })).branch).toBe(branch)
  await closeWorktree(use, root)
  expect(repo.git('for-each-ref', '--format=%(refname)')).toBe('refs/heads/main')
})

test('the top folder of a bare repository names its worktrees, and they work', async () => {
  const { repo, use, machine } = await useRig()
  const top = writeFiles(join(dirname(repo.root), 'top'), { '.git': 'gitdir: ./.bare\n' })
  repo.git('clone', '--quiet', '--bare', repo.root, join(top, '.bare'))
  const origin = join(top, 'main')
  repo.git('-C', top, 'worktree', 'add', '--quiet', origin, 'main')
  for (const cwd of [top, join(top, '.bare')]) {
    await expect(checkoutOf(cwd)).rejects.toMatchObject({ hint: expect.stringMatching(`: ${origin}$`) })
  }
  const { root } = await openWorktree({ ...use, origin }, 'task')
  expect([read(root, 'state.txt'), machine.project(root).root]).toEqual(['bad\n', origin])
})

test("ignored .env files are copied from any depth but a dependency's, and follow the person's edits", async () => {
  const { open, repo, use } = await useRig({
    files: { '.gitignore': '.env*\nnode_modules\nlocal/\n', 'apps/web/a': '' },
  })
  const wanted = ['.env', 'apps/web/.env.local', 'only/ignored/.env', 'local/db/.env']
  const others = ['node_modules/x/.env', 'apps/web/node_modules/y/.env', 'local/notes.txt']
  repo.write(Object.fromEntries([...wanted, ...others].map((path) => [path, 'A=1'])))
  const outside = join(writeFiles(temporaryDirectory(), { key: 'planted' }), 'key')
  symlinkSync(outside, join(repo.root, '.env.link'))
  symlinkSync('local/notes.txt', join(repo.root, '.env.near'))
  symlinkSync('../../.env', join(repo.root, 'apps/web/.env'))
  const { root } = await open()
  expect([...wanted, ...others].filter((path) => existsSync(join(root, path)))).toEqual(wanted)
  const links = readdirSync(root, { withFileTypes: true }).filter((entry) => entry.isSymbolicLink())
  expect(links.map(({ name }) => name)).toEqual(['.env.link', '.env.near'])

  writeFiles(root, { 'apps/web/.env': 'A=in the worktree' })
  expect(repo.read('.env')).toBe('A=1')

  const digest = await setupDigest(use)
  writeFiles(root, { '.env': 'A=mine' })
  repo.write({ '.env': 'A=2', 'apps/web/.env.local': 'A=2' })
  rmSync(join(repo.root, '.env.link'))
  symlinkSync('.env', join(repo.root, '.env.link'))
  await open()
  expect([read(root, '.env'), read(root, 'apps/web/.env.local'), read(root, '.env.link')]).toEqual([
    'A=mine',
    'A=2',
    'A=2',
  ])
  expect(await setupDigest(use)).not.toBe(digest)
})

test('worktrees and clean checkouts open at once, each with its own ports, and are torn down in the sandbox', async () => {
  const outside = temporaryDirectory()
  const teardown = `echo $BULLPEN_WORKTREE $BULLPEN_WORKTREE_PORT_FIRST > torn; touch ${outside}/escaped 2>/dev/null`
  const { open, sh, use, repo, warnings } = await useRig({ env: { BULLPEN_WORKTREE_TEARDOWN: teardown } })
  const portsIn = (root: string) => sh('echo $BULLPEN_WORKTREE_PORT_FIRST $BULLPEN_WORKTREE_PORT_LAST', root)
  const trees = await Promise.all(['a', 'b', 'c', 'a'].map((name) => open(name)))
  const ranges = await Promise.all(trees.map(({ root }) => portsIn(root)))
  expect([new Set(ranges).size, ranges[0]]).toEqual([3, expect.stringMatching(/^\d{5} \d{5}$/)])

  const bare = { ...use, machine: { ...use.machine, project: (cwd) => withoutTeardown(use.machine.project(cwd)) } }
  const clean = await Promise.all([1, 2].map(() => withCleanCheckout(bare, 'HEAD', portsIn)))
  expect(new Set([...ranges, ...clean]).size).toBe(5)

  const closing = closeWorktree(use, trees[0].root)
  await Promise.all(trees.slice(1, 3).map(({ root }) => closeWorktree(bare, root)))
  expect(repo.git('show', `${await closing}:torn`)).toBe(`a ${ranges[0].split(' ')[0]}`)
  expect([readdirSync(outside), warnings.length]).toEqual([[], 1])
  expect(repo.git('worktree', 'list').split('\n')).toHaveLength(1)
})

const withoutTeardown = (project) => ({ ...project, settings: { ...project.settings, worktreeTeardown: undefined } })

test('a lost worktree is made again from its branch or its saved ref, and a damaged one keeps its files', async () => {
  const { open, sh, use, repo } = await useRig()
  const { root } = await open()
  const ports = await sh('echo one > one.txt; git add .; git commit -qm One; echo $BULLPEN_WORKTREE_PORT_FIRST', root)
  rmSync(root, { recursive: true })
  repo.git('worktree', 'prune')
  expect(await reviveWorktree(use, root)).toMatchObject({
    branch: 'bullpen/task',
    warnings: [expect.stringContaining('gone')],
  })
  expect(await sh('cat one.txt; echo $BULLPEN_WORKTREE_PORT_FIRST', root)).toBe(`one\n${ports}`)

  writeFiles(root, { 'one.txt': 'edited' })
  for (const name of ['.git', 'state.txt']) rmSync(join(root, name))
  await reviveWorktree(use, root)
  expect(repo.git('-C', root, 'status', '--short')).toBe('M one.txt')

  await closeWorktree(use, root)
  await reviveWorktree(use, root, 'main')
  expect(await sh('git status --short; git log -1 --format=%s', root)).toBe(' M one.txt\nOne')
  expect(await baseOf(repo.root, 'bullpen/task')).toEqual({ name: 'main', since: repo.git('rev-parse', 'main') })
  await refused(reviveWorktree(use, `${root}-never`), 'not_found', 'so is its branch')
})

test('work that has landed as a squashed commit leaves no ref, and that of a lost worktree is saved', async () => {
  const { open, use, repo } = await useRig()
  const [landed, lost] = [await open('landed'), await open('lost')]
  for (const { root } of [landed, lost]) repo.git('-C', root, 'commit', '--quiet', '--allow-empty', '-m', root)
  await setBase(repo.root, landed.branch, { name: 'main', since: repo.git('rev-parse', landed.branch) })
  repo.git('update-ref', 'refs/bullpen/landing/bullpen%2Flanded', 'main')
  rmSync(lost.root, { recursive: true })
  for (const { root } of [landed, lost]) await closeWorktree(use, root)
  expect(repo.git('for-each-ref', '--format=%(refname) %(subject)').split('\n')).toEqual([
    `refs/bullpen/saved/lost ${lost.root}`,
    'refs/heads/main A change',
  ])
})

test('a directory in a worktree belongs to the project, and a forged record borrows no trust', async () => {
  const { open, use, repo, machine, home } = await useRig({ files: { 'src/a': '' } })
  repo.write({ '.bullpen/config.local.yaml': 'checks: [mine]\n' })
  setTrust(home, repo.root, true)
  const first = await open()
  const second = await openWorktree({ ...use, origin: join(first.root, 'src') }, 'second')
  expect([dirname(second.root), (await baseOf(repo.root, second.branch))?.name]).toEqual([
    dirname(first.root),
    first.branch,
  ])
  for (const cwd of [join(first.root, 'src'), second.cwd]) {
    expect(machine.project(cwd)).toMatchObject({ root: repo.root, trusted: true, settings: { checks: ['mine'] } })
  }

  const other = repositoryAt(join(temporaryDirectory(), 'other'), { a: '' })
  const forged = join(other.root, '../forged')
  other.git('worktree', 'add', '--quiet', forged)
  const record = { admin: join(other.root, '.git/worktrees/forged'), origin: repo.root }
  writeFiles(join(other.root, '../.git-dirs/forged.record'), record)
  expect(machine.project(forged).trusted).toBe(false)
})
