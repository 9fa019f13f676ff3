import { execFile } from 'node:child_process'
import { existsSync, readFileSync, realpathSync } from 'node:fs'
import { join } from 'node:path'
import { promisify } from 'node:util'
import { expect, test } from 'vitest'
import { closeWorktree, ensureSetUp, openWorktree, withCleanCheckout } from '../../src/runner/worktrees/index.ts'
import { inWorktree } from '../../src/workspace/worktree/environment.ts'
import { setUpOf } from '../../src/workspace/worktree/setup.ts'
import { CHECKOUT, systemProgram, writeFiles } from '../support/files.ts'
import { refused } from '../support/refusal.ts'
import { startRegistry } from '../support/registry.ts'
import { useRig } from '../support/worktrees.ts'

const GREET = { dependencies: { '@acme/greet': '1.0.0' } }
const json = JSON.stringify
const wasReused = (root: string) => setUpOf(root).steps.map(({ isReused }) => isReused)

async function project(files: Record<string, string>) {
  const registry = await startRegistry()
  const PATH = `${join(CHECKOUT, 'test/packages/node_modules/.bin')}:${process.env.PATH}`
  const rig = await useRig({ files, env: { PATH }, home: registry.settings })
  const asThePerson = (script: string) =>
    promisify(execFile)('sh', ['-ec', script], { cwd: rig.repo.root, env: rig.env })
  return { ...rig, registry, asThePerson, status: (root: string) => rig.repo.git('-C', root, 'status', '--short') }
}

test("an install is reused, and no agent's edit of it reaches another checkout", async () => {
  const { open, use, sh, repo, asThePerson } = await project({
    'package.json': json(GREET),
    '.gitignore': 'node_modules',
  })
  await asThePerson('npm install --package-lock-only')
  repo.commit({})
  const [first, second] = await Promise.all([open('first'), open('second')])
  expect([...wasReused(first.root), ...wasReused(second.root)].sort()).toEqual([false, true])
  for (const { root } of [first, second])
    await sh('echo "module.exports = () => 0" > node_modules/@acme/greet/index.js', root)
  repo.commit({ 'other.txt': 'An unrelated change' })
  await withCleanCheckout(use, 'HEAD', async (root) => {
    expect([wasReused(root), await sh('node_modules/.bin/greet you', root)]).toEqual([[true], 'Hello, you'])
  })
})

test('with no lock file the package round the origin is installed, and nothing is left to commit', async () => {
  const { use, sh, status } = await project({ 'packages/shop/package.json': json(GREET), 'packages/shop/src/a': '' })
  const inShop = { ...use, origin: join(use.origin, 'packages/shop/src') }
  for (const name of ['first', 'second']) {
    const { root, cwd } = await openWorktree(inShop, name)
    expect([await sh('../node_modules/.bin/greet you', cwd), status(root)]).toEqual(['Hello, you', ''])
    expect(wasReused(root)).toEqual([name === 'second'])
  }
})

test('a reused pnpm workspace leads only to its own checkout', async () => {
  const { open, use, sh, status } = await project({
    'pnpm-workspace.yaml': 'packages: [a, b]\n',
    'package.json': '{}',
    'a/package.json': json({ name: 'a', version: '1.0.0' }),
    'b/package.json': json({ name: 'b', dependencies: { a: 'workspace:*', ...GREET.dependencies } }),
    '.gitignore': 'node_modules',
  })
  const [first, { root }] = [await open('first'), await open('second')]
  await closeWorktree(use, first.root)
  expect([wasReused(root), status(root), realpathSync(join(root, 'b/node_modules/a'))]).toEqual([
    [true],
    '',
    join(root, 'a'),
  ])
  expect(readFileSync(join(root, 'b/node_modules/.bin/greet'), 'utf8')).toContain(root)
  expect(await sh(`grep -rl ${first.root} . || b/node_modules/.bin/greet you`, root)).toBe('Hello, you')
})

test("what the project's own script builds is reused only for the same tree", async () => {
  const { open, repo } = await project({
    'package.json': json({ ...GREET, scripts: { postinstall: 'cp source.txt built.txt' } }),
    'source.txt': 'one',
    '.gitignore': 'node_modules\nbuilt.txt',
  })
  await open('first')
  const same = await open('same')
  repo.commit({ 'source.txt': 'two' })
  const built = [same, await open('later')].map(({ root }) => [
    readFileSync(join(root, 'built.txt'), 'utf8'),
    ...wasReused(root),
  ])
  expect(built).toEqual([
    ['one', true],
    ['two', false],
  ])
})

test('set-up runs again when a manifest changes, and only its first failure stops the work', async () => {
  const env = { BULLPEN_WORKTREE_SETUP: 'grep -q good package.json && echo ran >> log' }
  const { open, use, repo } = await useRig({ env, files: { 'package.json': 'bad', '.gitignore': 'log' } })
  await refused(open('broken'), 'conflict', 'The set-up command')
  repo.commit({ 'package.json': 'good' })
  const { root } = await open()
  writeFiles(root, { 'state.txt': 'no manifest' })
  await ensureSetUp(use, root)
  writeFiles(root, { 'package.json': 'good, and changed' })
  await ensureSetUp(use, root)
  expect(readFileSync(join(root, 'log'), 'utf8')).toBe('ran\nran\n')
  writeFiles(root, { 'package.json': 'bad' })
  expect((await open()).warnings).toEqual([expect.stringContaining('The set-up command')])
})

test("Python gets an environment of its own, and never the person's editable install", async ({ skip }) => {
  systemProgram('python3', skip)
  const { open, sh, repo, status, env } = await project({ 'requirements.txt': 'acme-tools\n' })
  const { root } = await open()
  const script = 'import acme_tools, sys; print(acme_tools.double(2), sys.prefix)'
  expect([await sh(`python -c '${script}'`, root), status(root)]).toEqual([`4 ${root}/.venv`, ''])

  repo.write({ '.venv/pyvenv.cfg': '', '.venv/lib/python3/site-packages/app.pth': join(repo.root, 'src') })
  const theirs = { PATH: `${repo.root}/.venv/bin:${env.PATH}`, PYTHONPATH: join(repo.root, 'src') }
  expect(inWorktree(root, theirs)).toMatchObject({
    PATH: `${root}/.venv/bin:${env.PATH}`,
    PYTHONPATH: join(root, 'src'),
  })
  expect(existsSync(join(root, '.venv/lib/python3/site-packages/app.pth'))).toBe(false)
})
