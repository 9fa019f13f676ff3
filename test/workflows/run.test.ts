import { existsSync, readFileSync } from 'node:fs'
import { expect, test } from 'vitest'
import { markdownReport } from '../../src/protocol/features/runs/report.ts'
import { temporaryDirectory } from '../support/files.ts'
import { woken } from '../support/hub.ts'
import { gate } from '../support/offline.ts'
import { refused } from '../support/refusal.ts'
import { decision, handoff } from '../support/repository.ts'
import { CHECK, fix, never, runRig } from '../support/runs.ts'

test('the thread reads as an account of the run, and names in it wake nobody', async () => {
  const rig = await runRig()
  const bob = await rig.add('bob')
  rig.roles.worker = (turn) =>
    `Here it is:\n\`\`\`json\n${JSON.stringify({ ...fix(turn), summary: 'Done, @bob.' })}\n\`\`\``
  const run = await rig.run({ goal: 'Make it good for @bob <img src=x>' })

  expect(await rig.thread(run)).toEqual([
    expect.stringContaining('Make it good for @bob'),
    `Working in place, in ${rig.repo.root}.`,
    `Baseline: \`${CHECK}\` failed (exit 1).`,
    'Turn 1 of 24: app-worker, work on the goal.',
    'Done, @bob.',
    `Tree ${run.evidence.tree.slice(0, 12)} (1 file changed, +1 -1): \`${CHECK}\` passed.`,
    `app-supervisor-${run.id}, review turn 1.`,
    'I say complete.',
    'The supervisor says complete.',
    expect.stringContaining('The run is completed.'),
  ])
  expect([await bob.inbox(), rig.runner.errors]).toEqual([[], []])
  expect([rig.turns.worker[0].rights, rig.turns.supervisor[0].rights]).toEqual(['write', 'read'])
  expect(markdownReport(run)).toContain('for \\@bob \\<img src=x\\>')
  expect((await rig.call('members.list', {})).map(({ name }) => name)).not.toContain(`app-supervisor-${run.id}`)
})

test('a run waits out a team pause, and with only a blank check and no changes completes as unverified, its empty diff noted', async () => {
  const rig = await runRig({ env: { BULLPEN_CHECKS: '[" "]' } })
  rig.roles.worker = () => handoff()
  await rig.call('agents.pauseAll', {})
  const started = await rig.start({ checks: undefined })
  await expect.poll(async () => (await rig.call('runs.get', { id: started.id })).waitingFor).toMatch(/paused/)
  await rig.call('agents.resumeAll', {})
  const run = await rig.stopped(started)
  expect(run.settings).toMatchObject({ checks: [], checksFrom: 'settings' })
  expect(run).toMatchObject({ status: 'completed', verified: false, evidence: { concerns: [{ kind: 'empty-diff' }] } })
  expect(rig.turns.supervisor[0].prompt).toMatch(/has no checks.*No file has changed/s)
})

test('invalid output is asked for again a bounded number of times, and resuming asks afresh', async () => {
  const rig = await runRig()
  rig.roles.worker = (turn, number) => ['All done!', '[silent]', { summary: 5 }, 'Really.'][number - 1] ?? fix(turn)
  const run = await rig.run()
  expect(run).toMatchObject({ status: 'blocked', blockedBy: 'error', turns: 0 })
  expect(run.detail).toMatch(/No valid answer came in 3 tries.*summary/)
  expect(rig.turns.worker[1].prompt).toMatch(/held no JSON object.*completionClaim/s)
  expect(await rig.resume(run)).toMatchObject({ status: 'completed', turns: 1 })
  expect(new Set(rig.turns.worker.map(({ sessionId }) => sessionId)).size).toBe(1)
})

test('transient errors and a turn that hangs are retried three times, and other errors not at all', async () => {
  const rig = await runRig()
  rig.roles.worker = () => new Error('API Error: 529 overloaded')
  const run = await rig.run()
  expect([run.detail, rig.turns.worker.length]).toEqual([expect.stringContaining('(after 3 retries)'), 4])

  rig.roles.worker = () => new Error('API Error: 401 invalid key')
  expect([(await rig.resume(run)).detail, rig.turns.worker.length]).toEqual([expect.stringContaining('invalid key'), 5])

  rig.roles.worker = never
  expect((await rig.run({ turnMinutes: 0.0005 })).detail).toMatch(/timed out.*after 3 retries/)
  expect(await rig.call('agents.list', {})).toMatchObject([{ name: 'app-worker', status: 'stopped', inbox: 0 }])
})

test("a person's message is never lost: it joins a turn, overtakes a review, waits out a stop and unblocks a run", async () => {
  const rig = await runRig()
  const review = gate()
  rig.roles.worker = async (turn, number) => {
    if (number === 1) await expect.poll(() => turn.steers.join()).toContain('in the turn')
    return number === 2 ? never() : fix(turn)
  }
  rig.roles.supervisor = (_, number) => review.opened.then(() => decision(number === 2 ? 'blocked' : 'complete'))
  const run = await rig.start()
  const say = async (text: string) => woken(await rig.alice.send(run.threadId, text))

  await rig.reached('worker')
  expect(await say('in the turn')).toEqual(['app-worker'])
  await rig.reached('supervisor')
  expect(await say('during the review')).toEqual(['app-runs'])
  expect(await say(`@app-supervisor-${run.id} to the supervisor`)).toEqual(['app-runs'])
  const eve = await rig.add('eve')
  expect(woken(await eve.send(run.threadId, '@app-runs from an agent'))).toEqual([])
  review.open()
  await rig.reached('worker', 2)
  expect(rig.turns.worker[1].prompt).toMatch(/from-people.*during the review.*to the supervisor/s)

  await say('cut short')
  expect(await rig.call('runs.interrupt', { id: run.id })).toMatchObject({ status: 'interrupted', active: false })
  await say('while stopped')
  expect(await rig.resume(run)).toMatchObject({ status: 'blocked', blockedBy: 'supervisor' })
  expect(rig.turns.worker[2].prompt).toMatch(/from-people.*during the review.*cut short.*while stopped/s)

  await say('here is the key')
  expect(await rig.stopped(run)).toMatchObject({ status: 'completed', turns: 3 })
  expect(rig.turns.worker[3].prompt).toMatch(/from-people.*here is the key/s)
  expect(rig.turns.supervisor[2].prompt).toMatch(/from-people.*in the turn.*here is the key/s)
})

test('a message that arrives just before the last checkpoint still gets its turn', async () => {
  let say = async () => {}
  const rig = await runRig({
    async around(name, input, call) {
      if (name === 'workflows.checkpoint' && input.activity === 'ended' && rig.turns.worker.length === 1) await say()
      return call()
    },
  })
  rig.roles.supervisor = () => started.then(() => decision())
  const started = rig.start({ isolation: 'worktree' }).then((run) => {
    say = () => rig.alice.send(run.threadId, 'one more thing')
    return run
  })
  expect(await rig.stopped(await started)).toMatchObject({ status: 'completed', turns: 2 })
  expect(rig.turns.worker[1].prompt).toContain('one more thing')
})

test('an edit between the confirmation and the end, as while a hub is down, is checked too', async () => {
  const rig = await runRig({
    around(name, input, call) {
      const isConfirmed = name === 'workflows.checkpoint' && input.state.halt?.status === 'completed'
      if (isConfirmed) rig.repo.write({ 'state.txt': 'bad again\n' })
      return call()
    },
  })
  expect(await rig.run({ maxTurns: 1 })).toMatchObject({ status: 'blocked', evidence: { checks: [{ exitCode: 1 }] } })
})

test('rewording does not defeat the stall guard, and a budget blocks until it is raised', async () => {
  const rig = await runRig()
  rig.roles.worker = (_, number) =>
    handoff({ summary: `Idea ${number}`, plan: [{ step: `Try ${number}`, status: 'pending' }] })
  rig.roles.supervisor = (_, number) => decision('continue', { nextInstruction: `Way ${number}` })
  const run = await rig.run()
  expect(run).toMatchObject({ blockedBy: 'stall', turns: 3, usage: { tokens: 600 } })

  await refused(rig.resume(run, { budget: 'tokens=600' }), 'conflict', 'over its budget')
  rig.roles.worker = fix
  rig.roles.supervisor = () => decision()
  expect(await rig.resume(run, { budget: 'tokens=700' })).toMatchObject({ blockedBy: 'budget', turns: 4 })
  expect(await rig.resume(run, { budget: 'tokens=5k' })).toMatchObject({ status: 'completed', turns: 4 })
})

test('checks that keep changing the tree block the run until git ignores the files', async () => {
  const rig = await runRig()
  const run = await rig.run({ checks: [`echo run >> runs.log; ${CHECK}`] })
  expect(run).toMatchObject({ blockedBy: 'checks', detail: expect.stringContaining('runs.log'), decisions: [] })
  rig.repo.write({ '.gitignore': '*.log\n' })
  expect(await rig.resume(run)).toMatchObject({ status: 'completed', turns: 1 })
})

test('in plan mode nothing may be written until the supervisor accepts the plan', async () => {
  const rig = await runRig()
  rig.roles.worker = (turn) => (turn.rights === 'read' ? handoff() : fix(turn))
  rig.roles.supervisor = (_, number) => decision(number === 1 ? 'repair' : 'complete')
  expect(await rig.run({ mode: 'plan', supervisorMode: 'plan' })).toMatchObject({ status: 'completed', turns: 3 })
  expect(rig.turns.worker.map(({ rights }) => rights)).toEqual(['read', 'read', 'write'])
  expect(rig.turns.supervisor[0].prompt).toContain(readFileSync('prompts/run/supervisor-plans.md', 'utf8').trim())
})

test('a second run takes a worktree and a worker of its own; cancelling it saves its work', async () => {
  const rig = await runRig()
  rig.roles.worker = ({ write, agent }) => {
    write({ [`${agent}.txt`]: 'half done' })
    return never()
  }
  const first = await rig.start()
  await refused(rig.start({ isolation: 'none' }), 'conflict', first.id)
  const second = await rig.start()
  expect(second.settings).toMatchObject({
    isolation: 'worktree',
    lanes: 'adaptive',
    worker: { name: `app-worker-${second.id}` },
  })
  await rig.reached('worker', 2)
  await refused(rig.call('runs.apply', { id: second.id }), 'conflict', 'only a completed one')

  const cancelled = await rig.call('runs.cancel', { id: second.id })
  const ref = `refs/bullpen/saved/run-${second.id}`
  expect(cancelled).toMatchObject({ status: 'cancelled', detail: expect.stringContaining(ref) })
  expect(rig.repo.git('show', `${ref}:app-worker-${second.id}.txt`)).toBe('half done')
  expect(existsSync(cancelled.workspace.root)).toBe(false)
  await refused(rig.resume(second), 'conflict', 'cancelled')
  await rig.call('runs.cancel', { id: first.id })
  expect(rig.repo.read('app-worker.txt')).toBe('half done')
})

test("applying refuses to touch the person's uncommitted changes or to leave a conflict", async () => {
  const rig = await runRig()
  const { id } = await rig.run({ isolation: 'worktree' })
  const apply = () => rig.call('runs.apply', { id })
  rig.repo.write({ 'state.txt': 'mine\n' })
  await refused(apply(), 'conflict', 'state.txt')
  expect(rig.repo.read('state.txt')).toBe('mine\n')
  rig.repo.commit({})
  await refused(apply(), 'conflict', 'conflicts with main in state.txt')
  expect(rig.repo.git('status', '--porcelain')).toBe('')
  expect(await rig.stopped({ id })).toMatchObject({ status: 'completed', turns: 2 })
  expect(rig.turns.worker[1].prompt).toContain('these files hold conflict markers: state.txt')

  rig.repo.commit({ 'other.txt': 'other' })
  rig.repo.write({ 'other.txt': 'uncommitted' })
  expect(await apply()).toMatchObject({ applied: true, notes: [expect.stringContaining('1 check passed')] })
  expect([rig.repo.read('state.txt'), rig.repo.read('other.txt')]).toEqual(['good\n', 'uncommitted'])
  expect(rig.repo.git('for-each-ref', '--format=%(refname)')).toBe('refs/heads/main')
})

test('a named agent is borrowed and then goes back to what it was', async () => {
  const rig = await runRig()
  const before = await rig.call('agents.spawn', {
    name: 'bob',
    harness: 'claude',
    cwd: rig.repo.root,
    model: 'm1',
    permissions: 'ask',
  })
  const run = await rig.run({ agent: 'bob', isolation: 'worktree' })
  expect(run).toMatchObject({
    status: 'completed',
    settings: { permissions: 'ask', worker: { name: 'bob', model: 'm1' } },
  })
  expect(rig.turns.worker[0].cwd).toBe(run.workspace.root)
  expect(await rig.call('agents.list', {})).toMatchObject([
    { name: 'bob', status: 'idle', cwd: before.cwd, sessionId: before.sessionId },
  ])
})

test('a run that cannot work is refused with its cause, and leaves nothing', async () => {
  const rig = await runRig()
  await refused(rig.start({ cwd: temporaryDirectory() }), 'invalid_input', 'not in a git repository')
  await refused(rig.start({ supervisorHarness: 'codex' }), 'harness_unavailable')
  await refused(rig.start({ budget: 'lots' }), 'invalid_input', 'not a budget')
  await refused(rig.start({ goal: ' ' }), 'invalid_input', 'goal')
  await refused(rig.start({ agent: 'alice' }), 'conflict', 'not a spawned agent')
  const bob = await rig.hosted('bob')
  await refused(bob.call('runs.start', { goal: 'Run this', cwd: rig.repo.root }), 'forbidden', 'Only an owner')
  await refused(rig.call('runs.get', { id: '%' }), 'not_found')
  // The runner has a good reading of the settings by now, which must not stand in for these.
  rig.repo.write({ '.bullpen/config.yaml': 'checks: [' })
  await refused(rig.start(), 'invalid_settings', 'config.yaml')
  expect(await rig.call('runs.list', {})).toEqual([])
})

test('a turn that a person aborts blocks the run rather than being asked for again', async () => {
  const rig = await runRig()
  rig.roles.worker = never
  const run = await rig.start()
  await rig.reached('worker')
  await rig.call('agents.interrupt', { name: 'app-worker' })
  expect([(await rig.stopped(run)).detail, rig.turns.worker.length]).toEqual([
    expect.stringContaining('alice interrupted it'),
    1,
  ])
})

test('a budget of cost that cannot count the agents of a run says so, once', async () => {
  const rig = await runRig()
  rig.roles.worker = fix
  const run = await rig.run({ budget: 'cost=20' })
  expect((await rig.alice.read('#alerts')).map(({ text }) => text)).toEqual([
    expect.stringContaining(`app-worker does not count towards the cost in the budget of the run ${run.id}`),
  ])
})
