import { once } from 'node:events'
import { request } from 'node:http'
import { connect } from 'node:net'
import { text } from 'node:stream/consumers'
import { expect, onTestFinished, test } from 'vitest'
import { HubList } from '../../src/client/hub-list.ts'
import { createClient, redeemInvite } from '../../src/client/index.ts'
import { startMcpRelay } from '../../src/client/mcp-relay.ts'
import { rateLimit } from '../../src/gateways/http/rate-limit.ts'
import { memberOf, startHub, texts } from '../support/hub.ts'
import { startProxy } from '../support/proxy.ts'
import { refused } from '../support/refusal.ts'

const bearer = (token: string) => ({ authorization: `Bearer ${token}` })
const over = (url, token: string, more = {}) => memberOf(createClient({ url, token, ...more }), token)
const scrape = async (url: string, token: string) => (await fetch(`${url}/metrics`, { headers: bearer(token) })).text()

async function twoWaysIn() {
  const team = await startHub()
  const [first, second] = [await team.listen(), await team.listen()]
  const proxy = await startProxy(first.url)
  onTestFinished(proxy.close)
  return { ...team, first, second, proxy }
}

test('a client passes over a hub that is down, with any operation', async () => {
  const { first, second, alice } = await twoWaysIn()
  await first.close()
  const urls = `${first.url}, ${second.url}`
  const { code } = await over(urls, alice.token).call('invites.create', { name: 'bob' })
  expect(await redeemInvite(urls, { code })).toMatchObject({ name: 'bob' })
  await second.close()
  await refused(over(urls, alice.token).inbox(), 'unreachable', second.url)
})

test('a send whose reply is lost goes to the next hub, and posts once', async () => {
  const { proxy, second, alice } = await twoWaysIn()
  const client = over([proxy.url, second.url], alice.token, { silenceSeconds: 2 })
  await client.send('#team', 'one')
  proxy.loseReplies()
  await client.send('#team', 'two')
  expect(texts(await alice.read('#team'))).toEqual(['one', 'two'])
  expect(await scrape(second.url, alice.token)).toContain('requests_total{operation="messages.send",code="ok"} 1')
})

test('a page of unread messages whose reply is lost is an error, and not silently skipped', async () => {
  const { proxy, second, alice } = await twoWaysIn()
  const client = over([proxy.url, second.url], alice.token, { silenceSeconds: 2 })
  await client.inbox()
  proxy.loseReplies()
  await refused(client.call('messages.list', { in: '#team', unread: true }), 'unreachable', 'stopped answering')
})

test('what is not safe to repeat is not put to a second hub when the first may have done it', async () => {
  const { proxy, second, alice } = await twoWaysIn()
  const client = over([proxy.url, second.url], alice.token)
  await client.inbox()
  proxy.loseReplies()
  const outcome = refused(client.call('members.create', { name: 'bob' }), 'unreachable', proxy.url)
  await expect.poll(() => alice.call('members.list', {})).toHaveLength(2)
  await proxy.close()
  await outcome
  expect(await client.call('members.list', {})).toHaveLength(2)
})

test('a stream that goes half-open resumes on the next hub with no gap', async () => {
  const { proxy, second, alice } = await twoWaysIn()
  const { client } = over([proxy.url, second.url], alice.token, { silenceSeconds: 2 })
  await alice.send('#team', 'a')
  const seen = []
  for await (const event of client.events({ after: 0 })) {
    if (event.type !== 'message.posted') continue
    if (seen.push(event.message.text) === 3) break
    proxy.cut()
    await alice.send('#team', seen.length === 1 ? 'b' : 'c')
  }
  expect(seen).toEqual(['a', 'b', 'c'])
})

test("the relay carries a harness's tool calls to a hub that is up, and lends no credential", async () => {
  const { first, second, alice } = await twoWaysIn()
  const relay = await startMcpRelay(new HubList([first.url, second.url]), 10)
  onTestFinished(relay.close)
  await first.close()
  const params = { name: 'send', arguments: { to: '#team', text: 'by tool' } }
  const post = (headers, path = '/mcp') =>
    fetch(`${relay.url}${path}`, {
      method: 'POST',
      headers: { 'content-type': 'application/json', accept: 'application/json, text/event-stream', ...headers },
      body: JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/call', params }),
    })
  await (await post(bearer(alice.token))).text()
  expect(texts(await alice.read('#team'))).toEqual(['by tool'])
  expect([(await post({})).status, (await post(bearer(alice.token), '/v1/hub.info')).status]).toEqual([401, 404])
})

test('a member over its rate is refused, and nobody else is', async () => {
  const { listen, alice, add } = await startHub()
  const { url } = await listen({ requestsPerSecond: 1, requestBurst: 2 })
  const bob = over(url, (await add('bob')).token)
  const outcomes = await Promise.allSettled(Array.from({ length: 40 }, (_, index) => bob.send('#team', `${index}`)))
  const sent = outcomes.filter(({ status }) => status === 'fulfilled')
  expect(outcomes.map(({ reason }) => reason?.code)).toContain('rate_limited')
  expect(await over(url, alice.token).read('#team')).toHaveLength(sent.length)
  await bob.client.persist('messages.send', { to: '#team', text: 'patient' })
})

test('the allowance refills at the rate, up to the burst', () => {
  let nowMs = 0
  const admit = rateLimit({ requestsPerSecond: 10, requestBurst: 3 }, () => nowMs)
  function allowanceAt(ms: number) {
    nowMs = ms
    let admitted = 0
    expect(() => {
      for (; admitted < 100; admitted++) admit({ id: 'u.1', name: 'bob' })
    }).toThrow('10 requests a second')
    return admitted
  }
  expect([0, 50, 250, 60_000].map(allowanceAt)).toEqual([3, 0, 2, 3])
})

test('/metrics needs a credential unless it is made public, and counts what happened', async () => {
  const { listen, alice, add } = await startHub()
  const { url } = await listen()
  await add('bob')
  await over(url, alice.token).send('@bob', 'hello')
  await refused(over(url, alice.token).send('@nobody', 'hello'), 'not_found', 'nobody')
  expect((await scrape(url, alice.token)).split('\n')).toEqual(
    expect.arrayContaining([
      'bullpen_requests_total{operation="messages.send",code="ok"} 1',
      'bullpen_requests_total{operation="messages.send",code="not_found"} 1',
      'bullpen_deliveries{state="pending"} 1',
      'bullpen_members 2',
      'bullpen_store_up 1',
    ]),
  )
  expect((await fetch(`${url}/metrics`)).status).toBe(401)
  expect(await scrape(url, (await alice.call('runners.add', { name: 'gpu' })).token)).toContain('forbidden')
  expect((await fetch(`${(await listen({ publicMetrics: true })).url}/metrics`)).status).toBe(200)
})

test('a reader that stops reading holds a small page, is dropped, and holds nobody up', async () => {
  const { listen, alice, hub } = await startHub()
  const { url } = await listen({ slowReaderSeconds: 0.2 })
  const stalled = connect(Number(new URL(url).port), '127.0.0.1').pause()
  onTestFinished(() => void stalled.destroy())
  stalled.write(`GET /v1/events?after=0 HTTP/1.1\r\nhost: localhost\r\nauthorization: Bearer ${alice.token}\r\n\r\n`)
  await Promise.all(Array.from({ length: 60 }, () => alice.send('#team', 'x'.repeat(250_000))))
  await expect
    .poll(() => scrape(url, alice.token))
    .toMatch(/^bullpen_event_streams 0[\s\S]*^bullpen_slow_readers_total 1/m)
  let messages = 0
  for await (const page of hub.eventPages(await hub.authenticate(alice.token), 0)) {
    expect(JSON.stringify(page).length).toBeLessThan(1_000_000)
    messages += page.filter(({ type }) => type === 'message.posted').length
    if (messages === 60) break
  }
})

test('draining refuses new connections, ends streams, and lets a request under way finish', async () => {
  const { listen, alice } = await startHub()
  const { url, close } = await listen({ drainSeconds: 60 })
  const stream = await fetch(`${url}/v1/events`, { headers: bearer(alice.token) })
  const slow = request(`${url}/v1/messages.send`, {
    method: 'POST',
    headers: { ...bearer(alice.token), expect: '100-continue' },
  })
  await once(slow, 'continue')
  const closed = close()
  await stream.text()
  await refused(over(url, alice.token).inbox(), 'unreachable', url)
  const [response] = await once(slow.end('{"to": "#team", "text": "last"}'), 'response')
  expect(JSON.parse(await text(response))).toMatchObject({ id: (await alice.read('#team'))[0].id })
  await closed
})
