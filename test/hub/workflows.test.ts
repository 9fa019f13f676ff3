import { expect, onTestFinished, test } from 'vitest'
import { startHub, woken } from '../support/hub.ts'
import { refused } from '../support/refusal.ts'

const ROLE = { harness: 'claude', mode: 'default' }
const NUMBERS =
  'checkMinutes checkOutputCharacters maxTurns turnMinutes retries retrySeconds retryMaxSeconds reasks stallRepeats diffCharacters laneCount laneErrorTurns lanePauseTurns'
const SETTINGS = {
  ...Object.fromEntries(NUMBERS.split(' ').map((name) => [name, 2])),
  ...{ worker: ROLE, supervisor: ROLE, permissions: 'edits', checks: [], checksFrom: 'detected' },
  ...{ budget: null, setupCommand: null, copyFiles: [] },
}

/** A run in a hub whose runner answers host calls and drives nothing: the test is the driver. */
async function setUp() {
  const team = await startHub()
  const runnerNamed = async (name: string) => {
    const runner = team.as((await team.alice.call('runners.add', { name })).token)
    return { ...runner, hostId: (await runner.call('hosts.register', { name })).id }
  }
  const runner = await runnerNamed('box')
  const { hostId } = runner
  const answers = {
    workflow: () => ({
      goal: 'A goal',
      project: 'app',
      cwd: '/app',
      checkout: '/app',
      projectRoot: '/app',
      warnings: [],
      settings: SETTINGS,
    }),
    prepare: ({ spec: { name: _, ...spec } }) => {
      const project = { name: 'app', root: '/app' }
      return { spec, project, checkout: '/app', permissions: spec.permissions ?? 'edits', maySpawn: true, warnings: [] }
    },
  }
  const stopping = new AbortController()
  const { seq } = await runner.call('hub.info', {})
  const serving = (async () => {
    for await (const _ of runner.client.events({ after: seq, signal: stopping.signal })) {
      for (const { id, call } of await runner.call('hosts.calls', { hostId }))
        await runner.call('hosts.reply', { hostId, callId: id, result: answers[call.kind]?.(call) })
    }
  })()
  onTestFinished(() => {
    stopping.abort()
    return serving
  })
  const run = await team.alice.call('runs.start', { goal: 'A goal', cwd: '/app' })
  const take = async () => team.as((await runner.call('workflows.take', { hostId, id: run.id })).token)
  return { ...team, runner, runnerNamed, run, take }
}

const checkpoint = (driver, number: number, more = {}) =>
  driver.call('workflows.checkpoint', { number, state: { turns: number }, activity: 'active', ...more })

test('a workflow has one driver, on its own runner, and a repeated checkpoint changes nothing', async () => {
  const { take, run, alice, runnerNamed, runner } = await setUp()
  const first = await take()
  const notices = [{ text: 'Said once' }]
  await checkpoint(first, 1, { notices })
  await checkpoint(first, 1, { notices })
  expect((await alice.read(run.threadId)).filter(({ text }) => text === 'Said once')).toHaveLength(1)

  const second = await take()
  await refused(checkpoint(first, 2), 'unauthorized')
  await refused(first.send('#team', 'Still here'), 'unauthorized')
  await refused(checkpoint(alice, 2), 'forbidden', 'driver')
  const other = await runnerNamed('other')
  for (const hostId of [other.hostId, runner.hostId]) {
    await refused(other.call('workflows.take', { hostId, id: run.id }), 'conflict')
  }
  await checkpoint(second, 7, { activity: 'ended' })
  await refused(second.inbox(), 'unauthorized')
  expect(await alice.call('runs.list', {})).toMatchObject([{ id: run.id, turns: 7, active: false }])
})

test('a workflow cannot stop while a signal waits', async () => {
  const { take, run, alice } = await setUp()
  const driver = await take()
  const sent = await alice.send(run.threadId, 'One more thing')
  expect(await checkpoint(driver, 1, { activity: 'ended' })).toEqual({ saved: false })
  const [signal] = await driver.call('workflows.signals', {})
  expect(signal).toMatchObject({ type: 'message', author: 'alice', text: 'One more thing' })
  expect(await checkpoint(driver, 2, { activity: 'ended', upTo: signal.seq })).toEqual({ saved: true })
  expect(await alice.deliveries(sent)).toMatchObject([{ state: 'acked' }])
  expect(woken(await alice.send(run.threadId, 'Too late'))).toEqual([])
})

test("a driver can neither take over others' agents nor give its own more than the owner gave", async () => {
  const { take, add, runner, alice } = await setUp()
  const driver = await take()
  const spec = { harness: 'claude', cwd: '/app', permissions: 'full', permissionMode: 'bypassPermissions' }
  await add('bob')
  await alice.call('agents.spawn', { name: 'carol', harness: 'claude', cwd: '/app' })
  for (const name of ['alice', 'bob', 'carol'])
    await refused(driver.call('workflows.spawn', { name, spec }), 'conflict')
  await refused(driver.call('agents.spawn', { name: 'eve' }), 'forbidden')
  await refused(driver.call('members.rotate', { name: 'app-runs' }), 'forbidden')

  await driver.call('workflows.spawn', { name: 'app-worker', spec })
  const taken = await runner.call('hosts.take', { hostId: runner.hostId, member: 'app-worker' })
  expect(taken.spec).toEqual({ harness: 'claude', cwd: '/app', permissions: 'edits', maySpawn: false })
  for (const input of [{ name: 'app-worker' }, { name: 'carol', to: 'app-worker' }]) {
    await refused(alice.call('handoffs.request', input), 'conflict', 'app-worker is working for')
  }
})

test('a step is asked once, lasts until the agent has dealt with what a person added, and keeps its outcome', async () => {
  const { take, run, alice, hosted } = await setUp()
  const [driver, bob] = [await take(), await hosted('bob')]
  const step = {
    key: 'one',
    agent: 'bob',
    text: 'Do it',
    brief: 'At length',
    rights: 'write',
    steerable: true,
    headline: 'summary',
  }
  const standing = async () => (await driver.call('workflows.step', { key: 'one' })).step
  expect(await standing()).toBeNull()
  await driver.call('workflows.ask', step)
  await driver.call('workflows.ask', step)

  const turn = await bob.wake()
  expect(turn.deliveries).toMatchObject([{ message: { text: 'Do it', details: 'At length', hop: 0 } }])
  await alice.send(run.threadId, 'And this')
  await turn.say('{"summary": "First"}')
  expect((await standing()).state).toBe('waiting')
  await bob.answer('{"summary": "Second"}')
  expect(await standing()).toEqual({ state: 'answered', text: '{"summary": "Second"}' })

  await driver.call('workflows.dismiss', {})
  expect((await standing()).state).toBe('answered')
  expect((await alice.read(run.threadId)).slice(1).map(({ text, details }) => details ?? text)).toEqual([
    'Do it',
    'And this',
    'First',
    'Second',
  ])
  expect(await driver.inbox()).toEqual([])
})

test('a run says what it waits for: a budget, then an approval, then its runner', async () => {
  const { take, run, alice, runner, as, advance } = await setUp()
  const driver = await take()
  await driver.call('workflows.spawn', { name: 'bob', spec: { harness: 'claude', cwd: '/app' } })
  const bob = as((await runner.call('hosts.take', { hostId: runner.hostId, member: 'bob' })).token)
  await bob.call('agents.report', { state: 'ready' })
  const shown = () => alice.call('runs.get', { id: run.id })
  await alice.call('budgets.set', { agent: 'bob', limits: { turns: 1 } })
  await alice.send('@bob', 'Use it up')
  const { turn, deliveries } = await bob.call('turns.claim', {})
  const outcome = { kind: 'completed', text: 'Done' }
  await bob.call('turns.finish', { turnId: turn.id, seen: [deliveries[0].id], outcome })
  await driver.call('workflows.ask', { key: 'one', agent: 'bob', text: 'Do it', brief: '', rights: 'write' })

  const [stop] = await alice.call('escalations.list', {})
  expect(await shown()).toMatchObject({
    waits: [{ kind: 'escalation', id: stop.id, agent: 'bob' }],
    waitingFor: expect.stringContaining("bob's daily budget is used up"),
  })
  await alice.call('escalations.resolve', { id: stop.id, action: 'lift' })
  await bob.call('turns.claim', {})
  expect(await shown()).toMatchObject({ waits: [], waitingFor: null, usage: { turns: 1 } })

  const { id } = await bob.call('approvals.request', { key: 'k', tool: 'Bash', summary: 'rm', detail: 'rm -r build' })
  expect(await shown()).toMatchObject({ waits: [{ kind: 'approval', id, agent: 'bob' }], waitingFor: `approval ${id}` })
  advance(31)
  expect((await shown()).waits[0]).toMatchObject({ kind: 'runner' })
})

test('a name that is spawned in another place says so, and its old messages wait for a person', async () => {
  const { alice } = await setUp()
  const spawn = (more) => alice.call('agents.spawn', { name: 'carol', harness: 'claude', ...more })
  await spawn({ cwd: '/app' })
  await alice.call('agents.stop', { name: 'carol' })
  const sent = await alice.send('@carol', 'Delete the build folder')
  expect((await spawn({ defaultCwd: '/app' })).warnings).toEqual([
    expect.stringContaining('with 1 message in its inbox'),
  ])
  expect(await alice.deliveries(sent)).toMatchObject([{ state: 'pending' }])
  await alice.call('agents.pause', { name: 'carol' })
  await alice.call('agents.stop', { name: 'carol' })

  const { warnings } = await spawn({ cwd: '/elsewhere', permissions: 'full' })
  expect(warnings.slice(0, 2)).toEqual([
    expect.stringContaining('The name carol belongs to an agent that worked in /app'),
    expect.stringContaining(`bullpen retry ${sent.id}`),
  ])
  await alice.call('agents.resume', { name: 'carol' })
  const [held] = await alice.deliveries(sent)
  expect(held).toMatchObject({ state: 'held', retryable: true, reason: expect.stringContaining('another place') })
  expect(await alice.call('deliveries.retry', { id: held.id })).toMatchObject({ state: 'pending' })
})
