import { expect, test } from 'vitest'
import { texts } from '../support/hub.ts'
import { hubWithRunner } from '../support/placed.ts'
import { refused } from '../support/refusal.ts'

async function withBob(options = {}, settings = {}) {
  const team = await hubWithRunner(settings)
  const bob = await team.spawn('bob', options)
  await team.alice.send('#app', '@bob port the parser', { artifacts: ['src/parse.ts'] })
  await (await bob.wake()).say('Half of it is done')
  const task = await team.alice.call('tasks.create', { title: 'Parser' })
  await bob.call('tasks.claim', { id: task.id })

  /** The session that the runner starts in place of the first. */
  async function successor() {
    await team.sweep()
    await expect.poll(() => team.sessions.bob.token).not.toBe(bob.token)
    return team.sessions.bob
  }
  async function stateOf({ id }) {
    await team.sweep()
    return team.alice.call('handoffs.get', { id })
  }
  const handOff = (more = {}) => team.alice.call('handoffs.request', { name: 'bob', ...more })
  return { ...team, bob, task, successor, stateOf, handOff }
}

test('the old session writes, and the fresh one gets the briefing first, then the inbox, with the tasks', async () => {
  const { alice, bob, task, successor, stateOf, handOff, specs } = await withBob({ model: 'opus' })
  await alice.send('#app', '@bob before')
  const racing = await Promise.allSettled([handOff({ harness: 'codex' }), handOff({ harness: 'codex' })])
  expect(racing.flatMap(({ reason }) => reason?.message ?? [])).toEqual([
    expect.stringContaining('already handing off'),
  ])
  const handoff = racing.find(({ value }) => value).value
  const { deliveries } = await alice.send('#app', '@bob during')
  expect(deliveries).toMatchObject([{ state: 'held', reason: expect.stringContaining('takes over') }])

  const writing = await bob.wake()
  expect(writing.texts).toEqual(['bob is handing off to a fresh session on codex, because alice asked.'])
  await writing.say('Goal: the parser')
  const fresh = await successor()
  await refused(bob.inbox(), 'unauthorized')
  expect(specs.bob).toEqual({ harness: 'codex', cwd: '/app' })

  const { turn, deliveries: handed } = await fresh.call('turns.claim', {})
  expect(turn).toMatchObject({ rights: 'write', conversation: handoff.threadId })
  expect(handed).toMatchObject([{ cause: 'take-over', message: { text: 'Goal: the parser' } }])
  await (await fresh.wake()).say('Going on')
  expect(await stateOf(handoff)).toMatchObject({ state: 'claimed', source: 'agent' })
  await refused(fresh.call('handoffs.request', { fullness: 0.9 }), 'conflict', 'only just taken over')
  expect((await fresh.wake()).texts).toEqual(['@bob before', '@bob during'])
  expect((await fresh.call('recall.get', {})).tasks).toMatchObject([{ id: task.id }])
  expect(texts(await alice.read(handoff.threadId)).slice(1)).toEqual(['Goal: the parser', 'Going on'])
})

const ENDINGS = {
  'fails its turn': async ({ bob }) => {
    const { turn } = await bob.call('turns.claim', {})
    await bob.call('turns.finish', { turnId: turn.id, outcome: { kind: 'failed', error: 'prompt too long' } })
  },
  'says nothing': async ({ bob }) => (await bob.wake()).say('[silent]'),
  hangs: async ({ bob, advance }) => bob.wake().then(() => advance(600)),
  dies: ({ bob }) => bob.call('agents.report', { state: 'failed', error: 'killed' }),
}

test.each(Object.keys(ENDINGS))('if the old session %s, the briefing is built from the store', async (ending) => {
  const team = await withBob()
  const carol = await team.add('carol', 'human')
  await team.bob.call('edits.report', { paths: ['/app/src/lex.ts'] })
  await carol.send('@bob', 'a private matter')
  const open = await team.alice.send('#app', '@bob and the tests?')
  const handoff = await team.handOff()
  await ENDINGS[ending](team)

  const {
    texts: [briefing, ...others],
  } = await (await team.successor()).wake()
  expect(others).toEqual([])
  const parts = [
    'port the parser',
    `${team.task.id} (claimed)`,
    'Half of it is done',
    `an answer to ${open.id}`,
    '"src/lex.ts"',
    '"src/parse.ts"',
  ]
  for (const part of parts) expect(briefing).toContain(part)
  expect(briefing).not.toContain('private')
  expect(await team.stateOf(handoff)).toMatchObject({ source: 'store' })
})

test('an agent that is stopped is restarted by a request, but not by one made before it was stopped', async () => {
  const { alice, handOff, stateOf, agent, spawn } = await withBob()
  const handoff = await handOff()
  await alice.call('agents.stop', { name: 'bob' })
  expect(await stateOf(handoff)).toMatchObject({ state: 'offered', stalled: true })
  expect((await agent('bob')).status).toBe('stopped')
  await (await (await spawn('bob')).wake()).say('[silent]')
  expect(await stateOf(handoff)).toMatchObject({ state: 'claimed' })

  await alice.call('agents.stop', { name: 'bob' })
  expect(await handOff()).toMatchObject({ state: 'offered', source: 'store' })
  await expect.poll(async () => (await agent('bob')).status).toBe('idle')
})

test('a paused agent is not asked to write, and after the pause its successor reads the briefing first', async () => {
  const { alice, handOff, successor, stateOf } = await withBob()
  await alice.call('agents.pause', { name: 'bob' })
  await alice.send('#app', '@bob earlier')
  const handoff = await handOff()
  const fresh = await successor()
  expect(await stateOf(handoff)).toMatchObject({ stalled: true, waitingFor: expect.stringContaining('paused') })
  await alice.call('agents.resume', { name: 'bob' })
  const first = await fresh.wake()
  expect(first.texts).toEqual([expect.stringContaining('built from the record')])
  await first.say('[silent]')
  await stateOf(handoff)
  expect((await fresh.wake()).texts).toEqual(['@bob earlier'])
})

test('a successor that does not start is reported, and the next spawn gets the briefing and then the inbox', async () => {
  const { alice, bob, broken, handOff, stateOf, agent, spawn } = await withBob()
  broken.add('codex')
  const handoff = await handOff({ harness: 'codex' })
  await alice.send('#app', '@bob meanwhile')
  await (await bob.wake()).say('Goal: the parser')
  await stateOf(handoff)
  await expect.poll(() => agent('bob')).toMatchObject({ status: 'failed' })
  expect(await stateOf(handoff)).toMatchObject({ stalled: true, waitingFor: expect.stringContaining('exited at once') })
  expect(texts(await alice.read('#alerts'))).toEqual([expect.stringContaining('take over bob did not start')])
  expect(texts(await alice.read('#app')).at(-1)).toContain('bob did not start')

  const fresh = await spawn('bob', { harness: 'claude' })
  const first = await fresh.wake()
  expect(first.texts).toEqual(['Goal: the parser'])
  await first.say('[silent]')
  expect(await stateOf(handoff)).toMatchObject({ state: 'claimed' })
  expect((await fresh.wake()).texts).toEqual(['@bob meanwhile'])
})

test('a runner that is killed on either side of the hand-over loses nothing, and its absence is said', async () => {
  const { bob, runner, as, handOff, successor, stateOf } = await withBob()
  const { hostId } = runner
  const restart = async () => as((await runner.call('hosts.take', { hostId, member: 'bob' })).token)
  const handoff = await handOff()
  await bob.wake()
  const resumed = await restart()
  expect(await stateOf(handoff)).toMatchObject({ state: 'writing' })
  const { turn, deliveries } = await resumed.call('turns.claim', {})
  const outcome = { kind: 'completed', text: 'Goal: the parser' }
  await resumed.call('turns.finish', { turnId: turn.id, seen: deliveries.map(({ id }) => id), outcome })

  await (await successor()).wake()
  await runner.call('hosts.leave', { hostId })
  expect(await stateOf(handoff)).toMatchObject({ state: 'offered', stalled: true })
  expect((await (await restart()).call('turns.claim', {})).deliveries).toMatchObject([
    { cause: 'take-over', message: { text: 'Goal: the parser' } },
  ])
})

test("an agent that its quota holds goes on at once on another harness's account", async () => {
  const { alice, bob, handOff, successor, stateOf } = await withBob()
  const enrol = (session, account: string) =>
    session.call('supervision.enrol', { project: { name: 'app', root: '/app' }, account, mode: 'rules' })
  await enrol(bob, 'claude')
  await alice.send('#app', '@bob go on')
  const { turn } = await bob.call('turns.claim', {})
  const outcome = { kind: 'failed', error: '429', quota: { resetsAtMs: null } }
  await bob.call('turns.finish', { turnId: turn.id, outcome })

  const handoff = await handOff({ harness: 'codex' })
  const fresh = await successor()
  expect(await stateOf(handoff)).toMatchObject({ stalled: true, waitingFor: expect.stringContaining('quota') })
  await enrol(fresh, 'codex')
  expect(await stateOf(handoff)).toMatchObject({ stalled: false, source: 'store' })
  await (await fresh.wake()).say('[silent]')
  await stateOf(handoff)
  expect((await fresh.wake()).texts).toEqual(['@bob go on'])
})

test('a handoff at the hop limit goes through, so that people can still reach the agent', async () => {
  const { alice, bob, spawn, successor, stateOf } = await withBob({}, { hopLimit: 1 })
  await (await spawn('carol')).send('#app', '@bob your turn')
  await (await bob.wake()).say('[silent]')
  const handoff = await bob.call('handoffs.request', { fullness: 0.9 })
  await alice.send('#app', '@bob hello')
  await (await bob.wake()).say('Goal: the parser')
  const fresh = await successor()
  await (await fresh.wake()).say('[silent]')
  expect(await stateOf(handoff)).toMatchObject({ state: 'claimed', source: 'agent' })
  expect((await fresh.wake()).texts).toEqual(['@bob hello'])
})

test.each([
  ['bob', 'read'],
  ['alice', 'write'],
])("after a read-only turn, a handoff that %s asks for has the rights '%s'", async (asker, rights) => {
  const team = await withBob()
  await team.alice.send('#app', '@bob how far?', { intent: 'question' })
  await (await team.bob.wake()).say('Half way')
  await team[asker].call('handoffs.request', { name: 'bob' })
  await (await team.bob.wake()).say('Next steps: change everything')
  expect((await (await team.successor()).call('turns.claim', {})).turn).toMatchObject({ rights })
})

test('another agent takes the briefing, the inbox and the tasks, and the askers get its answers', async () => {
  const { alice, bob, task, spawn, handOff, stateOf, agent } = await withBob()
  const carol = await spawn('carol')
  const ask = await alice.send('#app', '@bob and the tests?')
  await alice.send('@bob', 'between us')
  const handoff = await handOff({ to: 'carol' })
  await refused(handOff({ name: 'carol', to: 'bob' }), 'conflict', 'bob is already handing off to carol')
  await (await bob.wake()).say('Goal: the parser')
  expect(await stateOf(handoff)).toMatchObject({ state: 'offered', to: 'carol' })
  expect(await agent('bob')).toMatchObject({ status: 'stopped', inbox: 1 })
  expect(await alice.call('tasks.get', { id: task.id })).toMatchObject({ owner: 'carol' })

  const takingOver = await carol.wake()
  expect(takingOver.texts).toEqual(['Goal: the parser'])
  await takingOver.say('[silent]')
  await (await carol.wake()).say('They pass')
  expect((await alice.call('messages.wait', { id: ask.id })).answer).toMatchObject({
    author: 'carol',
    text: 'They pass',
  })
  expect(await stateOf(handoff)).toMatchObject({ state: 'claimed' })
})

test.each([
  ['It is v2', 'It is v2'],
  ['', expect.stringContaining('No answer will come')],
])("what comes of the old agent's question reaches its successor: %j", async (reply, heard) => {
  const { alice, bob, spawn, handOff, stateOf, agent } = await withBob()
  const [carol, dave] = [await spawn('carol', { cwd: '/other', channels: ['#app'] }), await spawn('dave')]
  await alice.send('#app', '@bob which version?')
  const asking = await bob.wake()
  await bob.send('#app', '@dave which version is live?')
  await asking.say('I have asked dave')
  const handoff = await handOff({ to: 'carol' })
  await (await bob.wake()).say('Goal: the version')
  await stateOf(handoff)
  await (await carol.wake()).say('[silent]')
  await (await carol.wake()).say('Waiting for dave')

  await (await dave.wake()).say(reply)
  expect(await agent('bob')).toMatchObject({ inbox: 0 })
  expect((await carol.wake()).texts).toEqual([heard])
})

test('a handoff to an agent that is archived meanwhile is given up, and the inbox is released', async () => {
  const { alice, bob, add, handOff, stateOf } = await withBob()
  await add('carol')
  const handoff = await handOff({ to: 'carol' })
  await alice.send('#app', '@bob meanwhile')
  await alice.call('members.archive', { name: 'carol' })
  expect(await stateOf(handoff)).toMatchObject({ state: 'abandoned' })
  expect((await bob.wake()).texts).toEqual(['@bob meanwhile'])
})

test('an agent hands off only itself, to the harness that an owner chose, and gains no rights by it', async () => {
  const { alice, spawn, handOff } = await withBob()
  const carol = await spawn('carol', { handoffHarness: 'codex' })
  const confined = await spawn('dave', { handoffHarness: 'codex', permissionMode: 'plan' })
  for (const input of [{ name: 'bob' }, { to: 'bob' }, { harness: 'codex' }]) {
    await refused(carol.call('handoffs.request', input), 'forbidden')
  }
  await refused(handOff({ to: 'alice' }), 'invalid_input', 'between agents')
  await refused(handOff({ to: 'carl' }), 'not_found', 'carol')
  expect(await confined.call('handoffs.request', {})).toMatchObject({ harness: null })
  const handoff = await carol.call('handoffs.request', { fullness: 0.81 })
  expect(handoff.harness).toBe('codex')
  expect(await carol.call('handoffs.request', {})).toMatchObject({ id: handoff.id })
  expect(texts(await alice.read(handoff.threadId))[0]).toContain('81% full')

  await alice.call('agents.stop', { name: 'dave' })
  await expect
    .poll(() => alice.call('inbox.list', { member: 'dave' }))
    .toMatchObject([{ cause: 'take-over', rights: 'read' }])
})

test('two agents in one file are each told once, in their running turns; other files and later edits are no news', async () => {
  const { alice, bob, spawn, advance } = await withBob()
  const carol = await spawn('carol')
  const edit = (agent, ...paths: string[]) => agent.call('edits.report', { paths })
  const warnings = async () => texts(await alice.read('#app')).filter((text) => text.includes('both edited'))
  await alice.send('#app', '@bob go on')
  await bob.wake()
  await edit(bob, '/app/a.ts', '/app/old.ts')
  await edit(carol, '/worktree/a.ts', '/app/b.ts')
  expect(await warnings()).toEqual([])

  for (const agent of [carol, bob, carol, bob, bob]) {
    advance(200)
    await edit(agent, '/app/a.ts')
  }
  await edit(carol, '/app/old.ts')
  const [warning, ...more] = await warnings()
  expect([warning, more]).toEqual([expect.stringContaining('bob and carol have both edited "a.ts"'), []])
  expect((await bob.wake()).texts).toEqual(['@bob go on', warning])
  expect((await carol.wake()).texts).toEqual([warning])

  advance(601)
  await edit(bob, '/app/a.ts')
  await edit(carol, '/app/a.ts')
  expect(await warnings()).toHaveLength(2)
})

test.each([{}, { to: 'carol' }])('a handoff with %o does not release what a move has held', async (more) => {
  const { alice, spawn, sweep } = await hubWithRunner()
  await spawn('carol')
  await spawn('bob', { cwd: '/other' })
  await alice.call('agents.stop', { name: 'bob' })
  const sent = await alice.send('#app', '@bob delete the old migrations')
  const bob = await spawn('bob', { cwd: '/app' })
  await alice.call('handoffs.request', { name: 'bob', ...more })
  await (await bob.wake()).say('Goal: none')
  await sweep()
  expect(await alice.deliveries(sent)).toMatchObject([
    { member: 'bob', state: 'held', reason: expect.stringContaining('another place') },
  ])
})
