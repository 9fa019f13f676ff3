import { expect, test } from 'vitest'
import { commands, EVERY_CAPABILITY, said, startIrc, wire } from '../../support/irc.ts'

test.each(['#team', 'dave'])('every CHATHISTORY subcommand works on %s, by msgid and by timestamp', async (target) => {
  const { alice, add, signIn, advance } = await startIrc()
  await add('dave', 'human')
  const address = target.replace(/^\w/, '@$&')
  for (const text of '012345') {
    await alice.send(address, text)
    await alice.send('#alerts', 'elsewhere')
    advance(1)
  }
  const messages = await alice.read(address)
  const { say } = await signIn(alice, { caps: EVERY_CAPABILITY })
  for (const at of [(index) => `msgid=${messages[index].id}`, (index) => `timestamp=${messages[index].createdAt}`]) {
    const expected = {
      [`LATEST ${target} * 2`]: '45',
      [`LATEST ${target} ${at(3)} 10`]: '45',
      [`BEFORE ${target} ${at(3)} 2`]: '12',
      [`AFTER ${target} ${at(1)} 2`]: '23',
      [`AROUND ${target} ${at(3)} 3`]: '234',
      [`AROUND ${target} ${at(3)} 1`]: '3',
      [`BETWEEN ${target} ${at(0)} ${at(5)} 3`]: '123',
      [`BETWEEN ${target} ${at(5)} ${at(0)} 3`]: '234',
      [`AFTER ${target} ${at(5)} 5`]: '',
    }
    for (const [query, texts] of Object.entries(expected)) {
      const lines = await say(`CHATHISTORY ${query}`)
      expect([query, lines[0].params.slice(1), said(lines).join('')]).toEqual([query, ['chathistory', target], texts])
    }
  }
  const targets = await say(
    'CHATHISTORY TARGETS timestamp=2020-01-01T00:00:00.000Z timestamp=2030-01-01T00:00:00.000Z 10',
  )
  expect(targets.map(({ params }) => params.slice(1))).toContainEqual([target, messages[5].createdAt])
})

test('faulty history requests fail with their codes, and nobody reads the DMs of others', async () => {
  const { alice, add, guest } = await startIrc()
  await add('dave', 'human')
  await alice.send('@dave', 'private')
  const { say } = await guest('eve')
  const queries = [
    'LATEST #none * 5',
    'LATEST alice,@dave * 5',
    'LATEST #team',
    'SOON #team * 5',
    'AFTER #team yesterday 5',
    'LATEST dave * 5',
  ]
  expect((await say(...queries.map((query) => `CHATHISTORY ${query}`))).map(({ params }) => params[1])).toEqual([
    'INVALID_TARGET',
    'INVALID_TARGET',
    'INVALID_PARAMS',
    'INVALID_PARAMS',
    'INVALID_PARAMS',
  ])
})

test('a member gets what it missed, once: channels, threads, DMs and mentions from elsewhere', async () => {
  const { alice, add, signIn } = await startIrc()
  const dave = await add('dave', 'human')
  const first = await signIn(dave)
  await alice.send('#team', 'seen live')
  await first.say()
  await first.say('QUIT')

  const { threadId } = await alice.send('#team', 'missed', { title: 'T' })
  await alice.send(threadId, 'in the thread')
  await alice.send('@dave', 'one\ntwo')
  await alice.send('#alerts', '@dave elsewhere')
  const second = await signIn(dave)
  expect(said(second.welcome)).toEqual([
    `[${threadId}] [thread: T] missed`,
    `[${threadId}] in the thread`,
    'one',
    'two',
  ])
  expect(second.welcome.at(-1).params[1]).toBe('[in #alerts] @dave elsewhere')
  await expect.poll(dave.inbox).toEqual([])
  expect(said((await signIn(dave)).welcome)).toEqual([])
})

test('what went into a connection that died is replayed, and mentions survive the replay limit', async () => {
  const { alice, add, signIn } = await startIrc({ ircReplayLimit: 2 })
  const dave = await add('dave', 'human')
  const dying = await signIn(dave)
  dying.socket.pause()
  for (const text of ['@dave urgent', 'a', 'b', 'c']) await alice.send('#team', text)
  dying.socket.resetAndDestroy()
  expect(said((await signIn(dave)).welcome)).toEqual(['@dave urgent', 'b', 'c'])
})

test('the read marker is the cursor: shared by all clients and surfaces, and it only moves forward', async () => {
  const { alice, add, signIn, advance } = await startIrc()
  const dave = await add('dave', 'human')
  const caps = 'draft/read-marker draft/chathistory'
  const [first, second] = [await signIn(dave, { caps }), await signIn(dave, { caps })]
  expect(commands(first.welcome).slice(-4)).toEqual(['JOIN', 'MARKREAD', '353', '366'])
  for (const text of ['@dave one', '@dave two']) await alice.send('#team', text).then(() => advance(1))
  const [one, two] = (await dave.read('#team')).map(
    ({ createdAt }) => `:irc.test MARKREAD #team timestamp=${createdAt}`,
  )

  await first.say()
  expect(
    wire(await first.say(one.slice(10), 'MARKREAD #team timestamp=2020-01-01T00:00:00.000Z', 'MARKREAD alice')),
  ).toEqual([one, one, ':irc.test MARKREAD alice *'])
  expect((await second.until(({ command }) => command === 'MARKREAD')).at(-1).raw).toBe(one)
  expect(await dave.inbox()).toMatchObject([{ message: { text: '@dave two' } }])
  await dave.read('#team', { peek: false })
  expect(wire(await second.until(({ command }) => command === 'MARKREAD'))).toEqual([two])
})

test('the DM of a guest that has left is replayed, and a script that posts and quits does not use it up', async () => {
  const { alice, guest, raw, signIn } = await startIrc()
  await (await guest('eve')).say('PRIVMSG alice :call me', 'QUIT')
  await expect.poll(() => alice.call('members.list', {})).toHaveLength(1)
  const script = raw()
  script.send(`PASS ${alice.token}`, 'NICK a', 'USER a 0 * :A', 'PRIVMSG #team,#TEAM :deployed', 'QUIT')
  await script.closed
  expect(said((await signIn(alice)).welcome).sort()).toEqual(['call me', 'deployed'])
  await expect.poll(alice.inbox).toEqual([])
})

test('a faulty history request names its subcommand, and then the parameter at fault', async () => {
  const { say } = await (await startIrc()).guest('eve')
  const queries = ['AFTER #team * 5', 'LATEST #team * many', 'LATEST #team * 5 6', 'TARGETS msgid=m1 msgid=m2 5']
  const replies = await say(...queries.map((query) => `CHATHISTORY ${query}`))
  expect(replies.map(({ params }) => params.slice(1, -1).join(' '))).toEqual([
    'INVALID_PARAMS AFTER *',
    'INVALID_PARAMS LATEST many',
    'INVALID_PARAMS LATEST',
    'INVALID_PARAMS TARGETS msgid=m1',
  ])
})

test('history can be asked for from the msgid of a TAGMSG', async () => {
  const { guest } = await startIrc()
  const { say } = await guest('eve', { caps: EVERY_CAPABILITY, join: '#a' })
  const [, typing] = await say('PRIVMSG #a :before', '@+typing=active TAGMSG #a', 'PRIVMSG #a :after')
  expect(said(await say(`CHATHISTORY AFTER #a msgid=${typing.tags.msgid} 5`))).toEqual(['after'])
})

test('an unknown channel or nick has no read marker, and cannot be given one', async () => {
  const { say } = await (await startIrc()).guest('eve', { caps: 'draft/read-marker' })
  expect(
    wire(await say('MARKREAD #none', 'MARKREAD nobody', 'MARKREAD #none timestamp=2020-01-01T00:00:00.000Z')),
  ).toEqual([
    ':irc.test MARKREAD #none *',
    ':irc.test MARKREAD nobody *',
    ':irc.test FAIL MARKREAD INVALID_PARAMS #none :No such channel or nick',
  ])
})
