import { sql } from 'kysely'
import { expect, test } from 'vitest'
import { texts } from '../../support/hub.ts'
import { commands, said, startIrc, wire } from '../../support/irc.ts'

const toTheEnd = async (client) => wire(await client.until(() => false))

test('over-long lines and invalid UTF-8 are refused, and the connection goes on', async () => {
  const { guest, alice } = await startIrc()
  const eve = await guest('eve', { join: '#team' })
  const longest = 'x'.repeat(510 - 'PRIVMSG #team :'.length)
  eve.socket.write(Buffer.from('PRIVMSG #team :caf\xe9\r\nPRIVMSG #team :a\0b\r\n\r\n', 'latin1'))
  const replies = await eve.say(
    `PRIVMSG #team :${longest}x`,
    `@+a=${'x'.repeat(4092)} TAGMSG #team`,
    'x'.repeat(300_000),
    `PRIVMSG #team :${longest}`,
    'PRIVMSG #team :\uFFFD',
  )
  expect(commands(replies)).toEqual(['FAIL', 'FAIL', '417', '417', '417'])
  expect(replies[0].params.slice(0, 2)).toEqual(['PRIVMSG', 'INVALID_UTF8'])
  expect(texts(await alice.read('#team'))).toEqual([longest, '\uFFFD'])
})

test('a refused line or batch opening is answered under its label', async () => {
  const { guest } = await startIrc()
  const eve = await guest('eve', { join: '#team', caps: 'batch labeled-response message-tags' })
  const replies = await eve.say(`@label=a PRIVMSG #team :${'x'.repeat(600)}`, '@label=b BATCH +1 draft/multiline #team')
  expect(replies.map(({ tags, command }) => [tags.label, command])).toEqual([
    ['a', '417'],
    ['b', 'FAIL'],
  ])
})

test('HTTP is told that this is the wrong port, and its body is not obeyed', async () => {
  const { raw, alice } = await startIrc()
  const client = raw()
  client.send(
    'POST / HTTP/1.1',
    'Host: localhost',
    '',
    'NICK web',
    'USER web 0 * :x',
    'JOIN #team',
    'PRIVMSG #team :hi',
  )
  expect(await toTheEnd(client)).toEqual(
    expect.arrayContaining(['HTTP/1.1 400 Bad Request', expect.stringContaining('does not speak HTTP')]),
  )
  expect(await alice.call('members.list', {})).toHaveLength(1)
})

test('a client that never registers, one that floods and one that goes silent are each told why', async () => {
  const { raw, guest } = await startIrc({
    ircRegisterSeconds: 3,
    ircPingSeconds: 0.5,
    ircFloodBurst: 100,
    ircFloodRate: 1,
  })
  const [idle, flooder, silent] = [raw(), await guest('flood'), await guest('silent')]
  silent.socket.write = () => true
  flooder.send(...Array(200).fill('PING x'))
  expect((await toTheEnd(flooder)).at(-1)).toMatch(/^ERROR :Excess flood/)
  expect(await toTheEnd(silent)).toEqual(['ERROR :Ping timeout'])
  expect(await toTheEnd(idle)).toEqual([expect.stringMatching(/^ERROR :Registration timed out/)])
})

test('a client that stops reading is dropped, and the others lose nothing', async () => {
  const { guest, alice } = await startIrc({ ircQueueBytes: 500_000 })
  const [stalled, reader] = [await guest('stalled', { join: '#team' }), await guest('reader', { join: '#team' })]
  stalled.socket.pause()
  const text = 'x'.repeat(250_000)
  let quit
  for (let sent = 0; sent < 200 && !quit; sent++) {
    await alice.send('#team', text)
    const lines = await reader.say()
    expect(said(lines).join('').length).toBe(text.length)
    quit = lines.find(({ command }) => command === 'QUIT')
  }
  expect(quit.raw).toMatch(/^:stalled\S+ QUIT :SendQ exceeded/)
})

test('a client that pauses until its socket is full gets every byte once and in order', async () => {
  const { guest, alice } = await startIrc({ ircQueueBytes: 50_000_000 })
  const reader = await guest('reader', { join: '#team' })
  reader.socket.pause()
  const sent = Array.from({ length: 24 }, (_, index) => `${index}`.padEnd(250_000, `.${index}`))
  for (const text of sent) await alice.send('#team', text)
  reader.socket.resume()
  expect(said(await reader.say()).join('') === sent.join('')).toBe(true)
})

test('a message that cannot be committed is relayed to nobody', async () => {
  const { guest, store } = await startIrc()
  const [ann, bea] = [await guest('ann', { join: '#team' }), await guest('bea', { join: '#team' })]
  await ann.say()
  await store.write(({ db }) => sql`alter table events rename to gone`.execute(db))
  expect(commands(await ann.say('PRIVMSG #team :lost'))).toEqual(['400'])
  await store.write(({ db }) => sql`alter table gone rename to events`.execute(db))
  await ann.say('PRIVMSG #team :kept')
  expect(said(await bea.say())).toEqual(['kept'])
})

test('a client that sends its lines and closes at once is heard', async () => {
  const { raw, alice } = await startIrc()
  const client = raw()
  client.socket.end(`PASS ${alice.token}\nNICK a\nUSER a 0 * :A\nPRIVMSG #team :from a script\n`)
  await client.closed
  expect(texts(await alice.read('#team'))).toEqual(['from a script'])
})
