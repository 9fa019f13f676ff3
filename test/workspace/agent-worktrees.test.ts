import { existsSync, mkdirSync, readFileSync, renameSync, rmSync, truncateSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { expect, test } from 'vitest'
import { checkWorktrees } from '../../src/cli/doctor/worktrees.ts'
import { setTrust } from '../../src/config/trust.ts'
import { expire } from '../../src/runner/features/worktrees/expire.ts'
import { saveFiles } from '../../src/runner/features/worktrees/save-files.ts'
import { closeWorktree, whereIs } from '../../src/runner/worktrees/index.ts'
import { uncommittedTree } from '../../src/workspace/worktree/uncommitted.ts'
import { temporaryDirectory, writeFiles } from '../support/files.ts'
import { decision } from '../support/repository.ts'
import { useRig } from '../support/worktrees.ts'

const DAY_MS = 86_400_000

async function withBob(options = {}) {
  const rig = await useRig(options)
  rig.roles.worker = ({ cwd }) => `I see ${readFileSync(join(cwd, 'state.txt'), 'utf8')}`
  const spawn = () =>
    rig.call('agents.spawn', { name: 'bob', harness: 'claude', defaultCwd: rig.repo.root, worktree: true })
  const ask = async () => {
    const { id } = await rig.alice.send('@bob', 'look', { intent: 'question' })
    await rig.call('messages.wait', { id })
    return rig.turns.worker.at(-1).prompt
  }
  const status = async () => (await rig.call('agents.list', {}))[0].status
  return { ...rig, spawn, ask, status }
}

test('a spawn does not wait for the set-up; the first turn does, and is told how it went', async () => {
  const setup = 'until test -e go; do sleep 0.1; done; echo no network; exit 3'
  const { spawn, ask, status, repo, turns, call } = await withBob({
    env: { BULLPEN_WORKTREE_SETUP: setup },
    files: { '.gitignore': '.env' },
  })
  repo.write({ '.env': 'A=1' })
  const { cwd, warnings } = await spawn()
  expect([warnings, existsSync(join(cwd, '.env'))]).toEqual([[expect.stringContaining('first turn waits')], true])
  const asked = ask()
  await expect.poll(status).toBe('starting')
  expect(turns.worker).toEqual([])
  writeFiles(cwd, { go: '' })
  expect(await asked).toMatch(/copied \.env.*Ports \d+ to \d+.*failed.*no network/s)
  expect(await ask()).not.toContain('Ports')
  await call('agents.context', { name: 'bob', action: 'clear' })
  expect(await ask()).toContain('no network')
})

test('stopping ends a set-up that is still running', async () => {
  const { spawn, status, runner } = await withBob({ env: { BULLPEN_WORKTREE_SETUP: 'sleep 3000' } })
  await spawn()
  await expect.poll(status).toBe('starting')
  await runner.stop()
  expect(runner.errors).toEqual([])
})

test("an agent's lost worktree is made and set up again when it is woken", async () => {
  const { spawn, ask, repo } = await withBob({ env: { BULLPEN_WORKTREE_SETUP: 'touch ready' } })
  const { cwd } = await spawn()
  await ask()
  repo.git('-C', cwd, 'commit', '--quiet', '--allow-empty', '-m', 'Kept')
  rmSync(cwd, { recursive: true })
  expect(await ask()).toContain('made again from bullpen/bob')
  expect([existsSync(join(cwd, 'ready')), repo.git('-C', cwd, 'log', '-1', '--format=%s')]).toEqual([true, 'Kept'])
})

test('a renamed repository is found by itself and stays trusted; one moved far is repaired by doctor there', async () => {
  const { spawn, ask, repo, home, machine, call, runner } = await withBob()
  setTrust(home, repo.root, true)
  const { cwd } = await spawn()
  writeFiles(cwd, { 'draft.txt': 'unsaved' })
  const renamed = `${repo.root}-renamed`
  renameSync(repo.root, renamed)
  await ask()
  expect(machine.project(cwd)).toMatchObject({ root: renamed, trusted: true })

  await call('agents.stop', { name: 'bob' })
  const far = join(temporaryDirectory(), 'a/b/app')
  mkdirSync(dirname(far), { recursive: true })
  renameSync(renamed, far)
  const doctor = (root: string) => checkWorktrees({ shell: { call, home, env: {} }, hasHub: true, root })
  expect(await doctor('/')).toMatchObject([{ level: 'warning', cure: expect.stringContaining('in its new place') }])
  const [moved] = await doctor(far)
  expect(moved.text).toContain(`has moved to ${far}`)
  await moved.fix()
  expect([await doctor(far), whereIs(machine, join(repo.root, 'src'))]).toMatchObject([
    [{ level: 'ok' }],
    join(far, 'src'),
  ])
  expect(await spawn()).toMatchObject({ cwd, branch: 'bullpen/bob' })
  expect([existsSync(join(cwd, 'draft.txt')), runner.errors]).toEqual([true, []])
})

test('an agent that is spawned inside a worktree joins the project that it was made from', async () => {
  const { spawn, call } = await withBob()
  const bob = await spawn()
  expect((await call('agents.spawn', { name: 'eve', harness: 'claude', cwd: bob.cwd })).channels).toEqual(bob.channels)
})

test('refs of finished work and unused installs expire, and unlanded or unfinished work never does', async () => {
  const { run, roles, repo, open, use, machine, as, runner, home } = await useRig()
  await run()
  roles.supervisor = () => decision('blocked')
  const blocked = await run({ isolation: 'none' })
  for (const name of ['landed', 'unlanded']) {
    const { root } = await open(name)
    writeFiles(root, { [name]: name })
    repo.git('update-ref', `refs/bullpen/pushed/gone-${name}`, await closeWorktree(use, root))
  }
  repo.commit({ landed: 'landed' })
  repo.commit({ landed: 'and changed since' })
  const only = repo.git('commit-tree', '-p', 'HEAD', '-m', 'Only here', 'HEAD~2^{tree}')
  repo.git('update-ref', 'refs/bullpen/pushed/closed', only)
  const install = writeFiles(join(home.caches, 'app/installs/key'), { 'kept.json': '{}' })
  const after = async (days: number) => {
    await expire(machine, as(runner.token).call, use.signal, Date.now() + days * DAY_MS)
    return [
      existsSync(install),
      ...repo.git('for-each-ref', '--format=%(refname:lstrip=2)', 'refs/bullpen').split('\n'),
    ]
  }
  expect(await after(0)).toHaveLength(9)
  expect(await after(0)).toContainEqual(expect.stringMatching(/^turns\//))
  expect(await after(13)).toEqual(await after(0))
  expect(await after(31)).toEqual([false, 'pushed/closed', `runs/${blocked.id}`, 'saved/unlanded'])
})

test('uncommitted files are kept for 30 days from the last turn that found them, in one copy', async () => {
  const { repo, use, machine, as, runner } = await useRig()
  repo.write({ 'draft.txt': 'only here' })
  const turnOn = async (day: number) => {
    const hooks = saveFiles({ machine, spec: { cwd: repo.root }, name: 'bob' })
    await hooks.section({ wake: { turn: { id: `day${day}`, rights: 'write' } } })
    return savedOn(day)
  }
  const savedOn = async (day: number) => {
    await expire(machine, as(runner.token).call, use.signal, Date.now() + day * DAY_MS)
    return repo.git('for-each-ref', '--format=%(refname:lstrip=3)', 'refs/bullpen/turns')
  }
  expect([await turnOn(0), await turnOn(29), await savedOn(31)]).toEqual(['bob-day0', 'bob-day29', 'bob-day29'])
  expect(repo.git('show', 'refs/bullpen/turns/bob-day29:draft.txt')).toBe('only here')
  expect(await savedOn(60)).toBe('')
})

test('an untracked file that is too large to save keeps no other from being saved, and is named once', async () => {
  const { repo, machine } = await useRig()
  repo.write({ 'src/draft.txt': 'only here', 'dump.sql': '' })
  truncateSync(join(repo.root, 'dump.sql'), 101 * 1024 * 1024)
  const told = []
  const activity = { add: (_, text) => told.push(text) }
  const hooks = saveFiles({ machine, spec: { cwd: repo.root }, name: 'bob', activity })
  for (const id of ['first', 'second']) await hooks.section({ wake: { turn: { id, rights: 'write' } } })
  hooks.glimpse({ type: 'tool-call' })
  await hooks.close()
  expect(repo.git('diff', '--name-only', 'HEAD', 'refs/bullpen/turns/bob-second')).toBe('src/draft.txt')
  expect(told).toEqual(['There was no room to save 1 untracked file, such as dump.sql.'])
})

test('a writing turn that the harness begins by itself saves the files too', async () => {
  const { repo, machine } = await useRig()
  repo.write({ 'draft.txt': 'only here' })
  const hooks = saveFiles({ machine, spec: { cwd: repo.root }, name: 'bob' })
  hooks.onSelfStarted('writes', 'write')
  hooks.onSelfStarted('reads', 'read')
  await hooks.close()
  expect(repo.git('for-each-ref', '--format=%(refname:lstrip=3)', 'refs/bullpen/turns')).toBe('bob-writes')
})

test('among thousands of tiny untracked files, those that stand apart are saved', async () => {
  const { repo } = await useRig()
  const data = Array.from({ length: 5100 }, (_, at) => [`data/${at % 2 ? `set${at}/` : ''}${at}.txt`, '1'])
  const work = ['src/deep/in/new.ts', 'train.py']
  repo.write(Object.fromEntries([...data, ...work.map((path) => [path, 'x'.repeat(2000)])]))
  const { tree, leftOut } = await uncommittedTree(repo.root)
  expect([repo.git('diff', '--name-only', 'HEAD', tree, '--', ':!data'), leftOut.length]).toEqual([
    work.join('\n'),
    4602,
  ])
})
