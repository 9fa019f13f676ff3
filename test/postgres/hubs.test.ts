import { expect, test } from 'vitest'
import { startHub, texts, woken } from '../support/hub.ts'
import { said, startIrc } from '../support/irc.ts'
import { refused } from '../support/refusal.ts'

async function twoHubs() {
  const a = await startHub()
  return { a, b: await startHub({}, a.path) }
}

test('a client of one hub wakes an agent on another, and waits there for the answer', async () => {
  const { a, b } = await twoHubs()
  const bob = await b.hosted('bob')
  const events = bob.client.events({ after: (await bob.call('hub.info', {})).seq })
  const sent = await a.alice.send('#team', '@bob hello')
  const waiting = a.alice.call('messages.wait', { id: sent.id })
  for await (const event of events) if (event.type === 'delivery.changed') break
  await bob.answer('hello yourself')
  expect((await waiting).answer.text).toBe('hello yourself')
})

test('a person on IRC at one hub talks with an agent on another', async () => {
  const a = await startIrc()
  const b = await startHub({}, a.path)
  const bob = await b.hosted('bob')
  const person = await a.signIn(a.alice, { join: '#team' })
  await person.say('PRIVMSG #team :bob: hello')
  // A line from IRC waits a moment for those that follow it.
  b.advance(5)
  const turn = await bob.wake()
  expect(turn.texts).toEqual(['bob: hello'])
  await turn.say('hello yourself')
  expect(said(await person.until(({ command }) => command === 'PRIVMSG'))).toEqual([
    expect.stringContaining('hello yourself'),
  ])
})

test('chatter through one hub wakes an agent that has started to listen through another', async () => {
  const { a, b } = await twoHubs()
  const bob = await b.add('bob')
  const chat = () => a.alice.call('messages.sendMany', { messages: [{ to: '#team', text: 'hello' }] })
  await chat()
  await bob.call('channels.join', { channel: '#team', wake: 'all' })
  expect((await chat()).map(woken)).toEqual([['bob']])
})

test('of claims made through two hubs at once, one wins', async () => {
  const { a, b } = await twoHubs()
  const { token } = await a.add('bob')
  const [{ id }] = (await a.alice.send('@bob', 'one job')).deliveries
  const claims = await Promise.allSettled(
    [a, b, a, b, a, b].map((hub) => hub.as(token).call('deliveries.claim', { id })),
  )
  expect(claims.filter(({ status }) => status === 'fulfilled')).toHaveLength(1)
})

test('one key sent through two hubs at once makes one message', async () => {
  const { a, b } = await twoHubs()
  await Promise.all([a, b, a, b].map(({ alice }) => alice.send('#team', 'once', { idempotencyKey: 'k' })))
  expect(texts(await b.alice.read('#team'))).toEqual(['once'])
})

test("a credential revoked on one hub ends its member's stream on another", async () => {
  const { a, b } = await twoHubs()
  const events = b.as((await a.add('bob')).token).client.events({ after: 0 })
  await events.next()
  await a.alice.call('members.revoke', { name: 'bob' })
  const readOn = async () => {
    for await (const event of events) expect(event.type).not.toBe('credential.revoked')
  }
  await refused(readOn(), 'unauthorized', 'revoked')
})

test('one hub has the periodic duties, and another takes them when its lease lapses', async () => {
  const { a, b } = await twoHubs()
  const holders = async () => (await a.store.db.selectFrom('job_leases').selectAll().execute()).map((row) => row.holder)
  await expect.poll(() => [a, b].filter(({ hub }) => hub.runsJobs)).toHaveLength(1)
  const [first, second] = a.hub.runsJobs ? [a, b] : [b, a]
  const before = await holders()
  second.advance(60)
  await expect.poll(() => [first.hub.runsJobs, second.hub.runsJobs]).toEqual([false, true])
  expect(await holders()).not.toEqual(before)
  await second.close()
  await expect.poll(() => first.hub.runsJobs).toBe(true)
})

test('a schedule that two hubs find due at once fires once', async () => {
  const a = await startHub()
  const b = await startHub({}, a.path)
  await a.alice.call('schedules.add', { when: '0 * * * *', send: { to: '#team', text: 'look around' } })
  for (const hub of [a, b]) hub.advance(3600)
  for (const _ of [1, 2]) await Promise.all([a.sweep(), b.sweep()])
  expect(await a.alice.read('#team')).toMatchObject([{ text: 'look around' }])
})
