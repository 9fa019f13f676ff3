import { describe, expect, test } from 'vitest'
import { parseBudget } from '../../src/protocol/features/spend/spend.ts'
import { texts } from '../support/hub.ts'
import { refused } from '../support/refusal.ts'
import { supervisedHub } from '../support/supervised.ts'

const HOUR = 3600
const START_MS = Date.parse('2027-01-04T09:00:00Z')

describe('usage', () => {
  test('is added up by agent, channel, project and day, with the supervisor apart and no price guessed', async () => {
    const { alice, enrolled, advance } = await supervisedHub()
    const [bob, cat] = [await enrolled('bob'), await enrolled('cat', { project: 'site' })]
    const { threadId } = await alice.send('#app', '@bob one', { title: 'A run' })
    const first = await bob.turn()
    await bob.spend({ inputTokens: 100, outputTokens: 10, cacheReadTokens: 1000, cacheWriteTokens: 50, costUsd: 0.1 })
    await bob.spend({ inputTokens: 7, costUsd: 0.2 }, { purpose: 'supervisor', model: 'small' })
    await first.say('done')
    advance(24 * HOUR)
    await alice.send('@cat', 'two')
    const second = await cat.turn()
    await cat.spend({ inputTokens: 500 }, { key: 'again' })
    await cat.spend({ inputTokens: 500 }, { key: 'again' })
    await second.say('done')

    const query = (input) => alice.call('usage.query', input)
    expect(await query({ by: ['agent', 'channel', 'project', 'day'] })).toMatchObject({
      total: { tokens: 1667, cacheReadTokens: 1000, cacheWriteTokens: 50, costUsd: 0.3, unpricedTokens: 500, turns: 2 },
      supervisor: { tokens: 7, costUsd: 0.2, turns: 0 },
      rows: [
        { agent: 'bob', channel: '#app', project: 'app', day: '2027-01-04', tokens: 1167, supervisor: { tokens: 7 } },
        { agent: 'cat', channel: 'DMs', project: 'site', day: '2027-01-05', tokens: 500, costUsd: null, turns: 1 },
      ],
    })
    expect((await query({ by: ['hour', 'run'] })).rows.map(({ hour }) => hour)).toEqual([
      '2027-01-04T09:00:00.000Z',
      '2027-01-05T09:00:00.000Z',
    ])
    const filters = [{ in: threadId }, { in: '#app' }, { agents: ['bob'] }, { project: 'app' }, { until: '2027-01-04' }]
    for (const filter of filters) expect((await query(filter)).total.tokens).toBe(1167)
    for (const since of ['2027-01-05', '2027-01-04T11:00:00+01:00'])
      expect((await query({ since })).total.tokens).toBe(500)
    expect((await query({ agents: [] })).total).toMatchObject({ tokens: 0, costUsd: null })
    await refused(query({ since: 'yesterday' }), 'invalid_input', 'ISO 8601')
    await refused(bob.call('usage.query', { in: '@alice,cat' }), 'forbidden')
    expect(await alice.call('agents.vitals', {})).toMatchObject([
      { today: { tokens: 0 } },
      { today: { tokens: 500, turns: 1 } },
    ])
  })
})

describe('budgets', () => {
  test.each([
    ['$5', { costUsd: 5 }],
    ['cost=$0.50, tokens=1.1m,turns=40', { costUsd: 0.5, tokens: 1_100_000, turns: 40 }],
    ['1,000,000 Tokens, 2 usd', { tokens: 1_000_000, costUsd: 2 }],
    ['500k tokens', { tokens: 500_000 }],
  ])('%s is read', (text, budget) => expect(parseBudget(text)).toEqual(budget))

  test.each(['', '5', '2m', '$0', '-1 turns', '1.5 turns', '$5 tokens', '$1,$2', '5 euros', '$1,50'])(
    '"%s" is refused',
    (text) => {
      expect(() => parseBudget(text)).toThrow('is not a budget')
    },
  )

  test('one warns once at 80%, holds at 100% with a reason, and is raised by one call', async () => {
    const { alice, enrolled, alerts, agent } = await supervisedHub()
    const [bob, cat] = [await enrolled('bob'), await enrolled('cat')]
    await alice.call('budgets.set', { agent: 'bob', period: 'total', limits: { costUsd: 1 } })
    await alice.send('@bob', 'first')
    const turn = await bob.turn()
    for (let step = 1; step <= 9; step++) {
      await bob.spend({ costUsd: 0.1 })
      expect(await alerts()).toHaveLength(step < 8 ? 0 : 1)
    }
    const waiting = await alice.send('#app', '@bob @cat second')
    await bob.spend({ costUsd: 0.1 })
    await bob.spend({ costUsd: 1 })
    await turn.say('the running turn finishes')

    expect(await alerts()).toEqual([
      expect.stringContaining("80% of bob's budget"),
      expect.stringContaining('used up ($1.00 of $1.00)'),
    ])
    const [held] = await alice.deliveries(waiting)
    expect(held).toMatchObject({ state: 'held', reason: expect.stringContaining("bob's budget is used up") })
    expect((await alice.send('@bob', 'third')).deliveries).toMatchObject([{ state: 'held' }])
    expect(await agent('bob')).toMatchObject({ status: 'held', detail: expect.stringContaining('held by a budget') })
    expect([(await bob.turn()).texts, (await cat.turn()).texts]).toEqual([[], ['@bob @cat second']])
    await refused(alice.call('deliveries.retry', { id: held.id }), 'conflict', 'budget')

    const [{ id }] = await alice.call('escalations.list', {})
    await refused(bob.call('escalations.resolve', { id, action: 'raise' }), 'forbidden')
    await refused(bob.call('budgets.set', { limits: { turns: 99 } }), 'forbidden')
    await refused(alice.call('escalations.resolve', { id, action: 'abort' }), 'invalid_input', 'raise or lift')
    await alice.call('escalations.resolve', { id, action: 'raise' })
    expect((await alice.call('budgets.list', {}))[0].limits.costUsd).toBeCloseTo(2.5, 1)
    expect((await bob.turn()).texts).toEqual(['@bob @cat second'])
  })

  test("a project's turns are capped across its agents, later ones too, until the next day", async () => {
    const { alice, enrolled, advance, sweep } = await supervisedHub({ dayZone: 'Asia/Tokyo' })
    const [bob, cat, far] = [await enrolled('bob'), await enrolled('cat'), await enrolled('far', { project: 'site' })]
    await refused(alice.call('budgets.set', { project: 'apq', limits: { turns: 1 } }), 'not_found', '"app"')
    await alice.call('budgets.set', { project: 'app', limits: { turns: 1 } })
    await alice.send('#app', '@bob @cat @far go')
    expect([await bob.turn(), await cat.turn(), await far.turn()].map((turn) => turn.texts.length)).toEqual([1, 0, 1])
    await enrolled('new')
    expect((await alice.send('@new', 'hi')).deliveries).toMatchObject([{ state: 'held' }])

    advance(6 * HOUR - 1)
    await sweep()
    expect((await cat.turn()).texts).toEqual([])
    advance(1)
    await sweep()
    expect(await alice.call('budgets.list', {})).toMatchObject([{ state: 'ok', spent: { turns: 0 } }])
    expect((await cat.turn()).texts).toHaveLength(1)
  })

  test("the team's daily budget counts what was spent before it was set, and stops a turn that starts itself", async () => {
    const { alice, enrolled } = await supervisedHub()
    const bob = await enrolled('bob')
    await alice.send('@bob', 'first')
    const turn = await bob.turn()
    await bob.spend({ inputTokens: 600, cacheReadTokens: 400 })
    await turn.say('done')
    const budget = await alice.call('budgets.set', { limits: { tokens: 1000 } })
    expect(budget).toMatchObject({ state: 'exhausted', share: 1 })
    const { turnId } = await bob.call('turns.continue', {})
    expect(await bob.call('supervision.orders', { turnId })).toMatchObject({ interrupt: true })
    const sent = await alice.send('@bob', 'second')
    await alice.call('budgets.remove', { id: budget.id })
    expect(await alice.deliveries(sent)).toMatchObject([{ state: 'pending' }])
    expect(await alice.call('escalations.list', {})).toEqual([])
  })
})

describe('quotas', () => {
  test('one holds its account until the reset, spends no attempt and no turn, and ends by itself', async () => {
    const { alice, enrolled, advance, sweep, alerts } = await supervisedHub({ maxAttempts: 1 })
    const [bob, cat, other] = [await enrolled('bob'), await enrolled('cat'), await enrolled('other', { account: 'b' })]
    const sent = await alice.send('#app', '@bob @cat work')
    for (const turn of [await bob.turn(), await cat.turn()])
      await turn.fail('429', { resetsAtMs: START_MS + HOUR * 1000 })
    const held = { state: 'held', attempts: 0, reason: expect.stringContaining('until 2027-01-04 10:00 UTC') }
    expect(await alice.deliveries(sent)).toMatchObject([held, held])
    expect(await alerts()).toHaveLength(1)
    expect(texts(await alice.read('#app')).at(-1)).toContain('bob has to wait')
    expect((await alice.call('usage.query', {})).total.turns).toBe(0)
    await alice.send('@other', 'and you')
    expect((await other.turn()).texts).toEqual(['and you'])

    advance(HOUR - 1)
    await sweep()
    expect((await bob.turn()).texts).toEqual([])
    advance(1)
    await sweep()
    expect(await alice.deliveries(sent)).toMatchObject([{ state: 'pending' }, { state: 'pending' }])
  })

  test('one with no known end stays one escalation over its retries, and is over once the provider answers', async () => {
    const { alice, enrolled, advance, sweep } = await supervisedHub({ quotaRetrySeconds: 1 })
    const bob = await enrolled('bob')
    const open = async () => (await alice.call('escalations.list', {})).map(({ id }) => id)
    await alice.send('@bob', 'work')
    const seen = new Set()
    for (const seconds of [1, 2, 4]) {
      await (await bob.turn()).fail('429', { resetsAtMs: null })
      expect((await bob.turn()).texts).toEqual([])
      advance(seconds)
      await sweep()
      seen.add(String(await open()))
    }
    expect([...seen]).toEqual([expect.stringMatching(/^e\d+$/)])
    expect((await bob.turn()).texts).toEqual(['work'])
    await bob.spend({ outputTokens: 1 })
    await sweep()
    expect(await open()).toEqual([])
  })

  test('a hold with no known end is over once the provider answers any agent of that account', async () => {
    const { alice, enrolled, advance, sweep } = await supervisedHub()
    const [bob, ann, cat] = [await enrolled('bob'), await enrolled('ann'), await enrolled('cat', { account: 'b' })]
    await alice.send('@bob', 'work')
    await (await bob.turn()).fail('429', { resetsAtMs: null })
    advance(60)
    await cat.spend({ outputTokens: 1 })
    await sweep()
    expect(await alice.call('escalations.list', {})).toHaveLength(1)
    await ann.spend({ outputTokens: 1 })
    await sweep()
    expect(await alice.call('escalations.list', {})).toEqual([])
  })

  test('with no usable reset time the wait doubles, #alerts is told once, and an owner can end it', async () => {
    const { alice, enrolled, alerts } = await supervisedHub()
    const bob = await enrolled('bob')
    await alice.send('@bob', 'work')
    const waits = []
    for (const resetsAtMs of [null, START_MS - 1, START_MS * 1000]) {
      await (await bob.turn()).fail('429', { resetsAtMs })
      const [{ id, until }] = await alice.call('escalations.list', {})
      waits.push((Date.parse(until) - START_MS) / 1000)
      await alice.call('escalations.resolve', { id, action: 'resume' })
    }
    expect(waits).toEqual([60, 120, 240])
    expect(await alerts()).toHaveLength(1)
  })
})
