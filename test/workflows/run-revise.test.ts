import { existsSync } from 'node:fs'
import { expect, test } from 'vitest'
import { commitMessageOf } from '../../src/workflows/run/commit.ts'
import { woken } from '../support/hub.ts'
import { decision, handoff } from '../support/repository.ts'
import { fix, never, runRig } from '../support/runs.ts'

const adding =
  (name: string, more = {}) =>
  ({ write }) => {
    write({ [name]: 'more\n' })
    return handoff(more)
  }
const paths = ({ evidence }) => evidence.changes.files.map(({ path }) => path)
const sessions = (rig) => new Set(rig.turns.worker.map(({ sessionId }) => sessionId))

test("an owner's message sets a completed run going in the same session, past its cap; nobody else's does", async () => {
  const rig = await runRig()
  const run = await rig.run({ maxTurns: 1 })
  const eve = await rig.add('eve')
  const mel = await rig.add('mel', 'human')
  expect(woken(await eve.send(run.threadId, '@app-runs by an agent'))).toEqual([])
  expect(woken(await rig.alice.send(run.threadId, 'only a remark', { intent: 'fyi' }))).toEqual([])
  expect(woken(await rig.alice.send(run.threadId, '@eve have a look'))).toEqual(['eve'])
  expect((await mel.send(run.threadId, 'by a member')).warnings).toEqual([expect.stringContaining('only an owner')])
  expect(await rig.call('runs.get', { id: run.id })).toMatchObject({ status: 'completed', active: false })

  rig.roles.worker = adding('more.txt')
  expect(woken(await rig.alice.send(run.threadId, 'add more'))).toEqual(['app-runs'])
  expect(await rig.call('runs.get', { id: run.id })).toMatchObject({ status: 'working', verified: false })
  const revised = await rig.stopped(run)
  expect(revised).toMatchObject({ status: 'completed', turns: 2 })
  expect(paths(revised)).toEqual(['more.txt', 'state.txt'])
  expect(sessions(rig).size).toBe(1)
  for (const { prompt } of [rig.turns.worker[1], rig.turns.supervisor[1]]) {
    expect(prompt).toMatch(/<from-people-\w+>\nalice \(\w+\): add more\n<\/from-people/)
  }
  expect(rig.turns.worker[1].prompt).not.toContain('commitMessage')
})

test('a run that is sent back says who speaks, wakes nobody, and amends its commit', async () => {
  const rig = await runRig()
  const bob = await rig.add('bob')
  rig.roles.worker = (turn) => ({ ...fix(turn), commitMessage: 'fix: the state\n\nIt was bad.' })
  const run = await rig.run({ isolation: 'worktree', goal: 'Use the key hunter2' })
  const log = () => rig.repo.git('log', '--format=%B', `main..${run.workspace.branch}`)
  expect([run.base, log()]).toEqual(['main', `fix: the state\n\nIt was bad.\n\nBullpen-Run: ${run.id}`])

  rig.roles.worker = adding('more.txt', { commitMessage: 'fix: the state, and more' })
  await rig.revise(run, 'The merge is red, @bob', 'app-runs')
  expect(await rig.stopped(run)).toMatchObject({ status: 'completed', turns: 2 })
  expect(rig.turns.worker[1].prompt).toMatch(/by no person.*<sent-back-\w+>\napp-runs .*The merge is red/s)
  expect(rig.turns.worker[1].prompt).not.toContain('from-people')
  expect([log(), await bob.inbox()]).toEqual([`fix: the state, and more\n\nBullpen-Run: ${run.id}`, []])

  rig.roles.worker = () => handoff({ commitMessage: 'Reworded' })
  await rig.revise(run, 'Reword it')
  await rig.stopped(run)
  expect(log()).toBe(`Reworded\n\nBullpen-Run: ${run.id}`)
  expect(rig.repo.git('diff', '--name-only', 'main', run.workspace.branch)).toBe('more.txt\nstate.txt')
})

test("an applied run starts again at the same path from its base's tip, even while its worker is taken", async () => {
  const rig = await runRig()
  const run = await rig.run({ isolation: 'worktree' })
  await rig.call('runs.apply', { id: run.id })
  expect(existsSync(run.workspace.root)).toBe(false)
  rig.repo.commit({ 'later.txt': 'later\n' })
  rig.repo.git('switch', '--quiet', '--create', 'other', 'HEAD~2')
  rig.roles.worker = never
  await rig.start()
  await rig.reached('worker', 2)

  rig.roles.worker = adding('more.txt')
  await rig.revise(run, 'add more')
  const revised = await rig.stopped(run)
  expect(revised).toMatchObject({ status: 'completed', applied: false, workspace: run.workspace })
  expect([paths(revised), revised.baseline[0].exitCode]).toEqual([['more.txt'], 0])
  expect(rig.repo.git('rev-parse', `${run.workspace.branch}^`)).toBe(rig.repo.git('rev-parse', 'main'))
  expect(rig.turns.worker[2]).toMatchObject({ agent: `app-worker-${run.id}`, sessionId: rig.turns.worker[0].sessionId })
})

test('a run that cannot take a request says why, and how to go on', async () => {
  const rig = await runRig()
  const run = await rig.run({ budget: 'tokens=150' })
  await expect(rig.revise(run, 'more')).rejects.toThrow('over its budget')
  expect((await rig.alice.send(run.threadId, 'more')).warnings).toEqual([expect.stringContaining('--budget AMOUNT')])
  expect(await rig.resume(run, { budget: 'tokens=5k' })).toMatchObject({ status: 'completed', turns: 1 })

  rig.roles.worker = never
  const rival = await rig.start()
  await expect(rig.revise(run, 'more')).rejects.toThrow(`${rival.id} is working`)
  await rig.call('runs.cancel', { id: rival.id })
  await expect(rig.revise(rival, 'more')).rejects.toThrow('is cancelled')

  rig.roles.worker = fix
  await rig.revise(run, 'more')
  expect(await rig.stopped(run)).toMatchObject({ status: 'completed', turns: 2 })
})

test('an active run and an interrupted one take a request as their next input', async () => {
  const rig = await runRig()
  rig.roles.worker = never
  const run = await rig.start({ maxTurns: 1 })
  await rig.reached('worker')
  await rig.revise(run, 'while active')
  await rig.call('runs.interrupt', { id: run.id })
  rig.roles.worker = fix
  await rig.revise(run, 'while interrupted')
  expect(await rig.stopped(run)).toMatchObject({ status: 'completed' })
  expect(rig.turns.worker[1].prompt).toMatch(/from-people.*while active.*while interrupted/s)
})

test.each([
  [{ summary: 'Fixed it. It was bad.' }, 'Fixed it.\n\nFixed it. It was bad.\n\nBullpen-Run: ab\n'],
  [{ summary: '' }, 'Run ab\n\nBullpen-Run: ab\n'],
  [{ commitMessage: 'fix: it\nWhy.\n\nFixes: #1' }, 'fix: it\n\nWhy.\n\nFixes: #1\nBullpen-Run: ab\n'],
  [{ commitMessage: 'fix: it\n\nBullpen-Run: forged' }, 'fix: it\n\nBullpen-Run: ab\n'],
])('the commit message for %j', (given, message) => {
  expect(commitMessageOf('ab', handoff(given))).toBe(message)
})

test.each(['none', 'worktree'])(
  'a run as 0.1.0 stored it is resumed, and revised, with isolation %s',
  async (isolation) => {
    const rig = await runRig()
    const fields =
      'status detail blockedBy turns workspace startTree baseline handoff evidence decisions settings stage halt serial round next unheard samples staleReviews laneErrors lanesOffUntil spent'
    const age = () =>
      rig.store.write(async ({ db }) => {
        const row = await db.selectFrom('workflows').selectAll().executeTakeFirstOrThrow()
        const state = Object.entries(JSON.parse(row.state)).filter(([key]) => fields.split(' ').includes(key))
        const setup = JSON.stringify({ ...JSON.parse(row.setup), base: undefined })
        await db
          .updateTable('workflows')
          .set({ setup, state: JSON.stringify(Object.fromEntries(state)) })
          .execute()
      })
    rig.roles.supervisor = (_, number) => decision(number === 1 ? 'blocked' : 'complete')
    const run = await rig.run({ isolation })
    await age()
    expect(await rig.resume(run)).toMatchObject({ status: 'completed', turns: 2 })
    await age()
    rig.roles.worker = adding('more.txt')
    await rig.alice.send(run.threadId, 'add more')
    const revised = await rig.stopped(run)
    expect([revised.status, paths(revised), sessions(rig).size]).toEqual(['completed', ['more.txt', 'state.txt'], 1])
  },
)
