import fc from 'fast-check'
import { expect, test } from 'vitest'
import { startHub } from '../support/hub.ts'

const action = fc.oneof(
  {
    weight: 2,
    arbitrary: fc.record({
      do: fc.constant('send'),
      to: fc.constantFrom('#team', '@bob'),
      intent: fc.constantFrom('task', 'question'),
    }),
  },
  {
    weight: 9,
    arbitrary: fc.record({
      do: fc.constantFrom('claim', 'claim', 'see', 'see', 'answer', 'reply', 'fail', 'fail', 'sleep', 'restart'),
    }),
  },
)

/** One agent's host, doing what it is told in any order, however little sense that makes. */
async function drive(actions) {
  const team = await startHub({ maxAttempts: 3 })
  let bob = await team.hosted('bob')
  let turn
  const asks = []
  /** What the model had in its context when it gave each answer. */
  const covered = []
  const failures = new Map()
  const finish = async (outcome) => {
    if (turn) await bob.call('turns.finish', { turnId: turn.id, seen: [...turn.seen.keys()], outcome })
    turn = undefined
  }

  const steps = {
    send: async ({ to, intent }) => asks.push(await team.alice.send(to, `@bob ${asks.length}`, { intent })),
    async claim() {
      await bob.heartbeat()
      const claimed = await bob.call('turns.claim', {})
      if (!claimed.turn) return
      turn ??= { id: claimed.turn.id, handed: new Map(), seen: new Map(), kinds: new Set() }
      for (const { id, message } of claimed.deliveries) {
        turn.handed.set(id, message.id)
        turn.kinds.add(`${message.channel} ${message.intent}`)
      }
      expect([claimed.turn.id, turn.kinds.size]).toEqual([turn.id, 1])
    },
    async see() {
      if (!turn) return
      for (const [id, message] of turn.handed) if (!covered.includes(message)) turn.seen.set(id, message)
      await bob.call('turns.seen', { turnId: turn.id, deliveryIds: [...turn.seen.keys()] })
    },
    async answer() {
      covered.push(...(turn?.seen.values() ?? []))
      await finish({ kind: 'completed', text: 'answer' })
    },
    async reply() {
      if (!turn?.seen.size) return
      await steps.see()
      await bob.send(undefined, 'answer', { replyTo: [...turn.seen.values()][0] })
      covered.push(...turn.seen.values())
      turn.seen.clear()
    },
    async fail() {
      for (const id of turn?.handed.values() ?? []) failures.set(id, (failures.get(id) ?? 0) + 1)
      await finish({ kind: 'failed', error: 'boom' })
    },
    async sleep() {
      team.advance(60)
      await team.sweep()
    },
    async restart() {
      bob = await team.host('bob')
      turn = undefined
    },
  }

  for (const one of actions) await steps[one.do](one)
  for (const name of Array(6).fill(['sleep', 'claim', 'see', 'answer']).flat()) await steps[name]()

  const answers = [...(await team.alice.read('#team')), ...(await team.alice.read('@bob'))].filter(
    ({ kind }) => kind === 'answer',
  )
  const cited = new Set()
  const states = []
  for (const ask of asks) {
    const [delivery] = await team.alice.deliveries(ask)
    const times = covered.filter((id) => id === ask.id).length
    expect(delivery.attempts).toBeLessThanOrEqual(failures.get(ask.id) ?? 0)
    expect([delivery.state, times]).toEqual(delivery.attempts === 3 ? ['dead', 0] : ['acked', 1])
    if (delivery.state === 'acked') cited.add(delivery.reason.replace('answered in ', ''))
    states.push(delivery.state)
  }
  expect(cited).toEqual(new Set(answers.map(({ id }) => id)))
  await team.close()
  return states
}

test('whatever a host does, each message ends answered exactly once, or dead of real failures', async () => {
  const ends = new Set()
  const property = fc.asyncProperty(fc.array(action, { maxLength: 90, size: 'max' }), async (actions) => {
    for (const state of await drive(actions)) ends.add(state)
  })
  await fc.assert(property, { seed: 20261225, numRuns: 80 })
  expect(ends).toEqual(new Set(['acked', 'dead']))
})

test('a message that races the end of a turn is in a prompt before it counts as seen, 1,000 times over', async () => {
  const { alice, hosted } = await startHub()
  const bob = await hosted('bob')
  const prompted = []
  let turn = { say: async () => {} }
  for (let round = 0; round < 1000; round++) {
    const racers = [() => alice.send('@bob', `${round}`), () => turn.say('[silent]')]
    await Promise.all((round % 2 ? racers : racers.toReversed()).map((racer) => racer()))
    turn = await bob.wake()
    prompted.push(...turn.texts)
  }
  expect(prompted).toEqual(Array.from({ length: 1000 }, (_, round) => `${round}`))
})
