import fc from 'fast-check'
import { expect, test } from 'vitest'
import { advance, OPEN, retryDelayMs } from '../../src/hub/core/deliveries/life.ts'
import { nextHop, whoIsWoken } from '../../src/hub/core/deliveries/wake-rules.ts'

const party = fc.constantFrom(
  ...[
    ['ann', 'human', 'owner'],
    ['guest', 'human', 'guest'],
    ['bob', 'agent', 'member'],
    ['cat', 'agent', 'member'],
    ['dan', 'agent', 'member'],
    ['ci', 'service', 'member'],
  ].map(([id, kind, role]) => ({ id, name: id, kind, role, archived_at: null })),
)
const rights = fc.constantFrom('read', 'write')
const optional = (arbitrary) => fc.option(arbitrary, { nil: undefined })
const inheritance = fc.record({ rights, asks: fc.array(fc.nat(), { maxLength: 2 }) })
const facts = fc
  .record({
    author: party,
    intent: fc.constantFrom('task', 'question', 'handoff', 'fyi'),
    rights,
    isAnswer: fc.boolean(),
    askers: fc.array(fc.record({ member: party, inheritance: optional(inheritance) }), { maxLength: 2 }),
    mentioned: fc.array(party, { maxLength: 3 }),
    dmPeer: optional(party),
    followUp: optional(party),
    listeners: fc.array(fc.record({ member: party, policy: fc.constantFrom('mentions', 'all', 'digest') })),
  })
  .map((all) => (all.isAnswer ? all : { ...all, askers: [] }))

const always = (arbitrary, check) =>
  fc.assert(
    fc.property(arbitrary, (value) => void check(value)),
    { seed: 7, numRuns: 2000 },
  )
const ids = (wakes) => wakes.map(({ member }) => member.id)

test('never the author, and no member twice', () => {
  always(facts, (given) => {
    const woken = ids(whoIsWoken(given))
    expect(woken).not.toContain(given.author.id)
    expect(new Set(woken).size).toBe(woken.length)
  })
})

test('an answer wakes exactly its askers and those it mentions, and any message at least those', () => {
  always(facts, (given) => {
    const named = new Set([...ids(given.askers), ...given.mentioned.map(({ id }) => id)])
    named.delete(given.author.id)
    const woken = ids(whoIsWoken(given))
    expect(woken).toEqual(expect.arrayContaining([...named]))
    if (given.isAnswer) expect(woken).toHaveLength(named.size)
  })
})

test('the right to write comes only from a task sent with that right, or from the turn that asked', () => {
  always(facts, (given) => {
    for (const wake of whoIsWoken(given)) {
      const addressed = ['mention', 'dm', 'follow-up'].includes(wake.cause)
      const granted = addressed && given.intent === 'task' && given.rights === 'write' && given.author.role !== 'guest'
      expect(wake.rights === 'write').toBe(granted || wake.inheritance?.rights === 'write')
    }
  })
})

test("a human's message resets the hop, and anything else adds to it", () => {
  always(fc.array(fc.record({ hop: fc.nat(20), fromHuman: fc.boolean() })), (handled) => {
    if (handled.some(({ fromHuman }) => fromHuman)) expect(nextHop(handled)).toBe(1)
    else for (const { hop } of handled) expect(nextHop(handled)).toBeGreaterThan(hop)
  })
})

const EDGES = {
  pending: ['claimed', 'held', 'acked', 'dead'],
  claimed: ['seen', 'pending', 'acked', 'dead'],
  seen: ['acked', 'pending', 'dead'],
  held: ['pending', 'acked', 'dead'],
  dead: ['pending'],
  acked: [],
}

test('a delivery keeps to its state machine, and only failures cost attempts', () => {
  const common = fc.constantFrom('claim', 'claim', 'see', 'fail', 'fail', 'release', 'unclaim', 'hold', 'retry')
  const step = fc.oneof({ arbitrary: common, weight: 30 }, fc.constantFrom('ack', 'settle', 'abandon'))
  const reached = new Set()
  always(fc.array(step, { maxLength: 80, size: 'max' }), (steps) => {
    let life = { state: 'pending', attempts: 0, handovers: 0, note: null }
    for (const name of steps) {
      const next = advance(life, { step: name, note: 'why' }, 5)
      if (!next) continue
      expect(EDGES[life.state]).toContain(next.state)
      expect(next.attempts).toBe({ fail: life.attempts + 1, retry: 0 }[name] ?? life.attempts)
      expect(next.state === 'dead').toBe(name === 'abandon' || next.attempts === 5)
      if (OPEN.includes(next.state)) expect(next.attempts).toBeLessThan(5)
      if (next.state === 'held' || next.state === 'dead') expect(next.note).toBe('why')
      reached.add(`${life.state}>${next.state}`)
      life = next
    }
  })
  expect(reached.size).toBe(Object.values(EDGES).flat().length)
})

test('retries back off', () => {
  expect([1, 2, 3, 4].map((attempts) => retryDelayMs(attempts, 2))).toEqual([2000, 4000, 8000, 16_000])
})
