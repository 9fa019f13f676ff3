import { existsSync, readFileSync } from 'node:fs'
import { expect, test } from 'vitest'
import { TOKEN } from '../support/files.ts'
import { startHub, texts } from '../support/hub.ts'
import { refused } from '../support/refusal.ts'
import { contentsOf } from '../support/stores.ts'

const found = async (member, query: string, more = {}) =>
  texts(await member.call('messages.search', { query, ...more }))

test('only its author edits a message, an owner deletes any, and both show', async () => {
  const { alice, add } = await startHub()
  const bob = await add('bob', 'human')
  const { id } = await bob.send('#team', 'the cart is brokn')
  await refused(alice.call('messages.edit', { id, text: 'mine now' }), 'forbidden', 'Only its author')
  expect(await bob.call('messages.edit', { id, text: 'the cart is broken' })).toMatchObject({
    text: 'the cart is broken',
    editedAt: expect.any(String),
  })
  expect([await found(alice, 'brokn'), await found(alice, 'broken')]).toEqual([[], ['the cart is broken']])

  await refused(bob.call('messages.delete', { id: (await alice.send('#team', 'hers')).id }), 'forbidden', 'or an owner')
  expect(await alice.call('messages.delete', { id })).toMatchObject({
    text: '[deleted]',
    deletedAt: expect.any(String),
  })
  expect(await found(alice, 'cart')).toEqual([])
  await refused(bob.call('messages.edit', { id, text: 'back' }), 'conflict', 'deleted')
})

test('an unseen message is delivered as edited or not at all, and a seen one is corrected in the next briefing', async () => {
  const { alice, hosted } = await startHub()
  const bot = await hosted('bot')
  const [first, second] = [
    await alice.send('#team', '@bot use port 80'),
    await alice.send('#team', '@bot and drop the table'),
  ]
  await alice.call('messages.edit', { id: first.id, text: '@bot use port 8080' })
  await alice.call('messages.delete', { id: second.id })
  const turn = await bot.wake()
  expect(turn.texts).toEqual(['@bot use port 8080'])
  await turn.say('done')

  expect((await alice.call('messages.edit', { id: first.id, text: '@bot use port 9090' })).seenBy).toEqual(['bot'])
  expect((await bot.wake()).turn).toBeNull()
  await alice.send('#team', '@bot go on')
  expect((await bot.wake()).corrections).toMatchObject([{ message: { id: first.id, text: '@bot use port 9090' } }])
})

test("a decision's text stays fixed, and an owner can erase it", async () => {
  const { alice } = await startHub()
  const { id } = await alice.send('#team', 'We keep prices in cents', { title: 'Prices' })
  await alice.call('threads.decide', { message: id })
  await refused(alice.call('messages.edit', { id, text: 'In euros' }), 'conflict', 'stays fixed')
  await alice.call('messages.delete', { id })
  expect(JSON.stringify(await alice.call('decisions.list', {}))).not.toContain('cents')
})

test('deleting takes the words out of every table, and on SQLite out of the files', async () => {
  const { alice, hosted, path } = await startHub()
  const bot = await hosted('bot')
  const word = 'Zanzibar7391Quokka'
  const { id } = await alice.send('#team', `@bot the passphrase is ${word} and the token ${TOKEN}`, {
    title: `About ${word}`,
  })
  const turn = await bot.wake()
  await bot.call('activity.append', { entries: [{ kind: 'tool', text: `echo ${word}` }] })
  await bot.call('turns.record', {
    turnId: turn.turn.id,
    key: 'k',
    usages: [],
    entries: [{ kind: 'told', title: '', text: turn.texts[0] }],
  })
  await turn.say(`I have used ${word}.`)
  expect(await found(alice, word)).toHaveLength(2)

  const { remains } = await alice.call('messages.delete', { id })
  expect(remains.join(' ')).toMatch(/Already seen by bot.*Backups.*rotate/s)
  const files = [path, `${path}-wal`].filter(existsSync).map((file) => readFileSync(file, 'latin1'))
  for (const stored of [await contentsOf(path), ...files])
    for (const gone of [word, TOKEN.slice(4)]) expect(stored.toLowerCase().includes(gone.toLowerCase())).toBe(false)
})

test('search finds starts of words and parts of identifiers, follows a new title, and takes a filter alone', async () => {
  const { alice, add } = await startHub()
  const bob = await add('bob', 'human')
  const { threadId } = await alice.send('#team', 'It throws a NullPointerException in parse_order_line', {
    title: 'Crash',
  })
  await bob.send('#team', 'Unrelated')
  for (const query of ['NullPointer', 'pointer', 'Exception', 'order_lin', 'thro'])
    expect(await found(alice, query), query).toHaveLength(1)
  expect(await found(alice, 'ointer')).toEqual([])
  await alice.call('threads.update', { id: threadId, title: 'Checkout' })
  expect([(await found(alice, 'crash')).length, (await found(alice, 'checkout')).length]).toEqual([0, 1])
  expect(await found(alice, '', { author: 'bob' })).toEqual(['Unrelated'])
  await refused(found(alice, ''), 'invalid_input', 'nothing to search for')
})

test('old events are pruned, a reader that far behind is told, and messages stay unless an owner sets a limit', async () => {
  const { alice, path, close, advance, sweep } = await startHub()
  const { seq } = await alice.call('hub.info', {})
  await alice.send('#team', 'from long ago')
  advance(31 * 86_400)
  await alice.send('#team', 'from today')
  await sweep()
  expect(texts(await alice.read('#team'))).toEqual(['from long ago', 'from today'])
  await close()
  const { hub, alice: again } = await startHub({}, path)
  await refused(hub.events(await hub.authenticate(again.token), seq).next(), 'cursor_expired')

  const limited = await startHub({ keepMessageDays: 7 })
  await limited.alice.send('#team', 'from long ago')
  limited.advance(8 * 86_400)
  await limited.alice.send('#team', 'from today')
  await limited.sweep()
  expect(texts(await limited.alice.read('#team'))).toEqual(['[deleted]', 'from today'])
})
