import { Webhook } from 'standardwebhooks'
import { expect, test } from 'vitest'
import { sendWebhooks } from '../../src/gateways/webhooks/index.ts'
import { post } from '../../src/gateways/webhooks/post.ts'
import { shape } from '../../src/gateways/webhooks/shapes.ts'
import { Outbox } from '../../src/hub/features/webhooks/gateway-api.ts'
import { ALERTS } from '../../src/protocol/features/webhooks/webhook.ts'
import { quiet, startHub } from '../support/hub.ts'
import { refused } from '../support/refusal.ts'
import { startReceiver, supervisedHub } from '../support/supervised.ts'

async function hooked(hook = {}, settings = {}) {
  const [team, receiver] = [await supervisedHub(settings), await startReceiver()]
  const { secret } = await team.alice.call('webhooks.add', {
    name: 'ops',
    url: `${receiver.url}/hush?key=hush`,
    ...hook,
  })
  const outbox = team.hub.gatewayApi(Outbox)

  /** Does what the sender would now, and gives the requests that came of it. */
  async function flush(timeoutSeconds = 30) {
    const before = receiver.requests.length
    await outbox.fill()
    for (let letter = await outbox.take('ops'); letter; letter = await outbox.take('ops')) {
      await outbox.settle(letter, await post(letter, timeoutSeconds, new AbortController().signal))
    }
    return receiver.requests.slice(before)
  }
  return { ...team, receiver, secret, flush, health: async () => (await team.alice.call('webhooks.list', {}))[0] }
}

test('each alert fires for its cause and for nothing else, signed to the Standard Webhooks specification', async () => {
  const { alice, enrolled, flush, secret, advance } = await hooked()
  const [bob, cat] = [await enrolled('bob'), await enrolled('cat')]
  const fired = []
  const expectFired = async (...types: string[]) => {
    const requests = await flush()
    for (const { raw, headers, body } of requests) expect(new Webhook(secret).verify(raw, headers)).toEqual(body)
    expect(requests.map(({ body }) => body.type)).toEqual(types)
    fired.push(...types)
    return requests[0]?.body
  }
  await alice.send('#app', '@bob go')
  let turn = await bob.turn()
  await bob.send('#app', '@cat which?', { intent: 'question' })
  await turn.say('I have asked cat.')
  await (await cat.turn()).say('That one.')
  await expectFired()
  await (await bob.turn()).say('Done.')
  expect(await expectFired('agent_complete')).toMatchObject({
    text: 'bob answered in #app: Done.',
    data: { agent: 'bob' },
  })

  await alice.send('#app', '@bob more')
  await (await bob.turn()).fail('overloaded')
  await expectFired('agent_error')
  advance(60)
  turn = await bob.turn()
  await bob.send('#app', '@alice may I?', { intent: 'question' })
  const request = { tool: 'Bash', summary: 'rm x', detail: 'rm x' }
  await bob.call('approvals.request', { key: 'a', ...request })
  await bob.call('approvals.request', {
    key: 'b',
    ...request,
    questions: [{ question: 'Red?', options: [], multiSelect: false }],
  })
  await expectFired('agent_question', 'approval_requested', 'agent_question')
  for (const source of ['cycle', 'silence', 'cycle']) await turn.strike({ source })
  await expectFired('agent_timeout', 'agent_spiraling')

  await alice.call('budgets.set', { limits: { tokens: 10 } })
  await alice.send('@cat', 'go')
  turn = await cat.turn()
  for (const inputTokens of [8, 2]) await cat.spend({ inputTokens })
  await turn.fail('429', { resetsAtMs: null })
  await expectFired('budget_warning', 'budget_exhausted', 'quota_reached')
  expect(new Set(fired)).toEqual(new Set(ALERTS))
})

test("any event can be named, but others' DMs are not sent", async () => {
  const { alice, add, flush } = await hooked({ events: ['message.posted', 'channel.topic'] })
  const [pat] = [await add('pat', 'human'), await add('sam', 'human')]
  await pat.send('@sam', 'private')
  await pat.send('#team', 'public')
  expect((await flush()).map(({ body }) => body)).toMatchObject([
    { type: 'message.posted', data: { message: { text: 'public' } } },
  ])
  await refused(
    alice.call('webhooks.add', { name: 'x', url: 'http://127.0.0.1', events: ['agent_eror'] }),
    'invalid_input',
    '"agent_error"',
  )
  await refused(alice.call('webhooks.add', { name: 'x', url: 'file:///hush' }), 'invalid_input', 'http')
  await refused(alice.call('webhooks.add', { name: 'OPS', url: 'http://127.0.0.1' }), 'conflict')
  await refused(pat.call('webhooks.list', {}), 'forbidden')
})

test('a failure is retried under the same id, later each time and as the receiver asks, then given up aloud once', async () => {
  const team = await hooked({ events: ['message.posted'] }, { webhookAttempts: 4 })
  const { alice, receiver, flush, advance, health, alerts, store } = team
  await alice.send('#team', 'hello')
  const answers = [
    [[500], 5],
    [[429, { 'retry-after': '100' }], 100],
    [[307, { location: '/elsewhere' }], 20],
  ]
  for (const [answer, waitSeconds] of answers) {
    receiver.answer = () => answer
    expect(await flush()).toHaveLength(1)
    advance(waitSeconds - 1)
    expect(await flush()).toEqual([])
    advance(1)
  }
  expect(await health()).toMatchObject({ waiting: 1, lastError: 'the receiver answered 307' })
  receiver.answer = () => 'hang'
  await flush(0.05)
  expect(new Set(receiver.requests.map(({ headers }) => headers['webhook-id'])).size).toBe(1)
  receiver.answer = () => [410]
  await flush()
  expect(await alerts()).toEqual([expect.stringContaining('after 4 attempts: no answer within 0.05 s')])
  expect(await health()).toMatchObject({ waiting: 0 })

  const shown = [await health(), await alerts(), await store.db.selectFrom('events').selectAll().execute()]
  expect(JSON.stringify(shown)).not.toMatch(/hush|whsec/)
})

test('two hubs on one store take an event once, and one that dies while sending loses nothing', async () => {
  const { alice, hub, path, store, advance } = await hooked({ events: ['message.posted'] })
  const other = store.shared ? (await startHub({}, path)).hub : hub
  await alice.send('#team', 'hello')
  await Promise.all([hub.gatewayApi(Outbox).fill(), other.gatewayApi(Outbox).fill()])
  const taken = (await Promise.all([hub.gatewayApi(Outbox).take('ops'), other.gatewayApi(Outbox).take('ops')])).filter(
    Boolean,
  )
  expect(taken).toHaveLength(1)
  advance(12)
  expect(await hub.gatewayApi(Outbox).take('ops')).toEqual(taken[0])
})

test('a test says what came of it, and a password in the address becomes a header', async () => {
  const { alice, hub, settings, receiver, health } = await hooked()
  const sender = sendWebhooks(hub, settings, quiet, 10)
  try {
    await alice.call('webhooks.add', { name: 'chat', url: receiver.url.replace('//', '//me:p%40ss@'), format: 'slack' })
    expect(await alice.call('webhooks.test', { name: 'chat' })).toEqual({ name: 'chat', ok: true, error: null })
    expect(receiver.requests).toMatchObject([
      { headers: { authorization: `Basic ${btoa('me:p@ss')}` }, body: { mrkdwn: false } },
    ])
    await alice.call('webhooks.remove', { name: 'chat' })
    receiver.answer = () => 'drop'
    expect(await alice.call('webhooks.test', { name: 'ops' })).toMatchObject({
      ok: false,
      error: expect.stringContaining('not be reached'),
    })
    expect(await health()).toMatchObject({ waiting: 0 })
  } finally {
    await sender.close()
  }
})

test("Slack's and Discord's shapes ping nobody and fit their limits", () => {
  const shaped = (format, text) => shape(format, { type: 'test', timestamp: '', text, data: {} })
  const pings = '<!channel> <@U1> <@&2> @everyone @here [x](http://a)'
  expect(shaped('slack', pings).text).not.toMatch(/[<>]|@(everyone|here)/)
  expect(shaped('discord', pings)).toMatchObject({
    content: expect.not.stringMatching(/@[&\w]|(?<!\\)\[/),
    allowed_mentions: { parse: [] },
  })
  for (const unit of ['x', 'x&', '😀', '@', '*']) {
    const [{ text }, { content }] = [shaped('slack', unit.repeat(4000)), shaped('discord', unit.repeat(4000))]
    expect([text.length <= 3000, content.length <= 2000, text.isWellFormed(), content.isWellFormed()]).not.toContain(
      false,
    )
    expect(text).not.toMatch(/&(?!amp;)/)
  }
})

test("inbound: a service's credential posts to a channel with one plain request, as curl -d sends it", async () => {
  const { alice, add, listen } = await startHub()
  const { token } = await add('ci', 'service')
  const headers = { authorization: `Bearer ${token}`, 'content-type': 'application/x-www-form-urlencoded' }
  const body = JSON.stringify({ to: '#team', text: 'Build 41 failed' })
  const response = await fetch(`${(await listen()).url}/v1/messages.send`, { method: 'POST', headers, body })
  expect(response.status).toBe(200)
  expect(await alice.read('#team')).toMatchObject([{ author: 'ci', intent: 'fyi', text: 'Build 41 failed' }])
})
