import { execFileSync } from 'node:child_process'
import { chmodSync, existsSync, readFileSync, renameSync, rmSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { expect, test } from 'vitest'
import { adviceOn } from '../../src/protocol/features/runs/report.ts'
import { refused } from '../support/refusal.ts'
import { handoff, repositoryAt } from '../support/repository.ts'
import { fix, runRig } from '../support/runs.ts'

const inWorktree = { isolation: 'worktree', lanes: 'off' }

test("a run's change is listed and shown, and lands with no check run again", async () => {
  const rig = await runRig({ env: { BULLPEN_PERMISSIONS: 'full' } })
  const counter = join(dirname(rig.repo.root), 'runs')
  const { id } = await rig.run({ ...inWorktree, checks: [`echo >> ${counter}; grep -q good state.txt`] })
  expect(await rig.call('changes.list', {})).toMatchObject([
    { state: 'ready', workflowId: id, author: 'app-worker', base: 'main', ahead: 1 },
  ])
  expect(adviceOn(await rig.call('runs.get', { id }))).toMatch(
    `\`bullpen diff ${id}\` shows it, and \`bullpen land ${id}\``,
  )
  expect((await rig.call('changes.diff', { ref: id.slice(0, 4) })).files).toMatchObject([{ path: 'state.txt' }])
  expect(await rig.call('changes.land', { refs: [id] })).toMatchObject([{ state: 'landed', verified: true }])
  expect(readFileSync(counter, 'utf8'), 'the baseline and the turn').toHaveLength(2)
  expect(await rig.call('runs.get', { id })).toMatchObject({ applied: true })
})

test("a commit on the base that breaks the run's check keeps it from landing, and its worker hears why", async () => {
  const rig = await runRig()
  const run = await rig.run({ ...inWorktree, checks: ['grep -q good state.txt && ! ls broken'] })
  rig.repo.commit({ broken: 'yes\n' })
  const before = rig.repo.git('rev-parse', 'main')
  rig.roles.worker = ({ cwd }) => rmSync(join(cwd, 'broken')) ?? handoff()
  await refused(rig.call('runs.apply', { id: run.id }), 'conflict', 'on top of main, `grep')
  expect(rig.repo.git('rev-parse', 'main')).toBe(before)

  expect(await rig.stopped(run)).toMatchObject({ status: 'completed', turns: 2 })
  expect(rig.turns.worker[1].prompt).toContain(before.slice(0, 7))
  await rig.call('runs.apply', { id: run.id })
  expect(rig.repo.git('ls-files')).toBe('state.txt')
})

test('a run lands on the branch that it began on, with what a second run did in its worktree', async () => {
  const rig = await runRig()
  rig.repo.git('switch', '--quiet', '--create', 'wip')
  rig.repo.commit({ 'half.txt': 'done\n' })
  const first = await rig.run(inWorktree)
  rig.roles.worker = ({ write }) => write({ 'second.txt': 'too\n' }) && handoff()
  expect(await rig.run({ cwd: first.workspace.cwd })).toMatchObject({ status: 'completed', project: 'app' })
  rig.repo.git('switch', '--quiet', 'main')

  await rig.call('runs.apply', { id: first.id })
  expect(rig.repo.git('ls-tree', '--name-only', 'main')).toBe('state.txt')
  expect(rig.repo.git('show', 'wip:state.txt', 'wip:second.txt')).toBe('good\ntoo')
})

test('work in a submodule or an ignored file is not complete until the commit holds it, and is never deleted', async () => {
  const rig = await runRig({ files: { '.gitignore': 'built\n' } })
  const library = repositoryAt(join(dirname(rig.repo.root), 'lib'), { 'old.txt': 'old\n' })
  rig.repo.git('-c', 'protocol.file.allow=always', 'submodule', '--quiet', 'add', library.root, 'vendor/lib')
  rig.repo.commit({})
  const moves = [
    ({ write }) => write({ 'vendor/lib/new.txt': 'new\n' }),
    ({ cwd }) => renameSync(join(cwd, 'vendor/lib/new.txt'), join(cwd, 'built')),
    ({ cwd }) => renameSync(join(cwd, 'built'), join(cwd, 'new.txt')),
  ]
  rig.roles.worker = (turn, number) => [moves[number - 1](turn), handoff()][1]
  const run = await rig.run({ ...inWorktree, checks: ['cat vendor/lib/new.txt || cat built || cat new.txt'] })
  expect(run).toMatchObject({ status: 'completed', turns: 3 })
  expect(rig.turns.worker[1].prompt).toContain('the commit cannot hold all of the work')
  expect(rig.turns.worker[2].prompt).toContain('in a new checkout of the work')
  await rig.call('runs.apply', { id: run.id })
  expect(rig.repo.read('new.txt')).toBe('new\n')
})

test("the project's hook judges the work, and what lands is signed", async () => {
  const rig = await runRig()
  const key = join(dirname(rig.repo.root), 'key')
  execFileSync('ssh-keygen', ['-q', '-t', 'ed25519', '-N', '', '-f', key])
  for (const pair of Object.entries({ 'gpg.format': 'ssh', 'user.signingKey': key, 'commit.gpgSign': 'true' }))
    rig.repo.git('config', ...pair)
  rig.repo.write({ '.git/hooks/pre-commit': '#!/bin/sh\n! grep -H ugly state.txt\n' })
  chmodSync(join(rig.repo.root, '.git/hooks/pre-commit'), 0o755)
  rig.roles.worker = (turn, number) =>
    number === 1 ? turn.write({ 'state.txt': 'good but ugly\n' }) && handoff() : fix(turn)
  const run = await rig.run(inWorktree)
  expect(run).toMatchObject({ status: 'completed', turns: 2 })
  expect(rig.turns.worker[1].prompt).toContain('state.txt:good but ugly')

  rig.repo.commit({ 'other.txt': 'other\n' })
  renameSync(key, `${key}.away`)
  await refused(rig.call('runs.apply', { id: run.id }), 'conflict', 'sign')
  renameSync(`${key}.away`, key)
  await rig.call('runs.apply', { id: run.id })
  expect(rig.repo.git('cat-file', 'commit', 'main')).toContain('BEGIN SSH SIGNATURE')
})

test('a run whose worktree was deleted is resumed and applied all the same', async () => {
  const rig = await runRig()
  rig.roles.worker = (turn, number) => (number === 1 ? handoff({ completionClaim: false }) : fix(turn))
  const blocked = await rig.run({ ...inWorktree, maxTurns: 1 })
  rmSync(blocked.workspace.root, { recursive: true })
  expect(await rig.resume(blocked, { maxTurns: 2 })).toMatchObject({ status: 'completed' })
  rmSync(blocked.workspace.root, { recursive: true })
  await rig.call('runs.apply', { id: blocked.id })
  expect([rig.repo.read('state.txt'), existsSync(blocked.workspace.root)]).toEqual(['good\n', false])
})
