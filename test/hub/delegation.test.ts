import { expect, test } from 'vitest'
import { startHub, texts } from '../support/hub.ts'

async function threeAgents(settings = {}) {
  const team = await startHub(settings)
  return { ...team, ann: await team.hosted('ann'), bob: await team.hosted('bob'), cat: await team.hosted('cat') }
}

test('a result travels back up a chain of delegation, with the rights and conversation of each asking turn', async () => {
  const { alice, ann, bob, cat } = await threeAgents()
  const goal = await alice.send('#team', '@ann ship it', { title: 'Ship' })
  let turn = await ann.wake()
  await ann.send('@bob', 'is it safe?', { intent: 'question' })
  await turn.say('[silent]')
  turn = await bob.wake()
  await bob.send('@cat', 'what do you know?', { intent: 'question' })
  await turn.say('[silent]')
  expect((await ann.wake()).turn).toBeNull()
  expect(await alice.deliveries(goal)).toMatchObject([
    { reason: 'ann has asked others, and will answer when they have' },
  ])

  await cat.answer('all is well')
  turn = await bob.wake()
  expect(turn).toMatchObject({ texts: ['all is well'], turn: { conversation: '@ann', rights: 'read' } })
  await turn.say('it is safe')
  turn = await ann.wake()
  expect(turn).toMatchObject({ texts: ['it is safe'], turn: { conversation: goal.threadId, rights: 'write' } })
  await turn.say('shipped')

  expect(await alice.inbox()).toMatchObject([{ message: { text: 'shipped', replyTo: goal.id, hop: 5 } }])
  for (const agent of [ann, bob, cat]) expect(await agent.inbox()).toEqual([])
})

test('a read-only turn cannot have its writing done by another agent', async () => {
  const { alice, ann, bob } = await threeAgents()
  await alice.send('#team', '@ann why?', { intent: 'question' })
  const turn = await ann.wake()
  const lessened = [{ intent: 'question', rights: 'read' }]
  expect((await ann.send('@bob', 'delete it', { intent: 'task' })).deliveries).toMatchObject(lessened)
  await turn.say('@cat delete it')
  expect((await alice.deliveries((await alice.read('#team'))[1])).slice(1)).toMatchObject(lessened)
  expect((await ann.send('@cat', 'between turns')).deliveries).toMatchObject(lessened)
  expect((await bob.wake()).turn.rights).toBe('read')
})

test('a waiting agent is told once that no answer will come, and so is the agent behind it', async () => {
  const { alice, ann, bob, cat } = await threeAgents()
  await alice.send('#team', '@ann go')
  await ann.answer('@bob your turn')
  await bob.wake().then(async (turn) => {
    await bob.send('@cat', 'help')
    await turn.say('')
  })
  await cat.answer('[silent]')
  for (const agent of [bob, ann]) {
    const turn = await agent.wake()
    expect(turn.texts).toEqual([expect.stringContaining('No answer will come')])
    await turn.say('[silent]')
  }
  for (const agent of [ann, bob, cat]) expect((await agent.wake()).turn).toBeNull()
})

test('a waiting agent is told when the delivery dies, not when an attempt fails', async () => {
  const { alice, ann, bob, advance } = await threeAgents({ maxAttempts: 2 })
  await alice.send('#team', '@ann go')
  await ann.answer('@bob your turn')
  await (await bob.wake()).fail('boom')
  expect((await ann.wake()).turn).toBeNull()
  advance(5)
  await (await bob.wake()).fail('boom')
  expect(await ann.wake()).toMatchObject({
    texts: [expect.stringContaining('gave up')],
    turn: { askers: [{ name: 'alice' }] },
  })
})

/** Lets agents that always mention the next one talk until nobody is woken. Gives the number of turns. */
async function spin(ring) {
  for (let turns = 0; turns < 100; turns++) {
    const { session, next } = ring[turns % ring.length]
    const turn = await session.wake()
    if (!turn.turn) return turns
    await turn.say(`@${next} thanks`)
  }
  return Number.POSITIVE_INFINITY
}

test('a ring of two stops at the hop limit: the message is kept, #alerts is told once, and people still get through', async () => {
  const { alice, ann, bob } = await threeAgents()
  const ring = [
    { session: ann, next: 'bob' },
    { session: bob, next: 'ann' },
  ]
  await ann.call('channels.join', { channel: '#alerts', wake: 'all' })
  await alice.send('#team', '@ann start')
  expect(await spin(ring)).toBe(13)

  const last = (await alice.read('#team')).at(-1)
  const deliveries = await alice.deliveries(last)
  expect(deliveries).toMatchObject([
    { member: 'alice', state: 'pending' },
    { member: 'bob', state: 'held', reason: 'hop limit: hop 13 is past 12' },
  ])
  await ann.send('#team', '@cat and you')
  expect(texts(await alice.read('#alerts'))).toEqual([expect.stringContaining(`bullpen retry ${last.id}`)])
  expect(await ann.inbox()).toEqual([])

  await alice.send('@bob', 'a word from me')
  await bob.answer('yes?')
  expect((await alice.read('@bob')).at(-1)).toMatchObject({ text: 'yes?', hop: 1 })
  await alice.call('deliveries.retry', { id: deliveries[1].id })
  expect(await spin(ring.toReversed())).toBe(13)
  expect(await alice.read('#alerts')).toHaveLength(2)
})

test('a ring of three stops at the hop limit', async () => {
  const { alice, ann, bob, cat } = await threeAgents()
  const ring = [
    [ann, 'bob'],
    [bob, 'cat'],
    [cat, 'ann'],
  ]
  await alice.send('#team', '@ann start')
  let turns = 0
  for (let before = -1; turns > before && turns < 1000; ) {
    before = turns
    for (const [session, next] of ring) turns += await spin([{ session, next }])
  }
  expect(turns).toBeLessThan(100)
  expect(await alice.read('#alerts')).toHaveLength(1)
  expect(Math.max(...(await alice.read('#team')).map(({ hop }) => hop))).toBe(13)
})

test.each(['before', 'after'])('agents with no host that ack %s they reply stop at the hop limit too', async (when) => {
  const { alice, add } = await startHub()
  const agents = { ann: await add('ann'), bob: await add('bob') }
  let [delivery] = (await alice.send('#team', '@ann start')).deliveries
  let turns = 0
  for (; delivery.state === 'pending' && turns < 100; turns++) {
    const agent = agents[delivery.member]
    const { id, lease } = await agent.call('deliveries.claim', { id: delivery.id })
    if (when === 'before') await agent.call('deliveries.ack', { id, lease })
    delivery = (await agent.send('#team', `@${delivery.member === 'ann' ? 'bob' : 'ann'} again`)).deliveries[0]
    await agent.call('deliveries.ack', { id, lease })
  }
  expect([turns, delivery.state]).toEqual([13, 'held'])
})
