import { expect, test } from 'vitest'
import { startHub, texts, woken } from '../support/hub.ts'
import { refused } from '../support/refusal.ts'

async function withBob(settings = {}) {
  const team = await startHub(settings)
  return { ...team, bob: await team.hosted('bob') }
}

test('deliveries with the same conversation and rights share a turn, in order, and others never do', async () => {
  const { alice, bob } = await withBob()
  await alice.send('#team', '@bob one')
  await alice.send('@bob', 'elsewhere')
  await alice.send('#team', '@bob why', { intent: 'question' })
  await alice.send('#team', '@bob two')
  const turns = []
  for (let turn = await bob.wake(); turn.turn; turn = await bob.wake()) {
    turns.push([turn.turn.conversation, turn.turn.rights, ...turn.texts])
    await turn.say('ok')
  }
  expect(turns).toEqual([
    ['#team', 'write', '@bob one', '@bob two'],
    ['@alice', 'write', 'elsewhere'],
    ['#team', 'read', '@bob why'],
  ])
})

test('one answer covers every delivery in the turn and reaches every asker, once', async () => {
  const { alice, add, bob } = await withBob()
  const dave = await add('dave', 'human')
  const first = await alice.send('#team', '@bob one')
  const turn = await bob.wake()
  const joined = await dave.send('#team', '@bob two')
  expect((await bob.wake()).turn.id).toBe(turn.turn.id)
  await turn.say('both done')
  await turn.say('both done')

  const answers = (await alice.read('#team')).slice(2)
  expect(answers).toMatchObject([{ author: 'bob', kind: 'answer', text: 'both done', replyTo: joined.id }])
  expect((await alice.deliveries(answers[0])).map(({ member }) => member)).toEqual(['alice', 'dave'])
  expect(await alice.deliveries(first)).toMatchObject([{ state: 'acked', reason: `answered in ${answers[0].id}` }])
})

test('only what the harness took in is acked', async () => {
  const { alice, bob } = await withBob()
  await alice.send('#team', '@bob one')
  const turn = await bob.wake()
  const late = await alice.send('#team', '@bob two')
  await bob.call('turns.claim', {})
  await turn.say('one done')
  expect(await alice.deliveries(late)).toMatchObject([{ state: 'pending', attempts: 0 }])
  expect((await bob.wake()).deliveries).toMatchObject([{ attempt: 1, message: { id: late.id } }])
})

test('a send with replyTo replaces the final text, even if the turn then crashes; a progress message does not', async () => {
  const { alice, bob } = await withBob()
  await alice.send('#team', '@bob one')
  let turn = await bob.wake()
  expect(woken(await bob.send('#team', 'progress'))).toEqual([])
  await turn.say('final one')

  const two = await alice.send('#team', '@bob two')
  turn = await bob.wake()
  expect(woken(await bob.send(undefined, 'reply two', { replyTo: two.id }))).toEqual(['alice'])
  await turn.say('final two')
  expect(texts(await alice.read('#team'))).toEqual(['@bob one', 'progress', 'final one', '@bob two', 'reply two'])

  const three = await alice.send('#team', '@bob three')
  turn = await bob.wake()
  await bob.send('#team', 'reply three', { replyTo: three.id })
  await turn.fail('crash')
  expect(await bob.inbox()).toEqual([])
})

test.each([
  ['task', '', 'write'],
  ['question', ' [silent]\n', 'read'],
  ['handoff', '[SILENT]', 'read'],
  ['fyi', 'a summary', 'read'],
])('after a %s, the final text %j posts nothing', async (intent, text, rights) => {
  const { alice, bob } = await withBob()
  const sent = await alice.send('#team', '@bob note', { intent })
  await bob.answer(text)
  expect(await alice.read('#team')).toHaveLength(1)
  expect(await alice.deliveries(sent)).toMatchObject([{ state: 'acked', rights }])
})

test('an answer over the size limit is cut and says so', async () => {
  const { alice, bob } = await withBob()
  await alice.send('@bob', 'go')
  await bob.answer('語'.repeat(100_000))
  const { text } = (await alice.read('@bob'))[1]
  expect(Buffer.byteLength(text)).toBeLessThanOrEqual(256 * 1024)
  expect(text).toMatch(/^語{87000}.*\n\n\[Cut here/)
})

test("a person's unaddressed message wakes the agent that just answered them, and nobody else's does", async () => {
  const { alice, add, bob, advance } = await withBob()
  const dave = await add('dave', 'human')
  const answered = async () => {
    await alice.send('#team', '@bob plan it')
    await bob.answer('Shall I?')
  }
  await answered()
  expect((await alice.send('#team', 'yes, go ahead')).deliveries).toMatchObject([
    { member: 'bob', cause: 'follow-up', rights: 'write' },
  ])
  await answered()
  expect(woken(await dave.send('#team', 'yes'))).toEqual([])
  expect(woken(await alice.send('#team', 'no longer the last message'))).toEqual([])
  await answered()
  expect(woken(await alice.send('#team', '@dave what do you think?'))).toEqual(['dave'])
  await answered()
  advance(600)
  const answer = (await alice.read('#team')).at(-1)
  expect(woken(await alice.send('#team', 'too late'))).toEqual([])
  expect(woken(await alice.send('#team', 'unless it is a reply', { replyTo: answer.id }))).toEqual(['bob'])
})

test('the policy "all" wakes as fyi, but not for answers; "digest" batches on a timer', async () => {
  const { alice, bob, hosted, advance } = await withBob()
  const [carol, dan] = [await hosted('carol'), await hosted('dan')]
  await carol.call('channels.join', { channel: '#team', wake: 'all' })
  await dan.call('channels.join', { channel: '#team', wake: 'digest' })
  await alice.send('#team', 'chatter')
  await alice.send('#team', '@bob go')
  await bob.answer('done')

  const overheard = await carol.wake()
  expect(overheard.deliveries.map(({ intent, message }) => [intent, message.text])).toEqual([
    ['fyi', 'chatter'],
    ['fyi', '@bob go'],
  ])
  expect(await dan.wake()).toMatchObject({ turn: null, dueInMs: 900_000 })
  advance(900)
  expect((await dan.wake()).texts).toEqual(['chatter', '@bob go'])
})

test('a failed turn is reported where it was asked, retried with a label, and dead after five attempts', async () => {
  const { alice, add, bob, advance } = await withBob()
  const sent = await alice.send('#team', '@bob go', { title: 'Work' })
  for (let attempt = 1; attempt <= 5; attempt++) {
    const turn = await bob.wake()
    expect(turn.deliveries).toMatchObject([{ attempt }])
    await turn.fail('API error 500')
    expect((await bob.wake()).turn).toBeNull()
    advance(60)
  }
  expect(texts(await alice.read(sent.threadId)).slice(1)).toEqual([
    "bob's turn failed: API error 500\nIt will be tried again.",
    expect.stringContaining(`bob gave up on ${sent.id} after 5 failed attempts`),
  ])
  expect(await alice.inbox()).toHaveLength(2)
  const [dead] = await alice.deliveries(sent)
  expect(dead).toMatchObject({ state: 'dead', reason: '5 failed attempts; the last: API error 500' })

  await refused((await add('dave', 'human')).call('deliveries.retry', { id: dead.id }), 'forbidden')
  await alice.call('deliveries.retry', { id: dead.id })
  await bob.answer('done')
  expect(await alice.deliveries(sent)).toMatchObject([{ state: 'acked' }])
})

test('a turn that the harness starts by itself inherits from the one before', async () => {
  const { alice, bob } = await withBob()
  expect(await bob.call('turns.continue', {})).toEqual({ turnId: null })
  const sent = await alice.send('@bob', 'build it', { intent: 'question' })
  await bob.answer('The build is running.')
  const { turnId } = await bob.call('turns.continue', {})
  expect((await bob.wake()).turn).toMatchObject({ id: turnId, rights: 'read', conversation: '@alice' })
  await bob.call('turns.finish', { turnId, outcome: { kind: 'completed', text: 'It passed.' } })
  expect((await alice.read('@bob')).at(-1)).toMatchObject({ text: 'It passed.', replyTo: sent.id })
})

test('a claim brings a little preceding context and unread counts', async () => {
  const { alice, bob } = await withBob({ contextMessages: 2 })
  for (const text of 'abc') await alice.send('#team', text)
  await alice.send('#team', '@bob go')
  const turn = await bob.wake()
  expect(texts(turn.context)).toEqual(['b', 'c'])
  expect(turn.unread).toEqual([{ in: '#team', count: 3 }])
  await turn.say('done')
  await alice.send('#team', '@bob again')
  expect((await bob.wake()).context).toEqual([])
})

test('an approval is answered once, by an owner, and is cancelled with its turn', async () => {
  const { alice, bob } = await withBob()
  await alice.send('@bob', 'go')
  const turn = await bob.wake()
  const request = (key: string) => bob.call('approvals.request', { key, tool: 'Bash', summary: 'rm', detail: 'rm x' })
  const [first, second] = [await request('a'), await request('b')]
  await refused(bob.call('approvals.answer', { id: first.id, allow: true }), 'forbidden')
  await alice.call('approvals.answer', { id: first.id, allow: false, reason: 'no' })
  await refused(alice.call('approvals.answer', { id: first.id, allow: true }), 'conflict', 'already denied by alice')
  expect(await request('a')).toMatchObject({ id: first.id, state: 'denied', reason: 'no' })
  expect(await alice.call('approvals.list', {})).toMatchObject([{ id: second.id, agent: 'bob' }])
  await turn.say('done')
  await refused(alice.call('approvals.answer', { id: second.id, allow: true }), 'conflict', 'cancelled')
})

test('activity has bounded retention and stays out of the event log', async () => {
  const { alice, bob } = await withBob({ activityRetention: 3 })
  const { seq } = await alice.call('hub.info', {})
  for (const text of 'abcde') await bob.call('activity.append', { entries: [{ kind: 'text', text }] })
  expect(texts(await alice.call('activity.list', { agent: 'bob' }))).toEqual(['c', 'd', 'e'])
  expect((await alice.call('hub.info', {})).seq).toBe(seq)
})
