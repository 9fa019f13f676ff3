import { once } from 'node:events'
import { request } from 'node:http'
import { connect, createServer } from 'node:net'
import { json, text } from 'node:stream/consumers'
import { expect, test } from 'vitest'
import { startHub } from '../support/hub.ts'
import { refused } from '../support/refusal.ts'

function post(url: string, name: string, body = {}, headers = {}) {
  return new Promise((resolve, reject) => {
    request(`${url}/v1/${name}`, { method: 'POST', agent: false, headers }, async (reply) =>
      resolve({ status: reply.statusCode, body: await json(reply), cookie: reply.headers['set-cookie']?.[0] }),
    )
      .on('error', reject)
      .end(JSON.stringify(body))
  })
}

/** A browser, as far as the hub can tell. */
async function signedIn(url: string, member, origin = url) {
  const { code } = await member.call('browsers.link', {})
  const { body, cookie } = await post(url, 'browsers.signIn', { code }, { origin })
  const headers = { cookie: cookie.split(';')[0], 'x-bullpen-key': body.key }
  const call = (name: string, input = {}, more = {}) => post(url, name, input, { ...headers, ...more })
  return { code, cookie, headers, call, status: async () => (await call('hub.info')).status }
}

async function listening(settings = {}, place = undefined) {
  const team = await startHub(settings, place)
  return { ...team, ...(await team.listen()), closeHub: team.close }
}

test('a link becomes an HttpOnly, SameSite cookie that acts as the person who made it', async () => {
  const { url, add } = await listening()
  const browser = await signedIn(url, await add('bob', 'human'))
  expect(browser.cookie).toMatch(/^bullpen\d+=bpc_[\w-]{43}; Max-Age=2592000; Path=\/v1; HttpOnly; SameSite=Strict$/)
  expect((await browser.call('hub.info')).body.me.name).toBe('bob')
  expect((await browser.call('members.create', { name: 'eve' })).status).toBe(403)
})

test('the event stream of an open page ends when its sign-in runs out', async () => {
  const { url, alice, advance } = await listening()
  const { headers } = await signedIn(url, alice)
  const [stream] = await once(request(`${url}/v1/events?keepAliveMs=100`, { agent: false, headers }).end(), 'response')
  expect(stream.statusCode).toBe(200)
  const ended = text(stream)
  advance(31 * 86_400)
  expect(await ended).not.toContain('message.posted')
})

test('the cookie is Secure when the browser came over TLS', async () => {
  const { url, alice } = await listening()
  const { code } = await alice.call('browsers.link', {})
  const { cookie } = await post(url, 'browsers.signIn', { code }, { origin: url.replace('http:', 'https:') })
  expect(cookie).toContain('; Secure')
})

test('a link works once, however many race for it, and not after it has expired', async () => {
  const { url, alice, advance } = await listening()
  const { code } = await alice.call('browsers.link', {})
  const replies = await Promise.all(Array.from({ length: 8 }, () => post(url, 'browsers.signIn', { code })))
  expect(replies.map(({ status }) => status).sort()).toEqual([200, ...Array(7).fill(401)])

  const late = await alice.call('browsers.link', {})
  advance(300)
  expect((await post(url, 'browsers.signIn', { code: late.code })).body.error).toMatchObject({
    message: 'That sign-in link has been used, or has expired.',
    hint: 'Run `bullpen web` for a new link.',
  })
})

test('neither the cookie, the key nor a code is a credential by itself', async () => {
  const { url, alice } = await listening()
  const { headers } = await signedIn(url, alice)
  const { cookie, 'x-bullpen-key': key } = headers
  const { code } = await alice.call('browsers.link', {})
  const halves = [
    { cookie },
    { 'x-bullpen-key': key },
    { cookie, 'x-bullpen-key': (await signedIn(url, alice)).headers['x-bullpen-key'] },
    ...[code, `link:${code}`, key, cookie.split('=')[1]].map((token) => ({ authorization: `Bearer ${token}` })),
  ]
  for (const half of halves) expect((await post(url, 'hub.info', {}, half)).status, JSON.stringify(half)).toBe(401)
})

test('a page on another port of this machine can neither act nor sign in', async () => {
  const { url, alice } = await listening()
  const browser = await signedIn(url, alice)
  const send = { to: '#team', text: 'forged' }
  for (const from of [{ origin: 'http://127.0.0.1:3000' }, { origin: 'null' }, { 'sec-fetch-site': 'same-site' }])
    expect((await browser.call('messages.send', send, from)).status).toBe(403)
  expect(await alice.read('#team')).toEqual([])
  const { code } = await alice.call('browsers.link', {})
  expect((await post(url, 'browsers.signIn', { code }, { origin: 'http://127.0.0.1:3000' })).status).toBe(403)
})

test('only a person makes links, and a browser cannot prolong its own stay', async () => {
  const { url, alice, add, advance } = await listening()
  await refused((await add('claude')).call('browsers.link', {}), 'forbidden', 'Only a person')
  const browser = await signedIn(url, alice)
  expect((await browser.call('browsers.link')).status).toBe(403)
  advance(30 * 86_400 - 1)
  expect(await browser.status()).toBe(200)
  advance(1)
  expect(await browser.status()).toBe(401)
})

test('a browser can make no credential that outlasts its sign-in', async () => {
  const { url, alice } = await listening()
  const { headers } = await signedIn(url, alice)
  const inputs = {
    'members.rotate': { name: 'alice' },
    'members.password': { name: 'alice', password: 'a long password' },
    'members.create': { name: 'eve', kind: 'human', owner: true },
    'members.adopt': { name: 'bob', confirm: true },
    'invites.create': { name: 'alice', again: true },
    'runners.add': { name: 'box' },
    'hosts.register': { name: 'box' },
  }
  for (const [name, input] of Object.entries(inputs)) {
    const body = JSON.stringify(input)
    const init = { method: 'POST', headers: { ...headers, 'content-type': 'application/json' }, body }
    expect(await (await fetch(`${url}/v1/${name}`, init)).text()).toContain('A browser cannot do this')
  }
})

test('signing out ends that browser alone, and drops its cookie', async () => {
  const { url, alice } = await listening()
  const [one, other] = [await signedIn(url, alice), await signedIn(url, alice)]
  expect((await one.call('credentials.revoke')).cookie).toMatch(/^bullpen\d+=; Max-Age=0/)
  expect([await one.status(), await other.status()]).toEqual([401, 200])
  expect((await alice.call('hub.info', {})).me.name).toBe('alice')
})

test.each([
  ['is revoked', ({ alice }) => alice.call('members.revoke', { name: 'bob' })],
  ['is archived', ({ alice }) => alice.call('members.archive', { name: 'bob' })],
  ['rotates the credential', ({ bob }) => bob.call('members.rotate', { name: 'bob' })],
  ['logs out', ({ bob }) => bob.call('credentials.revoke', {})],
  ['signs all browsers out', ({ bob }) => bob.call('browsers.signOut', {})],
])('browsers, their streams and unused links end when the member %s', async (_, end) => {
  const { url, alice, add } = await listening()
  const bob = await add('bob', 'human')
  const [browser, bystander] = [await signedIn(url, bob), await signedIn(url, alice)]
  const { code } = await bob.call('browsers.link', {})
  const stream = await fetch(`${url}/v1/events`, { headers: browser.headers })
  expect(stream.status).toBe(200)

  await end({ alice, bob })
  await stream.text()
  expect([await browser.status(), await bystander.status()]).toEqual([401, 200])
  expect((await post(url, 'browsers.signIn', { code })).status).toBe(401)
})

test.each([
  ['stays signed in over TLS', { behindProxy: true }, 'https:', 200],
  ['stays signed in if the owner has chosen that', { webKeepSignIn: true }, 'http:', 200],
  ['is signed out without TLS', {}, 'http:', 401],
  ['is signed out if it went round the proxy', { behindProxy: true }, 'http:', 401],
  ['is signed out if it only claimed TLS', {}, 'https:', 401],
])('when another hub takes over the store, a browser %s', async (_, settings, scheme, status) => {
  const first = await listening(settings)
  const { headers } = await signedIn(first.url, first.alice, first.url.replace('http:', scheme))
  await first.close()
  await first.closeHub()
  const { url } = await listening(settings, first.path)
  const reply = await post(url, 'hub.info', {}, { ...headers, host: new URL(first.url).host })
  expect([reply.status, reply.body.me?.name]).toEqual([status, status === 200 ? 'alice' : undefined])
})

test("a link does not outlast its hub, and the next hub's page has an origin that nobody knew", async () => {
  const first = await listening()
  const { code } = await first.alice.call('browsers.link', {})
  await first.close()
  await first.closeHub()
  const port = Number(new URL(first.url).port)
  const next = await listening({ port }, first.path)
  expect((await post(next.url, 'browsers.signIn', { code })).status).toBe(401)
  expect(next.pageUrl).toMatch(new RegExp(`^http://bullpen-[0-9a-f]{12}\\.localhost:${port}$`))
  expect(next.pageUrl).not.toBe(first.pageUrl)
})

test("nothing else can listen on the other loopback address that the page's name leads to", async () => {
  const { url } = await listening()
  const rival = createServer().listen(Number(new URL(url).port), '::1')
  await expect(once(rival, 'listening').finally(() => rival.close())).rejects.toThrow(
    /EADDRINUSE|EADDRNOTAVAIL|EAFNOSUPPORT/,
  )
})

test('a hub that has given up its port neither proves itself nor takes a sign-in on an older connection', async () => {
  const { url, alice, close } = await listening()
  const { headers } = await signedIn(url, alice)
  const { host, port } = new URL(url)
  const begun = async (start: string) => {
    const socket = connect(Number(port), '127.0.0.1')
    await new Promise((resolve) => socket.write(`${start} HTTP/1.1\r\nhost: ${host}\r\n`, resolve))
    return socket
  }
  const [slow, asBrowser, asking] = [
    await begun('POST /v1/hub.info'),
    await begun('POST /v1/hub.info'),
    await begun('HEAD /proof'),
  ]
  // A request that is under way keeps the hub draining.
  slow.write(`authorization: Bearer ${alice.token}\r\nexpect: 100-continue\r\ncontent-length: 2\r\n\r\n`)
  await once(slow, 'data')
  const closed = close()
  asBrowser.write(`cookie: ${headers.cookie}\r\nx-bullpen-key: ${headers['x-bullpen-key']}\r\n\r\n`)
  asking.write('x-bullpen-challenge: abc\r\n\r\n')
  for (const socket of [asBrowser, asking]) expect(await text(socket)).toMatch(/^HTTP\/1.1 503/)
  slow.end('{}')
  await closed
})

test('assets are served by plain name only', async () => {
  const { url } = await listening()
  for (const path of ['..%2F..%2Fcli%2Fmain.js', '%2Fetc%2Fpasswd', 'missing.js', `${'a'.repeat(300)}.js`, 'a%00.js'])
    expect((await fetch(`${url}/assets/${path}`)).status, path).toBe(404)
})
