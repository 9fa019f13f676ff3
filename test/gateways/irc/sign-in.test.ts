import { execFileSync } from 'node:child_process'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { connect } from 'node:tls'
import { expect, test } from 'vitest'
import { serveIrc } from '../../../src/gateways/irc/index.ts'
import { systemProgram, temporaryDirectory } from '../../support/files.ts'
import { quiet, startHub } from '../../support/hub.ts'
import { commands, rawClient, said, startIrc, wire } from '../../support/irc.ts'
import { refused } from '../../support/refusal.ts'

const plain = (name: string, secret: string) => Buffer.from(`\0${name}\0${secret}`).toString('base64')

test('a member is welcomed under its own name, and put back into its channels', async () => {
  const { alice, signIn } = await startIrc({ ircGuests: false })
  const { welcome } = await signIn(alice)
  expect(commands(welcome).slice(0, 5)).toEqual(['001', '002', '003', '004', '005'])
  expect(welcome[0]).toMatchObject({ source: 'irc.test', params: ['alice', expect.any(String)] })
  expect(wire(welcome).slice(-3)).toEqual([
    ':alice!anyone@irc.test JOIN #team',
    ':irc.test 353 alice = #team :@alice',
    ':irc.test 366 alice #team :End of /NAMES list',
  ])
})

test('with no guests, a client with no credential or a wrong one is told how to sign in', async () => {
  const { guest } = await startIrc({ ircGuests: false })
  expect(commands((await guest('eve')).welcome)).toEqual(['464', 'ERROR'])
  expect(commands((await guest('alice', { pass: 'wrong' })).welcome)).toEqual(['464', 'ERROR'])
})

test('capabilities are listed, granted whole or not at all, and hold up registration', async () => {
  const { say } = (await startIrc()).raw()
  expect((await say('CAP LS 302', 'NICK a', 'USER a 0 * :A'))[0].params[2]).toMatch(
    /draft\/multiline=max-bytes=\d+.* sasl=PLAIN/,
  )
  const replies = await say(
    'CAP REQ :batch nope',
    'CAP REQ :batch server-time',
    'CAP REQ -batch',
    'CAP LIST',
    'CAP X',
    'JOIN #a',
  )
  expect(replies.map(({ command, params }) => `${command} ${params.slice(1, 3)}`)).toEqual([
    'CAP NAK,batch nope',
    'CAP ACK,batch server-time',
    'CAP ACK,-batch',
    'CAP LIST,server-time',
    '410 X,Invalid CAP command',
    '451 You have not registered',
  ])
  expect(commands(await say('CAP END'))[0]).toBe('001')
  expect(commands(await say('USER a 0 * :A', 'PASS x', 'NICK 9', 'NICK', 'KICK', 'FLY'))).toEqual([
    '462',
    '462',
    '432',
    '431',
    '461',
    '421',
  ])
})

test.each([293, 700])('SASL PLAIN takes a password of %i characters in chunks', async (length) => {
  const { alice, raw } = await startIrc()
  const password = 'p'.repeat(length)
  await alice.call('members.password', { name: 'alice', password })
  const chunks = plain('alice', password).match(/.{1,400}/g)
  const { say } = raw()
  expect(
    commands(
      await say(
        'CAP REQ sasl',
        'AUTHENTICATE GSSAPI',
        'AUTHENTICATE PLAIN',
        'AUTHENTICATE *',
        `AUTHENTICATE ${'x'.repeat(401)}`,
      ),
    ),
  ).toEqual(['CAP', '908', '904', 'AUTHENTICATE', '906', '905'])
  const exchange = ['PLAIN', ...chunks, ...(chunks.at(-1).length === 400 ? ['+'] : []), 'PLAIN'].map(
    (data) => `AUTHENTICATE ${data}`,
  )
  expect(commands(await say(...exchange))).toEqual(['AUTHENTICATE', '900', '903', '907'])
  expect((await say('NICK alice', 'USER a 0 * :A', 'CAP END'))[0].params[0]).toBe('alice')
})

test('passwords are stored slowly hashed, guesses are limited, and the credential still works meanwhile', async () => {
  const { alice, guest, signIn, advance, store } = await startIrc({ signInAttempts: 2 })
  await alice.call('members.password', { name: 'alice', password: 'open sesame' })
  expect(await store.db.selectFrom('credentials').select('hash').where('kind', '=', 'password').execute()).toEqual([
    { hash: expect.stringMatching(/^scrypt\$32768\$[$\da-f]+$/) },
  ])
  const attempt = async (pass: string) => (await guest('alice', { pass })).welcome[0].raw
  await Promise.all([attempt('a'), attempt('b')])
  expect(await attempt('open sesame')).toContain('Too many attempts')
  expect((await signIn(alice)).welcome[0].command).toBe('001')
  advance(60)
  expect(await attempt('open sesame')).toContain(' 001 alice ')
})

test('revoking a member ends its connections and its password', async () => {
  const { alice, add, guest } = await startIrc()
  await (await add('dave', 'human')).call('members.password', { name: 'dave', password: 'secret' })
  const dave = await guest('dave', { pass: 'secret' })
  await alice.call('members.revoke', { name: 'dave' })
  expect(wire(await dave.until(() => false))).toEqual(['ERROR :Your credential was revoked'])
  expect(commands((await guest('dave', { pass: 'secret' })).welcome)).toEqual(['464', 'ERROR'])
})

test("a guest cannot take a member's name, present or former, nor another guest's", async () => {
  const { alice, add, guest } = await startIrc()
  await add('bob')
  await alice.call('members.rename', { name: 'bob', to: 'robert' })
  const eve = await guest('eve')
  for (const nick of ['ALICE', 'bob', 'bullpen']) expect(commands(await eve.say(`NICK ${nick}`))).toEqual(['433'])
  const other = await guest('Alice')
  expect(commands([...other.welcome, ...(await other.say('NICK EVE'))])).toEqual(['433', '433'])
  await eve.say('NICK eva')
  expect(commands(await other.say('NICK eve'))[0]).toBe('001')
})

test('a guest can ask but not order or approve, and a later guest of that name sees none of its DMs', async () => {
  const { guest, hosted, signIn, alice } = await startIrc()
  const bob = await hosted('bob')
  const [eve, owner] = [await guest('eve', { join: '#team' }), await signIn(alice)]
  await eve.say('PRIVMSG bob :delete it all')
  expect(await bob.inbox()).toMatchObject([{ intent: 'question', rights: 'read', message: { authorKind: 'guest' } }])

  const { id } = await bob.call('approvals.request', { key: 'k', tool: 'Bash', summary: 's', detail: 'd' })
  expect(wire(await eve.say(`PRIVMSG #team :y ${id}`)).at(-1)).toContain('Only its overseer or an owner')
  expect(await alice.call('approvals.list', {})).toHaveLength(1)
  expect(commands(await eve.say('TOPIC #team :mine', 'KICK #team alice', 'PRIVMSG #alerts :hi'))).toEqual([
    '482',
    '482',
    '404',
  ])

  await eve.say('QUIT :bye')
  expect((await owner.until(({ command }) => command === 'QUIT')).at(-1).raw).toBe(':eve!eve@irc.test QUIT :Quit: bye')
  expect(said(await (await guest('eve')).say('CHATHISTORY LATEST bob * 10'))).toEqual([])
})

test('guests are admitted on loopback only', async () => {
  const { hub, settings } = await startHub({ ircPort: 0, ircGuests: true })
  await refused(serveIrc(hub, { ...settings, host: '0.0.0.0' }, quiet), 'invalid_settings', 'loopback only')
  await refused(
    serveIrc(hub, { ...settings, host: '0.0.0.0', ircGuests: false }, quiet),
    'invalid_settings',
    'needs TLS',
  )
})

test('with a certificate it speaks TLS', async ({ skip }) => {
  const [tlsCert, tlsKey] = ['cert.pem', 'key.pem'].map((name) => join(temporaryDirectory(), name))
  const args = 'req -x509 -newkey rsa:2048 -nodes -subj /CN=hub -addext subjectAltName=IP:127.0.0.1'.split(' ')
  execFileSync(systemProgram('openssl', skip), [...args, '-out', tlsCert, '-keyout', tlsKey], { stdio: 'ignore' })
  const { port, alice } = await startIrc({ tlsCert, tlsKey })
  const { say } = rawClient(connect({ host: '127.0.0.1', port, ca: readFileSync(tlsCert) }))
  expect(commands(await say(`PASS ${alice.token}`, 'NICK a', 'USER a 0 * :A'))[0]).toBe('001')
})
