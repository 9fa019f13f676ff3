import { expect, test } from 'vitest'
import { commands, startIrc, wire } from '../../support/irc.ts'

test('joins, topics, invitations, renames, kicks and parts are relayed, and are the record', async () => {
  const { guest, alice } = await startIrc()
  const [ann, bea] = [await guest('ann', { join: '#Dev' }), await guest('bea')]
  expect(commands(await ann.say('TOPIC #dev', 'TOPIC #dev :Ship it', 'INVITE bea #dev', 'INVITE ann #dev'))).toEqual([
    '331',
    'TOPIC',
    '341',
    '443',
  ])
  expect(wire(await bea.say('JOIN #dev'))).toEqual([
    ':ann!ann@irc.test INVITE bea #Dev',
    ':bea!bea@irc.test JOIN #Dev',
    ':irc.test 332 bea #Dev :Ship it',
    expect.stringMatching(/^:irc.test 333 bea #Dev ann \d+$/),
    ':irc.test 353 bea = #Dev :@ann bea',
    ':irc.test 366 bea #Dev :End of /NAMES list',
  ])
  expect(await alice.call('channels.topic', { channel: '#dev' })).toMatchObject({ topic: 'Ship it', size: 2 })
  expect(wire(await bea.say('LIST #dev'))[1]).toBe(':irc.test 322 bea #Dev 2 :Ship it')

  await bea.say('NICK bee', 'PART #dev :later', 'JOIN #dev')
  expect(wire(await ann.say('KICK #dev bee :out')).slice(1)).toEqual([
    ':bea!bea@irc.test NICK bee',
    ':bee!bea@irc.test PART #Dev :later',
    ':bee!bea@irc.test JOIN #Dev',
    ':ann!ann@irc.test KICK #Dev bee :out',
  ])
  expect(commands(await bea.say('PART #dev', 'PART #none', 'JOIN bad', 'NAMES #none'))).toEqual([
    'KICK',
    '442',
    '403',
    '403',
    '366',
  ])
  expect(commands(await ann.say('KICK #dev bee', 'KICK #dev nobody', 'JOIN 0'))).toEqual(['441', '401', 'PART'])
})

test('what a member does elsewhere reaches all of its clients, and leaving one is no QUIT', async () => {
  const { alice, signIn, guest } = await startIrc()
  const [first, second, eve] = [await signIn(alice), await signIn(alice), await guest('eve', { join: '#dev' })]
  await alice.call('channels.join', { channel: '#dev' })
  expect(
    commands(await second.until(({ params }) => params[1] === '#dev' && params[2].startsWith('End'))).slice(-3),
  ).toEqual(['JOIN', '353', '366'])
  await first.say('PRIVMSG #dev :from the first', 'QUIT')
  expect(wire(await second.say())).toEqual([':alice!anyone@irc.test PRIVMSG #dev :from the first'])
  await second.say('QUIT')
  expect(commands(await eve.say())).toEqual(['JOIN', 'MODE', 'PRIVMSG'])
})

test('the modes that clients ask about on connect and join are answered', async () => {
  const { say } = await (await startIrc()).guest('ann', { join: '#dev' })
  const replies = await say(
    'MODE ann +i',
    'MODE ann',
    'MODE #dev',
    'MODE #dev b',
    'MODE #dev +k x',
    'MODE alice',
    'MODE #no',
    'LUSERS',
  )
  expect(commands(replies)).toEqual([
    'MODE',
    '221',
    '324',
    '329',
    '368',
    '472',
    '502',
    '403',
    '251',
    '254',
    '255',
    '265',
    '266',
  ])
  expect(wire(replies).slice(1, 3)).toEqual([':irc.test 221 ann +i', ':irc.test 324 ann #dev +nt'])
})

test('an agent carries the bot mode, and its status shows in WHO, WHOIS and as away text', async () => {
  const { add, host, guest } = await startIrc()
  await add('bob')
  const eve = await guest('eve', { caps: 'away-notify', join: '#team' })
  expect(wire(await eve.say('WHO b?b'))[0]).toBe(':irc.test 352 eve * bob irc.test irc.test bob GB :0 agent')
  expect(
    wire(await eve.say('WHO #team %tnfa,42'))
      .slice(0, 3)
      .map((line) => line.slice(18)),
  ).toEqual(['42 alice H@ :alice', '42 bob GB :bob', '42 eve H :0'])
  expect(commands(await eve.say('WHOIS bob', 'WHOIS nobody'))).toEqual([
    '311',
    '319',
    '312',
    '330',
    '335',
    '320',
    '301',
    '318',
    '401',
    '318',
  ])
  expect(wire(await eve.say('PRIVMSG bob :hi'))).toEqual([
    expect.stringContaining('bob is dormant'),
    ':irc.test 301 eve bob :dormant',
  ])
  await host('bob')
  expect(wire(await eve.say())).toEqual([':bob!bob@irc.test AWAY'])
})

test('away is told to those who asked to be told', async () => {
  const { guest } = await startIrc()
  const [ann, bea, cid] = [
    await guest('ann', { join: '#a' }),
    await guest('bea', { join: '#a' }),
    await guest('cid', { caps: 'away-notify', join: '#a,#b' }),
  ]
  await Promise.all([ann.say(), bea.say()])
  expect(commands(await ann.say('AWAY :lunch'))).toEqual(['306'])
  await ann.say('JOIN #b', 'AWAY')
  expect((await cid.say()).map(({ command, params }) => `${command} ${params}`)).toEqual([
    'AWAY lunch',
    'JOIN #b',
    'AWAY lunch',
    'AWAY ',
  ])
  expect(await bea.say()).toEqual([])
})

test('KICK takes one channel for all its nicks, or one for each', async () => {
  const { guest } = await startIrc()
  const ann = await guest('ann', { join: '#a,#b' })
  for (const nick of ['bea', 'cid']) await guest(nick, { join: '#a,#b' })
  await ann.say()
  expect(commands(await ann.say('KICK #a,#b bea', 'KICK #a :', 'KICK #none bea,cid'))).toEqual(['461', '461', '403'])
  expect(wire(await ann.say('KICK #a,#b bea,cid :out', 'KICK #a bea,CID'))).toEqual([
    ':ann!ann@irc.test KICK #a bea :out',
    ':ann!ann@irc.test KICK #b cid :out',
    ":irc.test 441 ann bea #a :They aren't on that channel",
    ':ann!ann@irc.test KICK #a cid :ann',
  ])
})

test('replies spell a channel or nick as it spells itself', async () => {
  const { guest } = await startIrc()
  const [ann] = [await guest('ann', { join: '#Dev' }), await guest('Bea')]
  const replies = await ann.say('WHO #DEV', 'NAMES #DEV', 'INVITE BEA #DEV', 'INVITE bullpen #dev')
  expect(replies.map(({ command, params }) => `${command} ${params.slice(1, 3)}`)).toEqual([
    '352 #Dev,ann',
    '315 #DEV,End of WHO list',
    '353 =,#Dev',
    '366 #Dev,End of /NAMES list',
    '341 Bea,#Dev',
    '401 bullpen,No such nick',
  ])
})

test('the longest names are listed whole, with their user and host for a client that asks', async () => {
  const ircName = `${'s'.repeat(58)}.test`
  const { guest } = await startIrc({ ircName })
  const channel = `#${'語'.repeat(47)}`
  const nicks = [...'abcdefg'].map((letter) => letter.repeat(48))
  const listed = (lines) => lines.flatMap(({ command, params }) => (command === '353' ? params[3].split(' ') : []))
  const first = await guest(nicks[0], { join: channel })
  for (const nick of nicks.slice(1)) await guest(nick, { join: channel })
  expect(listed(await first.say(`NAMES ${channel}`))).toEqual([`@${nicks[0]}`, ...nicks.slice(1)])
  expect(listed(await first.say('CAP REQ userhost-in-names', `NAMES ${channel}`))).toEqual(
    nicks.map((nick, index) => `${index === 0 ? '@' : ''}${nick}!${nick.slice(0, 10)}@${ircName}`),
  )
  expect(await first.say(`JOIN ${channel}x`)).toMatchObject([
    { command: '403', params: [nicks[0], `${channel}x`, expect.stringContaining('48 characters')] },
  ])
})

test('a topic is cut to TOPICLEN, which counts bytes', async () => {
  const { say } = await (await startIrc()).guest('ann', { join: '#a' })
  expect((await say(`TOPIC #a :${'語'.repeat(160)}`))[0].params[1]).toBe('語'.repeat(130))
})
