import { expect, test } from 'vitest'
import { coreHandlers } from '../../src/hub/core/operations/index.ts'
import { FEATURES } from '../../src/hub/features.ts'
import { operations } from '../../src/protocol/operations.ts'
import { startHub } from '../support/hub.ts'
import { refused } from '../support/refusal.ts'

async function mentionIsAnswered(features) {
  const { alice, hosted, sweep } = await startHub({}, undefined, features)
  const worker = await hosted('worker')
  const sent = await alice.send('#team', '@worker what is 2 + 2?')
  expect(sent.deliveries).toMatchObject([{ member: 'worker', cause: 'mention', state: 'pending' }])

  const { turn, deliveries } = await worker.call('turns.claim', {})
  expect(deliveries).toMatchObject([{ message: { text: '@worker what is 2 + 2?' } }])
  const seen = deliveries.map(({ id }) => id)
  await worker.call('turns.finish', { turnId: turn.id, seen, outcome: { kind: 'completed', text: '4' } })
  await sweep()

  expect((await alice.read('#team')).at(-1)).toMatchObject({ author: 'worker', text: '4', replyTo: sent.id })
  expect(await alice.call('deliveries.list', { message: sent.id })).toMatchObject([{ state: 'acked', owed: false }])
}

test('a hub with no features carries a mention to an agent, and its answer back', () => mentionIsAnswered([]))

test.each(FEATURES.map((feature) => [Object.keys(feature.operations)[0], feature]))(
  'so does a hub that lacks only the feature of %s',
  (_, feature) => mentionIsAnswered(FEATURES.filter((other) => other !== feature)),
)

test('the operation of a feature that is left out is refused by name', async () => {
  const { alice } = await startHub({}, undefined, [])
  await refused(alice.call('tasks.list', {}), 'not_found', 'tasks.list')
})

test('with nothing to hold an agent, a provider that refuses is tried again after a wait, not at once', async () => {
  const { alice, hosted } = await startHub({}, undefined, [])
  const worker = await hosted('worker')
  await alice.send('@worker', 'go')
  const { turn } = await worker.call('turns.claim', {})
  const outcome = { kind: 'failed', error: 'limit', quota: { resetsAtMs: null } }
  await worker.call('turns.finish', { turnId: turn.id, outcome })
  expect(await worker.call('turns.claim', {})).toMatchObject({ turn: null, dueInMs: 2000 })
})

test('every operation has exactly one handler', () => {
  const handled = [coreHandlers, ...FEATURES.map((feature) => feature.operations)].flatMap(Object.keys)
  expect(handled.sort()).toEqual(Object.keys(operations).sort())
})

test('hooks run in the order of the list, and the first feature that consumes a message has it', async () => {
  const adding = (word: string) => ({
    operations: {},
    beforePost: async (_tx, post) => ({ ...post, text: `${post.text} ${word}` }),
    consume: async (_scope, { text }) => (text.includes('mine') ? async () => [`${word} took it`] : undefined),
  })
  const { alice, add } = await startHub({}, undefined, [adding('first'), adding('second')])
  await add('worker')
  expect(await alice.send('#team', '@worker mine')).toMatchObject({ deliveries: [], warnings: ['first took it'] })
  expect((await alice.read('#team')).at(-1).text).toBe('@worker mine first second')
})
