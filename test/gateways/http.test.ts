import { execFileSync } from 'node:child_process'
import { readFileSync } from 'node:fs'
import { request } from 'node:http'
import { get } from 'node:https'
import { join } from 'node:path'
import { json } from 'node:stream/consumers'
import { expect, test } from 'vitest'
import { createClient } from '../../src/client/index.ts'
import { BUILD, BUILD_HEADER } from '../../src/protocol/core/version.ts'
import { operations, publicOperations } from '../../src/protocol/operations.ts'
import { systemProgram, temporaryDirectory } from '../support/files.ts'
import { startHub } from '../support/hub.ts'
import { refused } from '../support/refusal.ts'

async function listening(settings = {}) {
  const team = await startHub(settings)
  const gateway = await team.listen()
  const post = (path: string, body: string | Buffer = '{}', headers = {}) =>
    new Promise((resolve, reject) => {
      const options = {
        method: 'POST',
        agent: false,
        headers: { authorization: `Bearer ${team.alice.token}`, ...headers },
      }
      request(`${gateway.url}${path}`, options, async (reply) =>
        resolve({ status: reply.statusCode, body: await json(reply) }),
      )
        .on('error', reject)
        .end(body)
    })
  return { ...team, gateway, post, client: createClient({ url: gateway.url, token: team.alice.token }) }
}

const failure = (status: number, code: string, words = '') => ({
  status,
  body: {
    error: { code, message: expect.stringContaining(words), hint: expect.toBeOneOf([null, expect.any(String)]) },
  },
})

test('an operation is a POST with a JSON body and a bearer credential', async () => {
  const { post } = await listening()
  const sent = await post('/v1/messages.send', '{"to":"#team","text":"héllo"}')
  expect(sent).toMatchObject({ status: 200, body: { threadId: null, deliveries: [] } })
  expect((await post('/v1/messages.list', '{"in":"#team"}')).body).toMatchObject([{ id: sent.body.id, text: 'héllo' }])
  expect(await post('/v1/inbox.list', '')).toEqual({ status: 200, body: [] })
})

test('nothing but health and the API description is served without a credential', async () => {
  const { post, gateway } = await listening()
  for (const path of [...Object.keys(operations).map((name) => `/v1/${name}`), '/mcp']) {
    expect(await post(path, '{}', { authorization: '' })).toEqual(failure(401, 'unauthorized'))
    expect(await post(path, '{}', { authorization: 'Bearer bp_wrong' })).toEqual(failure(401, 'unauthorized'))
  }
  expect((await fetch(`${gateway.url}/v1/events`)).status).toBe(401)
  expect(await (await fetch(`${gateway.url}/healthz`)).json()).toMatchObject({ status: 'ok' })
})

test('bad requests get an error that names the cause', async () => {
  const { post } = await listening()
  const large = JSON.stringify({ to: '#team', text: 'x'.repeat(1024 * 1024) })
  expect(await post('/v1/messages.send', '{"to":')).toEqual(failure(400, 'invalid_input', 'not valid JSON'))
  expect(await post('/v1/messages.send', Buffer.from([0x22, 0xff, 0x22]))).toEqual(
    failure(400, 'invalid_input', 'UTF-8'),
  )
  expect(await post('/v1/messages.send', '[]')).toEqual(failure(400, 'invalid_input', 'expected object'))
  expect(await post('/v1/messages.send', large)).toEqual(failure(413, 'limit_exceeded', '1 MiB'))
  expect(await post('/v1/messages.send', large, { 'transfer-encoding': 'chunked' })).toEqual(
    failure(413, 'limit_exceeded', '1 MiB'),
  )
  expect((await post('/v1/message.send')).body.error.hint).toBe('Did you mean "messages.send"?')
  expect(await post('/v1/constructor')).toEqual(failure(404, 'not_found'))
  expect(await post('/elsewhere')).toEqual(failure(404, 'not_found'))
})

test('a foreign Host or Origin is refused', async () => {
  const { post, gateway } = await listening({ allowedHosts: ['Hub.example'] })
  for (const path of ['/v1/hub.info', '/mcp']) {
    expect(await post(path, '{}', { host: 'localhost.evil.example' })).toEqual(failure(403, 'forbidden', 'Host'))
    for (const origin of ['https://evil.example', 'http://127.0.0.1:1', 'null']) {
      expect(await post(path, '{}', { origin })).toEqual(failure(403, 'forbidden', 'Origin'))
    }
  }
  expect((await post('/v1/hub.info', '{}', { origin: gateway.url })).status).toBe(200)
  expect((await post('/v1/hub.info', '{}', { host: 'hub.example', origin: 'https://hub.example' })).status).toBe(200)
})

test('the OpenAPI document describes every public operation', async () => {
  const { gateway } = await listening()
  const { paths } = await (await fetch(`${gateway.url}/openapi.json`)).json()
  expect(Object.keys(paths)).toEqual(
    [...publicOperations.map(([name]) => name), 'invites.redeem', 'events'].map((name) => `/v1/${name}`),
  )
  expect(paths['/v1/messages.list'].post.requestBody.content['application/json'].schema).toMatchObject({
    required: ['in'],
    properties: { limit: { type: 'integer', default: 50 } },
  })
})

test('the client throws the errors of the hub, and says when there is none', async () => {
  const { client, gateway } = await listening()
  await refused(client.call('messages.send', { to: '#teem', text: 'x' }), 'not_found', 'Did you mean "#team"?')
  await gateway.close()
  await refused(client.call('hub.info', {}), 'unreachable', gateway.url)
  expect(() => createClient({ url: 'localhost:7667', token: 't' })).toThrow("not a hub's address")
})

test("the client's event stream resumes after a break with no gap and no repeat", async () => {
  const { client, gateway, alice, listen } = await listening()
  const events = client.events({ after: (await client.call('hub.info', {})).seq })
  const next = async () => (await events.next()).value.message.text
  await alice.send('#team', 'line\n\ndata: two')
  expect(await next()).toBe('line\n\ndata: two')
  await gateway.close()
  await alice.send('#team', 'while away')
  const resumed = next()
  await listen({ port: Number(new URL(gateway.url).port) })
  await alice.send('#team', 'back')
  expect([await resumed, await next()]).toEqual(['while away', 'back'])
  await events.return()
})

test('an address other than loopback needs TLS or a proxy', async () => {
  const { listen } = await startHub()
  await refused(listen({ host: '0.0.0.0' }), 'invalid_settings', 'needs TLS')
  await refused(listen({ tlsCert: '/missing.pem', tlsKey: '/missing.pem' }), 'invalid_settings', '/missing.pem')
})

test('with a certificate it serves HTTPS', async ({ skip }) => {
  const [tlsCert, tlsKey] = ['cert.pem', 'key.pem'].map((name) => join(temporaryDirectory(), name))
  const args = 'req -x509 -newkey rsa:2048 -nodes -subj /CN=hub -addext subjectAltName=IP:127.0.0.1'.split(' ')
  execFileSync(systemProgram('openssl', skip), [...args, '-out', tlsCert, '-keyout', tlsKey], { stdio: 'ignore' })
  const { url } = await (await startHub()).listen({ tlsCert, tlsKey })
  const reply = await new Promise((resolve) =>
    get(`${url}/healthz`, { ca: readFileSync(tlsCert), agent: false }, resolve),
  )
  expect(await json(reply)).toMatchObject({ status: 'ok' })
})

test('only a client of the same build may call an internal operation', async () => {
  const { post } = await listening()
  const heartbeat = JSON.stringify({ hostId: (await post('/v1/hosts.register', '{"name": "desk"}')).body.id })
  const refusal = (theirs: string) => ({
    status: 401,
    body: { error: { code: 'unauthorized', message: expect.stringContaining(`terminal session (${theirs})`) } },
  })
  expect(await post('/v1/hosts.heartbeat', heartbeat, { [BUILD_HEADER]: BUILD })).toMatchObject({ status: 200 })
  expect(await post('/v1/hosts.heartbeat', heartbeat, { [BUILD_HEADER]: '9.0.0+1' })).toMatchObject(refusal('9.0.0+1'))
  expect(await post('/v1/hosts.heartbeat', heartbeat)).toMatchObject(refusal('0.1.0'))
  expect(await post('/v1/hosts.ofAnotherBuild')).toMatchObject(refusal('0.1.0'))
  expect(await post('/v1/members.list', '{}', { [BUILD_HEADER]: '9.0.0+1' })).toMatchObject({ status: 200 })
})
