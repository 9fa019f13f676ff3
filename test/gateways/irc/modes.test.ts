import { expect, test } from 'vitest'
import { commands, startIrc, wire } from '../../support/irc.ts'

test('channel modes are those that bind the asker, and asking for what already holds is no error', async () => {
  const { guest, signIn, alice } = await startIrc()
  const [ann] = [await guest('ann', { join: '#a' }), await guest('bea', { join: '#a' })]
  await ann.say()
  expect(await ann.say('MODE #a +nt', 'MODE #a +o-ov ann bea bea', 'MODE #a -b x!*@*')).toEqual([])
  for (const [change, replies] of Object.entries({
    '-nt': ['482'],
    '+o bea': ['482'],
    '+v bea': ['482'],
    '+b x!*@*': ['482'],
    '+o': ['461'],
    '+oo nobody alice': ['401', '441'],
    '+mn-t': ['472', '482'],
  })) {
    expect([change, commands(await ann.say(`MODE #a ${change}`))]).toEqual([change, replies])
  }
  expect(wire(await (await signIn(alice)).say('MODE #a'))[0]).toBe(':irc.test 324 alice #a +')
})

test('those in a channel are told when one of its operators joins', async () => {
  const { guest, alice } = await startIrc()
  const ann = await guest('ann', { join: '#a' })
  await alice.call('channels.join', { channel: '#a' })
  await guest('bea', { join: '#a' })
  expect(wire(await ann.say())).toEqual([
    ':alice!alice@irc.test JOIN #a',
    ':irc.test MODE #a +o alice',
    ':bea!bea@irc.test JOIN #a',
  ])
})

test('a client can take the bot mode and drop it, but an agent keeps it', async () => {
  const { guest, signIn, add } = await startIrc()
  const [ann, script] = [await guest('ann', { caps: 'message-tags', join: '#a' }), await guest('script')]
  expect(wire(await script.say('MODE script +B', 'MODE script +B', 'MODE script'))).toEqual([
    ':script MODE script +B',
    ':irc.test 221 script +B',
  ])
  await script.say('JOIN #a')
  expect(wire(await ann.say())).toEqual(['@bot :script!script@irc.test JOIN #a'])
  expect((await ann.say('WHO script %f'))[0].params[1]).toBe('HB')
  expect(commands(await ann.say('WHOIS script'))).toContain('335')
  expect(wire(await script.say('MODE script -B+ix'))).toEqual([
    ':script MODE script +i-B',
    ':irc.test 501 script :Unknown MODE flag',
  ])
  expect(commands(await ann.say('WHOIS script'))).not.toContain('335')
  expect(wire(await (await signIn(await add('bob'))).say('MODE bob -B', 'MODE bob'))).toEqual([':irc.test 221 bob +B'])
})

test('a WHO pattern leaves out people who are invisible or not connected, unless they share a channel', async () => {
  const { guest, add } = await startIrc()
  await add('bob')
  const [ann, cid] = [await guest('ann'), await guest('cid', { join: '#team' })]
  const who = async (mask: string) => (await ann.say(`WHO ${mask} %n`)).slice(0, -1).map(({ params }) => params[1])
  expect(await who('*')).toEqual(['ann', 'bob', 'cid'])
  expect(await who('*!cid@*')).toEqual(['cid'])
  await cid.say('MODE cid +i')
  expect([await who('*'), await who('CID'), await who('alice')]).toEqual([['ann', 'bob'], ['cid'], ['alice']])
  expect((await ann.say('LUSERS'))[0].params[1]).toBe('There are 1 users and 1 invisible on 1 servers')
  await ann.say('JOIN #team')
  expect(await who('*')).toEqual(['alice', 'ann', 'bob', 'cid'])
})
