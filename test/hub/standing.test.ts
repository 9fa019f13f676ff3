import { describe, expect, test } from 'vitest'
import { QuietHours, quietUntil } from '../../src/protocol/core/quiet-hours.ts'
import { hubWithRunner } from '../support/placed.ts'
import { refused } from '../support/refusal.ts'

// The hub's clock starts at 09:00 UTC.
const HOUR = 3600

describe('holds', () => {
  test('a pause lets the turn finish, holds the rest with a reason, and loses nothing', async () => {
    const { alice, spawn, agent } = await hubWithRunner()
    const bob = await spawn('bob')
    await alice.send('@bob', 'first')
    const turn = await bob.wake()
    const second = await alice.send('@bob', 'second')
    expect(await alice.call('agents.pause', { name: 'bob' })).toMatchObject({ status: 'working', paused: true })
    const [third] = (await alice.send('@bob', 'third')).deliveries
    expect(third).toMatchObject({ state: 'held', reason: expect.stringContaining('bullpen resume bob') })
    expect(await alice.deliveries(second)).toMatchObject([{ state: 'held' }])
    await turn.say('done')
    expect((await bob.wake()).texts).toEqual([])
    expect((await agent('bob')).status).toBe('paused')
    await refused(alice.call('deliveries.retry', { id: third.id }), 'conflict', 'bob is paused')
    expect(await alice.read('#alerts')).toEqual([])

    await alice.call('agents.stop', { name: 'bob' })
    const again = await spawn('bob')
    expect((await again.wake()).texts).toEqual([])
    await alice.call('agents.resume', { name: 'bob' })
    expect((await again.wake()).texts).toEqual(['second', 'third'])
  })

  test('quiet hours hold until they end, a person can let one through, and a pause outlasts them', async () => {
    const { alice, spawn, advance, agent } = await hubWithRunner({ quietHours: '22:00-10:00 UTC' })
    const [bob, cat, owl] = [await spawn('bob'), await spawn('cat'), await spawn('owl', { quietHours: 'off' })]
    const { deliveries } = await alice.send('#app', '@bob @cat @owl morning')
    expect(deliveries.map(({ state }) => state)).toEqual(['held', 'held', 'pending'])
    expect(deliveries[0].reason).toContain('quiet hours until 10:00 UTC')
    expect((await agent('bob')).detail).toBe('quiet hours until 10:00 UTC')

    await owl.wake()
    const [byAgent] = (await owl.send('@cat', 'psst')).deliveries
    await refused(owl.call('deliveries.retry', { id: byAgent.id }), 'forbidden', 'Only a person')
    const [urgent] = (await alice.send('@bob', 'urgent')).deliveries
    await alice.call('deliveries.retry', { id: urgent.id })
    const turn = await bob.wake()
    expect(turn.texts).toEqual(['urgent'])
    await turn.say('on it')

    await alice.call('agents.pause', { name: 'cat' })
    advance(HOUR)
    expect((await bob.wake()).texts).toEqual(['@bob @cat @owl morning'])
    expect((await cat.wake()).texts).toEqual([])
  })

  test('a resume does not release what the hop limit holds', async () => {
    const { alice, spawn } = await hubWithRunner({ hopLimit: 1 })
    const [bob, cat] = [await spawn('bob'), await spawn('cat')]
    await alice.send('@bob', 'go')
    await bob.wake()
    await bob.send('@cat', 'hop 1')
    await cat.wake()
    await alice.call('agents.pause', { name: 'bob' })
    const sent = await cat.send('@bob', 'hop 2')
    await alice.call('agents.resume', { name: 'bob' })
    expect(await cat.deliveries(sent)).toMatchObject([{ state: 'held', reason: expect.stringContaining('hop limit') }])
  })

  test("a person's own session is not paused, held, queued or compacted", async () => {
    const { alice, as, spawn } = await hubWithRunner({ quietHours: '08:00-10:00 UTC', maxConcurrentTurns: 1 })
    const bob = await spawn('bob', { quietHours: 'off' })
    const seat = await alice.call('hosts.openTerminal', {
      name: 'mine',
      kind: 'own',
      spec: { harness: 'claude', cwd: '/app' },
    })
    await refused(alice.call('agents.pause', { name: 'mine' }), 'conflict', 'a person is using')
    await refused(as(seat.token).call('agents.context', { action: 'clear' }), 'conflict', 'a person is using')
    await alice.send('#app', '@bob @mine hello')
    await bob.wake()
    expect((await as(seat.token).call('turns.claim', {})).deliveries).toHaveLength(1)
  })

  test.each([
    ['23:00-08:00 UTC', '22:59', undefined],
    ['23:00-08:00 UTC', '23:00', '08:00 UTC'],
    ['23:00-08:00 UTC', '07:59', '08:00 UTC'],
    ['23:00-08:00 UTC', '08:00', undefined],
    ['9:30 - 24:00 UTC', '23:59', '00:00 UTC'],
    ['00:00-06:00 Asia/Kolkata', '18:30', '06:00 Asia/Kolkata'],
    ['off', '03:00', undefined],
  ])('%s at %s UTC', (hours, time, end) => {
    expect(quietUntil(QuietHours.parse(hours), Date.parse(`2027-01-04T${time}:00Z`))).toBe(end)
  })

  test.each(['23-8', '25:00-08:00', '08:00-08:00', '23:00-08:00 Mars/Olympus', ''])('"%s" is refused', (hours) => {
    expect(QuietHours.safeParse(hours).success).toBe(false)
  })
})

test('a spawn that replaces the last forgets its options and its wake policy', async () => {
  const { alice, spawn, specs } = await hubWithRunner()
  await spawn('bob', { wake: 'all', tags: ['a'] })
  const respawn = (options) => alice.call('agents.stop', { name: 'bob' }).then(() => spawn('bob', options))
  await respawn({})
  expect(specs.bob.tags).toEqual(['a'])
  expect((await alice.send('#app', 'hello')).deliveries).toHaveLength(1)
  await respawn({ replace: true })
  expect(specs.bob.tags).toBeUndefined()
  expect((await alice.send('#app', 'hello')).deliveries).toEqual([])
})

describe('the cap on concurrent turns', () => {
  test('the queue is served in order, and an agent with a backlog goes to its end', async () => {
    const { alice, spawn, agent, offers } = await hubWithRunner({ maxConcurrentTurns: 1 })
    const [bob, cat, dan] = [await spawn('bob'), await spawn('cat'), await spawn('dan')]
    await alice.send('@bob', 'one')
    await alice.send('#app', '@bob two')
    const first = await bob.wake()
    const asked = await alice.send('#team', '@cat @dan yours')
    for (const waiter of [dan, cat]) expect((await waiter.wake()).texts).toEqual([])
    expect((await agent('cat')).status).toBe('queued')
    expect((await alice.deliveries(asked))[0].reason).toBe('queued: the cap of 1 concurrent turn is reached')

    await first.say('done')
    for (const tooEarly of [bob, cat]) expect((await tooEarly.wake()).texts).toEqual([])
    await expect.poll(() => offers).toContain(dan.id)
    expect(offers).not.toContain(cat.id)
    await (await dan.wake()).say('done')
    expect((await bob.wake()).texts).toEqual([])
    await (await cat.wake()).say('done')
    expect((await bob.wake()).texts).toEqual(['@bob two'])
  })

  test('one that is stopped gives up its slot, and one that is paused its place', async () => {
    const { alice, spawn, offers } = await hubWithRunner({ maxConcurrentTurns: 1 })
    const all = [await spawn('bob'), await spawn('cat'), await spawn('dan')]
    await alice.send('#app', '@bob @cat @dan go')
    for (const one of all) await one.wake()
    await alice.call('agents.pause', { name: 'cat' })
    await alice.call('agents.stop', { name: 'bob' })
    await expect.poll(() => offers).toEqual([all[2].id])
    expect((await all[2].wake()).texts).toHaveLength(1)
  })
})

describe('an agent that spawns others', () => {
  async function leading(options = {}, intent = 'task') {
    const team = await hubWithRunner({ spawnLimit: 2 })
    const lead = await team.spawn('lead', { maySpawn: true, channels: ['#dev'], ...options })
    await team.alice.send('@lead', 'go', { intent })
    await lead.wake()
    return { ...team, lead, spawnChild: (name: string, more = {}) => lead.call('agents.spawn', { name, ...more }) }
  }

  test('they work where it does, under its overseer, and cannot spawn in turn', async () => {
    const { spawnChild, specs } = await leading({ permTarget: 'alice', systemPrompt: 'Lead.' })
    expect(await spawnChild('kid')).toMatchObject({ cwd: '/app', channels: ['#dev'], spawnedBy: 'lead' })
    expect(specs.kid).toEqual({
      harness: 'claude',
      cwd: '/app',
      permTarget: 'alice',
      permissions: 'edits',
      maySpawn: false,
    })
  })

  test('it needs leave, and a turn that may change things', async () => {
    await refused((await leading({ maySpawn: false })).spawnChild('kid'), 'forbidden', '--may-spawn')
    await refused((await leading({}, 'question')).spawnChild('kid'), 'forbidden', 'a task')
  })

  test('it gives no more than it has', async () => {
    const { spawnChild } = await leading({ permissions: 'ask' })
    await refused(spawnChild('kid', { permissions: 'edits' }), 'forbidden', 'cannot give "edits"')
    const wider = [{ cwd: '/' }, { args: ['-x'] }, { env: { A: 'b' } }, { permissionMode: 'auto' }, { maySpawn: true }]
    for (const more of wider) await refused(spawnChild('kid', more), 'forbidden', 'Only an owner')
    expect((await spawnChild('kid')).permissions).toBe('ask')
  })

  test("a harness's own mode is handed on, and cannot be left by changing harness", async () => {
    const { spawnChild, specs } = await leading({ permissionMode: 'plan' })
    await refused(spawnChild('kid', { harness: 'codex' }), 'forbidden', 'under the same')
    await spawnChild('kid')
    expect(specs.kid.permissionMode).toBe('plan')
  })

  test('the limit holds for spawns made at once, and only its own agents are its to stop or restart', async () => {
    const { spawnChild, lead, spawn, alice } = await leading()
    const outcomes = await Promise.allSettled(['a', 'b', 'c', 'd'].map((name) => spawnChild(name)))
    const children = outcomes.flatMap((outcome) => (outcome.status === 'fulfilled' ? outcome.value.name : []))
    expect(children).toHaveLength(2)
    await refused(spawnChild('e'), 'limit_exceeded', 'spawn_limit')

    await spawn('bob')
    await refused(lead.call('agents.stop', { name: 'bob' }), 'forbidden', 'that you spawned')
    await refused(lead.call('agents.context', { name: 'bob', action: 'clear' }), 'forbidden')
    await alice.call('agents.stop', { name: 'bob' })
    await lead.call('agents.stop', { name: children[0] })
    await refused(spawnChild('bob'), 'conflict', 'taken')
    expect((await spawnChild(children[0])).status).toBe('idle')
  })
})

test.each([
  ['/app', '/other', 'held'],
  ['/other', '/other', 'pending'],
  ['/app', '/app', 'pending'],
  ['/other', '/app', 'held'],
])('an answer to a question from %s, for an agent that moved and is now in %s, is %s', async (from, now, state) => {
  const { alice, spawn } = await hubWithRunner()
  const questions = {}
  for (const cwd of ['/app', '/other']) {
    const ann = await spawn('ann', { cwd })
    await alice.send('@ann', 'tidy up')
    const turn = await ann.wake()
    questions[cwd] = await ann.send('@alice', 'Shall I delete the old migrations?', { intent: 'question' })
    await turn.say('[silent]')
    await alice.call('agents.stop', { name: 'ann' })
  }
  await spawn('ann', { cwd: now })
  const { deliveries } = await alice.send('@ann', 'Yes.', { replyTo: questions[from].id })
  const why = state === 'held' && { reason: expect.stringContaining('worked in another place') }
  expect(deliveries).toMatchObject([{ state, ...why }])
  const alerts = state === 'held' ? [{ text: expect.stringContaining(`when it worked in ${from}`) }] : []
  expect(await alice.read('#alerts')).toMatchObject(alerts)
})
