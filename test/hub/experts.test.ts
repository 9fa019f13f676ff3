import { expect, test } from 'vitest'
import { startHub, woken } from '../support/hub.ts'
import { decided } from '../support/knowledge.ts'
import { refused } from '../support/refusal.ts'

async function room(...names: string[]) {
  const team = await startHub({ leaseSeconds: 100_000 })
  const agents = []
  for (const name of names) {
    agents.push(await team.hosted(name))
    await agents.at(-1).call('tags.subscribe', { tag: 'DB' })
  }
  const ask = (text = 'Which index?', more = {}, asker = team.alice) =>
    asker.send('#team', text, { intent: 'question', tags: ['db'], ...more })
  const standing = async () =>
    (await team.alice.call('experts.list', { tag: 'db' })).map(({ name, standing }) => `${name} ${standing}`)
  const timeOut = (seconds = team.settings.askAgentSeconds) => {
    team.advance(seconds)
    return team.sweep()
  }
  return { ...team, agents, ask, standing, timeOut }
}

test("standing comes from others' deciding one's messages, and drops when they are superseded", async () => {
  const { alice, agents, standing } = await room('bob', 'carol')
  const [bob, carol] = agents
  const tags = ['db']
  await decided(bob, bob, 'my own idea', { tags })
  await decided(bob, alice, 'in private', { tags, to: '@alice' })
  await decided(bob, alice, 'another matter', { tags: ['ui'] })
  const earned = await decided(carol, alice, 'a good idea', { tags })
  expect(await standing()).toEqual(['carol 1', 'bob 0'])

  await decided(bob, alice, 'a better idea', { after: earned })
  expect(await alice.call('experts.list', { tag: 'DB' })).toMatchObject([
    { name: 'bob', standing: 1, evidence: [{ status: 'stands', decidedBy: 'alice' }, { status: 'self-decided' }] },
    { name: 'carol', standing: 0, evidence: [{ status: 'superseded', threadId: earned.threadId }] },
  ])
  await refused(bob.call('tags.subscribe', { tag: 'db', member: 'alice' }), 'forbidden')
})

test("two members who decide each other's messages gain one each, while an owner's decisions all count", async () => {
  const { alice, agents, standing } = await room('bob', 'carol', 'dave')
  const [bob, carol, dave] = agents
  const favours = [
    [bob, carol],
    [carol, bob],
    [dave, bob],
    [alice, dave],
    [dave, alice],
  ]
  for (const [author, decider] of [...favours, ...favours]) {
    const { id, threadId } = await author.send('#team', 'An idea', { title: 'Topic', tags: ['db'] })
    await decider.send(threadId, 'Agreed')
    await decider.call('threads.decide', { message: id })
  }
  expect(await standing()).toEqual(['dave 4', 'bob 1', 'carol 1', 'alice 2'])
})

test('one subscriber is woken: the best, then the next if it passes or times out, then the asker is told', async () => {
  const { alice, agents, ask, timeOut } = await room('bob', 'carol', 'dave')
  const [bob, carol, dave] = agents
  await decided(dave, alice, 'btree', { tags: ['db'] })
  const question = await ask()
  expect(question).toMatchObject({
    threadId: expect.any(String),
    deliveries: [{ member: 'dave', cause: 'tag', rights: 'read' }],
  })
  expect(await bob.inbox()).toEqual([])

  await dave.answer('[silent]')
  expect(await bob.inbox()).toHaveLength(1)
  await timeOut()
  expect(await bob.inbox()).toEqual([])
  expect(await alice.inbox()).toEqual([])
  await refused(bob.call('tags.pass', { message: question.id }), 'conflict')
  expect(await carol.call('tags.pass', { message: question.id })).toEqual({ next: null })

  await timeOut()
  expect(await alice.inbox()).toMatchObject([
    { message: { text: expect.stringContaining(`Nobody took ${question.id}`) } },
  ])
  expect((await alice.call('messages.wait', { id: question.id })).answer.kind).toBe('notice')
})

test('an asking agent hears of no pass, and is woken where it left off by the answer', async () => {
  const { alice, agents, ask, timeOut } = await room('bob', 'carol', 'dave')
  const [bob, carol, dave] = agents
  await alice.send('#team', '@bob speed it up')
  const turn = await bob.wake()
  await ask('Which index?', {}, bob)
  await turn.say('[silent]')
  await carol.answer('[silent]')
  expect(await bob.inbox()).toEqual([])
  await dave.answer('A partial one')
  await timeOut()
  expect(await bob.wake()).toMatchObject({ texts: ['A partial one'], turn: { rights: 'write', conversation: '#team' } })
})

test('availability: the idle before the busy, in turns among equals, and the dormant last', async () => {
  const { alice, add, agents, ask } = await room('bob', 'carol')
  const [bob, carol] = agents
  const absent = await add('absent')
  await absent.call('tags.subscribe', { tag: 'db' })
  await decided(absent, alice, 'btree', { tags: ['db'] })
  expect([...woken(await ask()), ...woken(await ask())]).toEqual(['bob', 'carol'])
  await bob.wake()
  expect(woken(await ask())).toEqual(['carol'])
  for (const agent of [bob, carol]) await agent.call('tags.unsubscribe', { tag: 'db' })
  expect(woken(await ask())).toEqual(['absent'])
})

test('a name, a repeat, a volunteer and a decision each keep the room from being asked', async () => {
  const { alice, add, agents, ask, timeOut } = await room('bob', 'carol')
  const [bob, carol] = agents
  const erin = await add('erin', 'human')
  expect(woken(await ask('@erin which index?'))).toEqual(['erin'])
  const first = await ask('Which?', { idempotencyKey: 'k' })
  expect(await ask('Which?', { idempotencyKey: 'k' })).toEqual(first)
  await erin.call('messages.send', { replyTo: first.id, text: 'That one' })
  const second = await ask()
  await alice.call('threads.decide', { message: second.id })
  await timeOut()
  expect([...(await bob.inbox()), ...(await carol.inbox())]).toEqual([])
  expect((await alice.read('#team')).at(-1).text).toContain('before its thread was decided')

  const unheard = await ask('Fonts?', { tags: ['design'] })
  expect(unheard.warnings).toEqual([`Nobody took ${unheard.id}: no subscriber to "design" is available.`])
})

test("a person has longer to answer, and takes another person's question by writing in its thread", async () => {
  const { alice, add, ask, timeOut, settings } = await room()
  await (await add('erin', 'human')).call('tags.subscribe', { tag: 'db' })
  const frank = await add('frank', 'human')
  await frank.call('tags.subscribe', { tag: 'db' })
  const [ignored, taken] = [await ask(), await ask()]
  await frank.send(taken.threadId, 'Try a partial one')
  await timeOut()
  expect(await alice.deliveries(ignored)).toHaveLength(1)
  await timeOut(settings.askHumanSeconds)
  expect(await alice.deliveries(ignored)).toHaveLength(2)
  expect(await alice.deliveries(taken)).toMatchObject([{ member: 'frank' }])
})

test('a subscriber that overhears everything is asked in earnest when its turn comes', async () => {
  const { alice, agents, ask } = await room('bob', 'carol')
  const [bob, carol] = agents
  await carol.call('channels.join', { channel: '#team', wake: 'all' })
  const question = await ask()
  await carol.answer('noted')
  await bob.answer('')
  await carol.answer('A hash index')
  expect((await alice.call('messages.wait', { id: question.id })).answer.text).toBe('A hash index')
})
