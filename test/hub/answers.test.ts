import { expect, test } from 'vitest'
import { startHub, texts, woken } from '../support/hub.ts'

async function twoAgents() {
  const team = await startHub()
  const waited = async (sent) => (await team.alice.call('messages.wait', { id: sent.id, seconds: 0.01 })).answer?.text
  return { ...team, waited, ann: await team.hosted('ann'), bob: await team.hosted('bob') }
}

test("a reply from someone who was not asked does not bring back an earlier turn's rights", async () => {
  const { alice, ann, bob } = await twoAgents()
  await alice.send('#team', '@ann go')
  const turn = await ann.wake()
  const progress = await ann.send('#team', 'halfway')
  await turn.say('done')
  await alice.send('#team', '@bob why?', { intent: 'question' })
  await bob.wake()
  expect((await bob.send('#team', '@ann write it', { replyTo: progress.id })).deliveries).toMatchObject([
    { rights: 'read' },
  ])
  expect((await alice.send('#team', 'how?', { replyTo: progress.id, intent: 'question' })).deliveries).toMatchObject([
    { rights: 'read' },
  ])
})

test('a reply sent where the asker cannot see it is an ordinary message', async () => {
  const { alice, ann, waited } = await twoAgents()
  const sent = await alice.send('#team', '@ann go')
  const turn = await ann.wake()
  expect(woken(await ann.send('@bob', 'is it safe?', { replyTo: sent.id, intent: 'fyi' }))).toEqual(['bob'])
  await turn.say('done')
  expect(await waited(sent)).toBe('done')
})

test('asks that one agent made for two jobs get an answer each', async () => {
  const { alice, ann, bob, waited } = await twoAgents()
  const jobs = [await alice.send('#team', '@ann one'), await alice.send('@ann', 'two')]
  for (const question of ['first?', 'second?']) {
    const turn = await ann.wake()
    await ann.send('@bob', question, { intent: 'question' })
    await turn.say('[silent]')
  }
  for (const agent of [bob, bob, ann, ann]) await agent.wake().then((turn) => turn.say(`re ${turn.texts}`))
  expect([await waited(jobs[0]), await waited(jobs[1])]).toEqual(['re re first?', 're re second?'])
})

test('waiting outlasts a failed attempt, a bystander and an interim answer', async () => {
  const { alice, ann, bob, add, advance, waited } = await twoAgents()
  const sent = await alice.send('#team', '@ann go')
  await (await ann.wake()).fail('overloaded')
  await (await add('dave', 'human')).send('#team', '+1', { replyTo: sent.id })
  advance(5)
  const turn = await ann.wake()
  await ann.send('@bob', 'review it')
  await turn.say('I have asked bob.')
  expect(await waited(sent)).toBeUndefined()
  await bob.answer('fine')
  await ann.answer('Done and reviewed.')
  expect(await waited(sent)).toBe('Done and reviewed.')
  expect(texts(await alice.read('#team'))).toContain('I have asked bob.')
})

test('a long digest does not keep a question waiting', async () => {
  const { alice, ann } = await twoAgents()
  await ann.call('channels.join', { channel: '#team', wake: 'digest' })
  await Promise.all(Array.from({ length: 60 }, () => alice.send('#team', 'chatter')))
  await alice.send('#team', '@ann why?', { intent: 'question' })
  expect((await ann.wake()).texts.at(-1)).toBe('@ann why?')
})

test('very long messages are handed over one at a time', async () => {
  const { alice, ann } = await twoAgents()
  for (const letter of 'ab') await alice.send('@ann', letter.repeat(200_000))
  expect((await ann.wake()).texts.map(([letter]) => letter)).toEqual(['a'])
  expect((await ann.wake()).texts.map(([letter]) => letter)).toEqual(['b'])
})

test('an agent is told when one that had passed its question on is archived', async () => {
  const { alice, ann, bob, add } = await twoAgents()
  await add('cat')
  await alice.send('#team', '@ann go')
  await ann.answer('@bob help')
  const turn = await bob.wake()
  await bob.send('@cat', 'help')
  await turn.say('[silent]')
  await alice.call('members.archive', { name: 'bob' })
  expect((await ann.wake()).texts).toEqual([expect.stringContaining('bob was archived')])
})
