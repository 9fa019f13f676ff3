import fc from 'fast-check'
import { expect, test } from 'vitest'
import { startHub, texts, woken } from '../support/hub.ts'
import { refused } from '../support/refusal.ts'

const chat = (member, ...lines: string[]) =>
  member.call('messages.sendMany', { messages: lines.map((text) => ({ to: '#team', text })) })

test('chatter that woke nobody wakes an agent that has started to listen since', async () => {
  const { alice, add } = await startHub()
  const bob = await add('bob')
  await chat(alice, 'one')
  expect((await chat(alice, 'two')).map(woken)).toEqual([[]])
  await bob.call('channels.join', { channel: '#team', wake: 'all' })
  expect((await chat(alice, 'three', 'four')).map(woken)).toEqual([['bob'], ['bob']])
})

test('each piece of chatter bears its own time and its own author', async () => {
  const { alice, add, advance } = await startHub()
  const dave = await add('dave', 'human')
  const events = alice.client.events({ after: (await alice.call('hub.info', {})).seq })
  for (const member of [alice, dave, alice, dave]) {
    await chat(member, 'hello')
    advance(1)
  }
  const stored = await alice.read('#team')
  expect(stored.map(({ author, createdAt }) => `${author} ${createdAt.slice(17, 19)}`)).toEqual([
    'alice 00',
    'dave 01',
    'alice 02',
    'dave 03',
  ])
  for (const message of stored) expect((await events.next()).value.message).toEqual(message)
})

test('a credential that is revoked between two pieces of chatter posts nothing more', async () => {
  const { hub, alice, add } = await startHub()
  // As over IRC, it is not looked up again before each call.
  const dave = await hub.authenticate((await add('dave', 'human')).token)
  const say = (text: string) => hub.call(dave, 'messages.sendMany', { messages: [{ to: '#team', text }] })
  await say('before')
  await alice.call('members.rotate', { name: 'dave' })
  await refused(say('after'), 'unauthorized')
  expect(texts(await alice.read('#team'))).toEqual(['before'])
})

test('chatter that is taken back with a refused batch leaves no verdict behind', async () => {
  const { alice, hosted, add } = await startHub()
  const bob = await hosted('bob')
  await add('dave', 'human')
  await alice.send('#team', '@bob ready?')
  await bob.answer('Shall I?')
  const messages = ['@dave look', 'at this'].map((text) => ({ to: '#team', text }))
  await refused(alice.call('messages.sendMany', { messages: [...messages, { to: '#none', text: 'x' }] }), 'not_found')
  expect((await chat(alice, 'go ahead')).map(woken)).toEqual([['bob']])
})

const draft = fc.record({
  to: fc.constantFrom('#team', '#team', '#team', '#alerts', '@bob'),
  text: fc.constantFrom('hello', 'hello', 'hello', 'more', '@bob look', 'bob: look', 'y'),
  intent: fc.constantFrom(undefined, undefined, undefined, 'fyi'),
  pasted: fc.constantFrom(true, true, undefined),
})
const step = fc.oneof(
  { weight: 6, arbitrary: fc.record({ by: fc.nat(1), drafts: fc.array(draft, { minLength: 1, maxLength: 4 }) }) },
  fc.record({ wake: fc.constantFrom('all', 'mentions') }),
  fc.record({ seconds: fc.constantFrom(1, 700) }),
  fc.constant({ answers: true }),
)

async function play(steps, send) {
  const { alice, add, hosted, advance, close } = await startHub({ leaseSeconds: 3600 })
  const people = [alice, await add('dave', 'human')]
  const bob = await hosted('bob')
  const wakes = []
  for (const { by, drafts, wake, seconds } of steps) {
    if (drafts) wakes.push(...(await send(people[by], drafts)).map(({ id, deliveries }) => [id, woken({ deliveries })]))
    else if (wake) await bob.call('channels.join', { channel: '#team', wake })
    else if (seconds) advance(seconds)
    else await bob.wake().then((turn) => turn.turn && turn.say('done'))
  }
  const record = [...(await alice.read('#team')), ...(await alice.read('#alerts'))]
  await close()
  return { wakes, record: record.map(({ authorId, ...message }) => message) }
}

test('whatever happens in between, sending many gives what sending each in turn does', async () => {
  const together = (member, messages) => member.call('messages.sendMany', { messages })
  const inTurn = async (member, messages) => {
    const sent = []
    for (const message of messages) sent.push(await member.call('messages.send', message))
    return sent
  }
  await fc.assert(
    fc.asyncProperty(fc.array(step, { minLength: 40, maxLength: 40 }), async (steps) => {
      expect(await play(steps, together)).toEqual(await play(steps, inTurn))
    }),
    { seed: 5, numRuns: 3 },
  )
})
