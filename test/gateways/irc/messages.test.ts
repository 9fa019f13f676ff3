import { expect, test } from 'vitest'
import { texts } from '../../support/hub.ts'
import { commands, EVERY_CAPABILITY, said, startIrc, wire } from '../../support/irc.ts'

async function twoClients(settings = {}) {
  const team = await startIrc(settings)
  const basic = await team.guest('basic', { join: '#team' })
  const full = await team.signIn(team.alice, { caps: EVERY_CAPABILITY })
  await basic.say()
  return { ...team, basic, full }
}

test('each client gets the tags that it asked for, and the echo bears the label', async () => {
  const { basic, full, alice } = await twoClients()
  const [echo] = await full.say('@label=7;+example/x=a\\sb;other=1 PRIVMSG #team :hello')
  const [stored] = await alice.read('#team')
  expect(echo.tags).toEqual({
    label: '7',
    msgid: stored.id,
    time: stored.createdAt,
    account: 'alice',
    '+example/x': 'a b',
  })
  expect(wire(await basic.say('PRIVMSG #team :hi'))).toEqual([':alice!anyone@irc.test PRIVMSG #team :hello'])
  expect((await full.say())[0].tags).toEqual({ msgid: expect.any(String), time: expect.any(String) })
})

test('a label gets an ACK, one line or one batch', async () => {
  const { full } = await twoClients()
  expect(wire(await full.say('@label=a PONG x', '@label=b PRIVMSG nobody :x'))).toEqual([
    '@label=a :irc.test ACK',
    expect.stringMatching(/^@label=b :irc.test 401/),
  ])
  const [opening, ...rest] = await full.say('@label=c JOIN #new')
  expect(opening).toMatchObject({ tags: { label: 'c' }, params: [expect.any(String), 'labeled-response'] })
  expect(rest.map(({ command, tags }) => [command, tags?.batch])).toEqual([
    ...['JOIN', '353', '366'].map((name) => [name, opening.params[0].slice(1)]),
    ['BATCH', undefined],
  ])
})

test('ACTION and NOTICE are messages; TAGMSG and other CTCP are relayed and wake nobody', async () => {
  const { basic, full, alice, add } = await twoClients()
  const bob = await add('bob')
  await basic.say()
  await full.say(
    'PRIVMSG #team :\x01ACTION waves\x01',
    'NOTICE #team :note',
    '@+typing=active TAGMSG #team',
    'PRIVMSG basic,bob :\x01VERSION\x01',
  )
  expect((await basic.say()).map(({ command, params }) => [command, params[1]])).toEqual([
    ['PRIVMSG', '\x01ACTION waves\x01'],
    ['NOTICE', 'note'],
    ['PRIVMSG', '\x01VERSION\x01'],
  ])
  expect(await alice.read('#team')).toMatchObject([{ text: '/me waves' }, { text: 'note', intent: 'fyi' }])
  expect(await bob.inbox()).toEqual([])
  await basic.say('@+typing=done TAGMSG alice')
  expect(await full.say()).toMatchObject([{ command: 'TAGMSG', tags: { '+typing': 'done' } }])
  expect(commands(await basic.say('PRIVMSG', 'PRIVMSG #team', 'PRIVMSG #none :x', 'NOTICE nobody :x'))).toEqual([
    '411',
    '412',
    '403',
  ])
})

test('a multiline batch is one message, relayed as it was cut', async () => {
  const { basic, full, alice } = await twoClients()
  const batch = [
    '@label=x BATCH +1 draft/multiline #team',
    '@batch=1 PRIVMSG #team one',
    '@batch=1 PRIVMSG #team :',
    '@batch=1 PRIVMSG #team :two ',
    '@batch=1;draft/multiline-concat PRIVMSG #team three',
    'BATCH -1',
  ]
  const echo = await full.say(...batch)
  expect(texts(await alice.read('#team'))).toEqual(['one\n\ntwo three'])
  expect(echo[0]).toMatchObject({ command: 'BATCH', tags: { label: 'x', msgid: expect.any(String) } })
  expect(said(echo)).toEqual(['one', '', 'two ', 'three'])
  expect(echo[4].tags['draft/multiline-concat']).toBe('')
  expect(said(await basic.say())).toEqual(['one', 'two ', 'three'])
})

test.each([
  ['MULTILINE_INVALID_TARGET', ['@batch=1 PRIVMSG #alerts x', '@batch=1 PRIVMSG #team x']],
  ['MULTILINE_INVALID', ['@batch=1 PRIVMSG #team x', '@batch=1;draft/multiline-concat PRIVMSG #team :']],
  ['MULTILINE_INVALID', ['@batch=2 PRIVMSG #team x']],
  ['MULTILINE_MAX_LINES', Array(1001).fill('@batch=1 PRIVMSG #team x')],
  ['MULTILINE_MAX_BYTES', Array(400).fill(`@batch=1 PRIVMSG #team ${'x'.repeat(400)}`)],
])('a faulty batch fails once with %s, and none of it is sent', async (code, lines) => {
  const { full, alice } = await twoClients()
  expect(
    (await full.say('BATCH +1 draft/multiline #team', ...lines, 'BATCH -1')).map(({ params }) => params[1]),
  ).toEqual([code])
  expect(await alice.read('#team')).toEqual([])
})

test('long text is split on character boundaries with nothing lost, and no text injects a line or a CTCP', async () => {
  const { basic, full, alice } = await twoClients()
  const long = `${'語😀é'.repeat(400)} ${'word '.repeat(200)}end`
  await alice.send('#team', long)
  for (const lines of [await basic.say(), await full.say()]) {
    expect(said(lines).join('')).toBe(long)
    expect(Math.max(...wire(lines).map((raw) => Buffer.byteLength(raw.replace(/^@\S+ /, ''))))).toBeLessThanOrEqual(510)
  }
  await alice.send('#team', '\x01DCC x\x01\r\nQUIT :a\rERROR \x1b[2J \x02bold', { irc: { tags: { '+a': '\r\nQUIT' } } })
  expect(said(await basic.say())).toEqual(['\\u0001DCC x\\u0001', 'QUIT :a\\u000dERROR \\u001b[2J \x02bold'])
  expect(commands(await full.say())).toEqual(['BATCH', 'PRIVMSG', 'PRIVMSG', 'BATCH'])
})

test('threads, intents and details read as prefixes that can be typed back, and travel as tags', async () => {
  const { basic, full, alice } = await twoClients()
  const { threadId } = await alice.send('#team', 'Which?', {
    title: 'Cache',
    intent: 'question',
    details: 'Redis or none',
  })
  expect(said(await basic.say())).toEqual([
    `[${threadId}] [thread: Cache] [question] Which?`,
    `[${threadId}] Details:`,
    `[${threadId}] Redis or none`,
  ])
  expect((await full.say())[0].tags).toMatchObject({
    '+bullpen/thread': threadId,
    '+bullpen/intent': 'question',
    '+bullpen/details': 'Redis or none',
  })

  await basic.say(`PRIVMSG #team :[${threadId}] [fyi] None`)
  await full.say(`@+bullpen/thread=${threadId} PRIVMSG #team :Agreed`, 'PRIVMSG #team :[thread: Next] [x] Go')
  expect((await alice.read(threadId)).slice(1)).toMatchObject([{ text: 'None', intent: 'fyi' }, { text: 'Agreed' }])
  expect((await alice.read('#team')).at(-1)).toMatchObject({ title: 'Next', text: '[x] Go' })
  expect(wire(await full.say(`PRIVMSG #alerts :[${threadId}] wrong window`))).toEqual([
    expect.stringContaining('There is no thread'),
  ])
})

test('lines pasted quickly cause one wake, with the terms of the first; other input does not wait', async () => {
  const { full, hosted, advance, alice } = await twoClients()
  const bob = await hosted('bob')
  await full.say('PRIVMSG #team :[question] bob: why this?', 'PRIVMSG #team :line 1')
  advance(0.3)
  await full.say('PRIVMSG #team :line 2', 'PRIVMSG #team :line 3')
  advance(0.3)
  expect(await bob.wake()).toMatchObject({ turn: null, dueInMs: 100 })
  advance(0.1)
  const turn = await bob.wake()
  expect([turn.turn.rights, ...turn.texts]).toEqual(['read', 'bob: why this?', 'line 1', 'line 2', 'line 3'])
  await full.say('PRIVMSG #team :later chatter')
  await turn.say('because')
  expect(await bob.inbox()).toEqual([])
  await alice.send('@bob', 'now')
  expect((await bob.wake()).texts).toEqual(['now'])
})

test('a burst is stored and relayed whole and in order, and one faulty line fails alone', async () => {
  const { basic, full, alice, add } = await twoClients()
  const dave = await add('dave', 'human')
  const burst = Array.from({ length: 500 }, (_, index) => (index === 250 ? '@dave look' : `n${index}`))
  const tooMany = Array.from({ length: 51 }, (_, index) => `@m${index}`).join(' ')
  const replies = await basic.say(...burst.toSpliced(490, 0, tooMany).map((text) => `PRIVMSG #team :${text}`))
  expect(wire(replies)).toEqual([':dave!dave@irc.test JOIN #team', expect.stringContaining('50 mentions')])
  expect([said(await full.say()), texts(await alice.read('#team'))]).toEqual([burst, burst])
  expect(await dave.inbox()).toHaveLength(1)
  expect(texts(await alice.call('messages.search', { query: 'n77' }))).toEqual(['n77'])
})

test('a mention from a channel that the member is not in still reaches it', async () => {
  const { guest, full } = await twoClients()
  await (await guest('eve', { join: '#side' })).say('PRIVMSG #side :alice: look')
  expect((await full.until(({ command }) => command === 'NOTICE')).at(-1).params).toEqual([
    'alice',
    '[in #side] alice: look',
  ])
})

test('a labelled batch that is refused gets its FAIL as the one response', async () => {
  const { full } = await twoClients()
  const replies = await full.say('@label=x BATCH +1 draft/multiline #team', '@batch=1 PRIVMSG #alerts x', 'BATCH -1')
  expect(replies).toMatchObject([{ command: 'FAIL', tags: { label: 'x' } }])
})

test('a message to oneself is delivered, and with echo-message also echoed under its label', async () => {
  const { basic, full } = await twoClients()
  expect(said(await basic.say('PRIVMSG basic :lag'))).toEqual(['lag'])
  const [delivery, echo, ...rest] = await full.say('@label=x PRIVMSG alice :lag')
  expect([delivery.tags.label, echo.tags, rest]).toEqual([undefined, { ...delivery.tags, label: 'x' }, []])
})

test('a multiline batch to oneself comes back as it was cut, and a line too long to relay comes back whole', async () => {
  const { basic, full } = await twoClients()
  const lines = ['x'.repeat(300), '', 'y'.repeat(300)]
  const back = await full.say(
    '@label=x BATCH +1 draft/multiline alice',
    ...lines.map((text) => `@batch=1 PRIVMSG alice :${text}`),
    '@batch=1;draft/multiline-concat PRIVMSG alice :z',
    'BATCH -1',
  )
  const [delivery, echo] = [back.slice(0, 6), back.slice(6)]
  expect(said(delivery)).toEqual([...lines, 'z'])
  expect(delivery[0].params.slice(1)).toEqual(['draft/multiline', 'alice'])
  expect(delivery[4].tags['draft/multiline-concat']).toBe('')
  const [opening, ...rest] = wire(delivery)
  expect(wire(echo)).toEqual([opening.replace('@', '@label=x;'), ...rest])

  const long = 'é'.repeat(247)
  expect(said(await basic.say(`PRIVMSG basic :${long}`)).join('')).toBe(long)
})

test("each line of a split message bears the bot tag and its sender's tags, and only the first the id", async () => {
  const { basic, guest } = await twoClients()
  const reader = await guest('reader', { caps: 'message-tags', join: '#team' })
  await basic.say('MODE basic +B', `@+x=1 PRIVMSG #team :${'y'.repeat(490)}`)
  expect((await reader.say()).map(({ tags }) => tags)).toEqual([
    { msgid: expect.any(String), bot: '', '+x': '1' },
    { bot: '', '+x': '1' },
  ])
})

test('a PONG does not overtake a message that reached the hub before its PING', async () => {
  const { basic, full } = await twoClients()
  basic.send('PRIVMSG #team :first')
  expect(said(await full.say())).toEqual(['first'])
})
