// Ways in which teams of agents are known to lose work or to claim it falsely. The runner is real, the agents puppets.
import { mkdirSync, readFileSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished, test, vi } from 'vitest'
import { cueIn } from '../../src/demo/story-cues.ts'
import { temporaryDirectory } from '../support/files.ts'
import { startHub } from '../support/hub.ts'
import { type Play, puppetRunner } from '../support/puppet.ts'
import { handoff, repositoryAt } from '../support/repository.ts'
import { fix, never, runRig } from '../support/runs.ts'

async function rig(play: Play, settings = {}) {
  const directory = temporaryDirectory()
  const team = await startHub({ keepAwake: false, ...settings })
  const repo = repositoryAt(join(directory, 'app'), { 'BACKLOG.md': '# v1\n\n## First\n\nDo it.\n' })
  const runner = await puppetRunner({ ...team, directory, play, env: { BULLPEN_HARNESS: 'claude' } })
  onTestFinished(runner.stop)
  const ask = async (to: string) => team.alice.call('messages.wait', { id: (await team.alice.send(to, 'Hello')).id })
  return { ...team, repo, runner, ask, call: team.alice.call }
}

test('an idle day wakes no agent, whatever its wake policy and though it holds a task', async () => {
  const play = vi.fn(() => 'Hello.')
  const { call, ask, repo, advance, sweep } = await rig(play, { leaseSeconds: 1_000_000 })
  const names = ['mentions', 'all', 'digest']
  for (const wake of names) await call('agents.spawn', { name: `on-${wake}`, cwd: repo.root, wake })
  const { id } = await call('tasks.create', { title: 'Some day', owner: 'on-all' })
  await expect.poll(() => call('inbox.list', { member: 'on-all' })).toEqual([])
  play.mockClear()

  for (let quarters = 0; quarters < 24 * 4; quarters++) {
    advance(15 * 60)
    await sweep()
  }
  // An agent takes its deliveries in order, so any that the day had made would come before these.
  for (const wake of names) await ask(`@on-${wake}`)
  expect(play).toHaveBeenCalledTimes(names.length)
  expect(await call('tasks.get', { id })).toMatchObject({ state: 'claimed' })
})

test("uncommitted work in a run's worktree outlasts a wiped temporary directory and a restart", async () => {
  const { start, roles, turns, reached, runner, stopped, repo } = await runRig()
  const scratch = temporaryDirectory()
  vi.stubEnv('TMPDIR', scratch)
  onTestFinished(() => void vi.unstubAllEnvs())
  roles.worker = (turn) => fix(turn) && never()
  const started = await start({ isolation: 'worktree' })
  await reached('worker')

  roles.worker = () => handoff()
  await runner.restart(() => {
    rmSync(scratch, { recursive: true })
    mkdirSync(scratch)
  })
  expect(await stopped(started)).toMatchObject({ status: 'completed', verified: true })
  expect(turns.worker.at(-1).cwd).toBe(turns.worker[0].cwd)
  expect(repo.git('show', `bullpen/run-${started.id}:state.txt`)).toBe('good')
})

test('an agent that is renamed keeps its worktree and its session, also once the worktree was cleaned up', async () => {
  const { call, ask, repo } = await rig(({ write, cwd }) => write({ 'notes.txt': 'Mine' }) && cwd)
  const { cwd, sessionId, branch } = await call('agents.spawn', { name: 'bob', cwd: repo.root, worktree: true })
  await ask('@bob')
  await call('members.rename', { name: 'bob', to: 'rob' })
  const respawn = async (meanwhile = () => {}) => {
    await call('agents.stop', { name: 'rob' })
    meanwhile()
    return call('agents.spawn', { name: 'rob' })
  }

  expect(await respawn()).toMatchObject({ cwd, sessionId, branch })
  expect(readFileSync(join(cwd, 'notes.txt'), 'utf8')).toBe('Mine')
  expect(await respawn(() => repo.git('worktree', 'remove', '--force', cwd))).toMatchObject({ cwd, sessionId, branch })
  expect((await ask('@rob')).answer.text).toBe(cwd)
})

test('a worker that says it is done and has changed nothing gets no pull request, and its task stays open', async () => {
  const setbacks: string[] = []
  const { call, repo } = await rig(({ prompt }) => {
    const { step, setback } = cueIn(prompt)
    if (step === 'implement' && setback) return setbacks.push(setback) && never()
    return { summary: 'All done.', approved: true, done: true, issues: [{ number: 1 }] }
  })
  await call('milestones.start', { name: 'v1', cwd: repo.root, reviewerHarness: 'claude' })
  await expect.poll(() => call('approvals.list', {})).toHaveLength(1)
  await call('approvals.answer', { id: (await call('approvals.list', {}))[0].id, allow: true })

  await expect.poll(() => setbacks).toEqual([expect.stringContaining('No file has changed')])
  expect(await call('milestones.get', { id: 'v1' })).toMatchObject({ issues: [{ pull: null }] })
  expect(await call('tasks.list', {})).toMatchObject([{ state: 'claimed' }])
})
