import { expect, test } from 'vitest'
import { supervisedHub } from '../support/supervised.ts'

test("a limit on one model holds only that model's agents", async () => {
  const { alice, enrolled } = await supervisedHub()
  const [ann, bob, cat] = [await enrolled('ann'), await enrolled('bob'), await enrolled('cat')]
  await bob.spend({ inputTokens: 1 }, { model: 'claude-Opus-5' })
  await cat.spend({ inputTokens: 1 }, { model: 'claude-sonnet-5' })
  await alice.send('@ann', 'work')
  await (await ann.turn()).fail('limit', { resetsAtMs: null, model: 'opus' })
  expect((await alice.call('agents.list', {})).map(({ status }) => status === 'held')).toEqual([true, true, false])
})

test("a harness's own sum takes the place of the estimates, once, and a cost that cannot be counted is told", async () => {
  const { alice, enrolled, alerts } = await supervisedHub()
  const bob = await enrolled('bob')
  await alice.call('budgets.set', { limits: { costUsd: 10 } })
  await bob.spend({ outputTokens: 5, costUsd: 3 }, { key: 'so far', estimated: true })
  for (const _ of [1, 2]) await bob.spend({ outputTokens: 7, costUsd: 2 }, { key: 'sum', replaces: ['so far'] })
  expect(await alice.call('budgets.list', {})).toMatchObject([{ spent: { tokens: 7, costUsd: 2 } }])
  expect((await alice.call('usage.query', {})).total).toMatchObject({ tokens: 7, costUsd: 2, estimatedUsd: 0 })

  for (const _ of [1, 2]) await bob.spend({ outputTokens: 1 }, { model: 'homemade' })
  expect(await alerts()).toEqual([expect.stringContaining('no price is known for homemade')])
})

test('the audit says who granted, invited, approved and erased what, to owners only', async () => {
  const { alice, enrolled, add } = await supervisedHub()
  const [bob, maya] = [await enrolled('bob'), await add('maya', 'human')]
  await alice.call('grants.add', { root: '/app', grant: { kind: 'host', value: 'example.com' } })
  await alice.call('invites.create', { name: 'sam' })
  const { id } = await bob.call('approvals.request', { key: 'k', tool: 'Bash', summary: 'rm x', detail: 'rm x' })
  await alice.call('approvals.answer', { id, allow: true })
  const sent = await maya.send('#team', 'oops')
  await maya.call('messages.delete', { id: sent.id })
  expect((await alice.call('audit.list', { limit: 4 })).map(({ by, text }) => `${by} ${text}`)).toEqual([
    'alice granted host example.com in /app',
    'alice invited sam as member',
    `alice approved ${id} of bob: rm x`,
    `maya erased maya's message ${sent.id} in #team`,
  ])
  expect(await alice.call('audit.list', { by: 'Maya' })).toHaveLength(1)
  await expect(maya.call('audit.list', {})).rejects.toMatchObject({ code: 'forbidden' })
})
