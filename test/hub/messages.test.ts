import { expect, test } from 'vitest'
import { startHub, texts } from '../support/hub.ts'
import { refused } from '../support/refusal.ts'

test('a structured message comes back as it was sent', async () => {
  const { alice } = await startHub()
  const content = {
    details: "'); drop table messages; --\r\n",
    action: 'Review',
    artifacts: ['a.ts'],
    intent: 'handoff',
  }
  await alice.send('#team', ' naïve 😀\n', content)
  expect(await alice.read('#team')).toMatchObject([
    { author: 'alice', text: ' naïve 😀\n', threadId: null, ...content },
  ])
})

test("a service's messages are fyi unless it says otherwise", async () => {
  const { add } = await startHub()
  const [ci] = [await add('ci', 'service'), await add('bob')]
  expect((await ci.send('@bob', 'Red')).deliveries).toMatchObject([{ intent: 'fyi', rights: 'read' }])
  expect((await ci.send('@bob', 'Fix', { intent: 'task' })).deliveries).toMatchObject([{ rights: 'write' }])
})

test('bad input is refused with its cause, and nothing is stored', async () => {
  const { alice } = await startHub()
  const many = (length: number, word: string) => Array.from({ length }, (_, index) => `${word}${index}`)
  await refused(alice.send('#team', ' \n'), 'invalid_input', 'text: must not be empty')
  await refused(alice.send('#team', undefined), 'invalid_input', 'text: is required')
  await refused(alice.send(undefined, 'x'), 'invalid_input', '`to`')
  await refused(alice.send('#team', 'a\0b'), 'invalid_input', 'NUL')
  await refused(alice.send('#team', '\ud800'), 'invalid_input', 'Unicode')
  await refused(alice.send('#team', 'x', { intnet: 'fyi' }), 'invalid_input', 'intnet')
  await refused(alice.send('#team', 'é'.repeat(128 * 1024), { details: 'x' }), 'limit_exceeded', '256 KiB')
  await refused(alice.send('#team', 'x', { artifacts: many(33, 'f') }), 'limit_exceeded', '32 artifacts')
  await refused(alice.send('#team', many(51, '@m').join(' ')), 'limit_exceeded', '50 mentions')
  await refused(alice.read('#team', { limit: 1001 }), 'limit_exceeded', '1,000')
  expect(await alice.read('#team')).toEqual([])

  await alice.send('#team', 'é'.repeat(128 * 1024))
  await alice.send('#team', many(50, '@m').join(' '), { artifacts: many(32, 'f') })
  expect(await alice.read('#team')).toHaveLength(2)
})

test('a repeated idempotency key posts once, even when the repeats race', async () => {
  const { alice, add } = await startHub()
  const bob = await add('bob')
  const send = () => alice.send('#team', '@bob once', { idempotencyKey: 'k', title: 'T' })
  const results = await Promise.all(Array.from({ length: 10 }, send))
  expect(new Set(results.map(({ id, threadId, deliveries }) => `${id} ${threadId} ${deliveries[0].id}`)).size).toBe(1)
  await refused(alice.send('#team', 'other', { idempotencyKey: 'k' }), 'conflict', 'different message')
  await bob.send('#team', 'mine', { idempotencyKey: 'k' })
  expect(texts(await alice.read('#team'))).toEqual(['@bob once', 'mine'])
  expect(await alice.call('threads.list', {})).toHaveLength(1)
})

test('a list gives the newest, or pages from an id, oldest first', async () => {
  const { alice } = await startHub()
  const sent = []
  for (const text of 'abcde') sent.push(await alice.send('#team', text))
  expect(texts(await alice.read('#team', { limit: 2 }))).toEqual(['d', 'e'])
  expect(texts(await alice.read('#team', { after: sent[0].id, limit: 2 }))).toEqual(['b', 'c'])
  expect(texts(await alice.read('#team', { before: sent[3].id, limit: 2 }))).toEqual(['b', 'c'])
  await refused(alice.read('#team', { after: 'yesterday' }), 'not_found', 'looks like m12')
})

test('cursors and unread counts survive a restart, and never move back', async () => {
  const first = await startHub()
  const { token } = await first.add('bob')
  for (const text of 'abc') await first.alice.send('#team', text)
  await first.alice.send('@bob', 'dm')
  await first.as(token).send('#team', 'own')
  expect(texts(await first.as(token).read('#team', { unread: true, limit: 2, peek: false }))).toEqual(['a', 'b'])
  await first.close()

  const bob = (await startHub({}, first.path)).as(token)
  await bob.read('#team', { after: 'm0', limit: 1, peek: false })
  expect(await bob.call('messages.unread', {})).toEqual([
    { in: '#team', count: 1 },
    { in: '@alice', count: 1 },
  ])
  expect(texts(await bob.read('#team', { unread: true }))).toEqual(['c', 'own'])
})

test("reading acks a human's deliveries, but only those that were shown, and never an agent's", async () => {
  const { alice, add } = await startHub()
  const bob = await add('bob')
  for (const text of ['@alice one', '@alice two']) await bob.send('#team', text)
  await alice.send('#team', '@bob three')
  await alice.read('#team', { limit: 2, peek: false })
  await bob.read('#team', { peek: false })
  expect(await alice.inbox()).toMatchObject([{ message: { text: '@alice one' } }])
  expect(await bob.inbox()).toHaveLength(1)
})

test.each([
  ['Café crème brûlée', 'CAFE creme', 'cafes'],
  ['Die Straße ist groß', 'strasse', 'trasse'],
  ['Привет, мир', 'ПРИВЕТ', 'пока'],
  ['ΟΔΟΣ Αθηνάς', 'οδός', 'οδοί'],
  ['数据库迁移失败了', '迁移', '移迁'],
  ['数据库迁移失败了', '库', '猫'],
  ['Postgresへのデータ移行', 'postgres データ', 'テータ'],
  ['데이터베이스를 옮겼다', '데이터베이스', '서버'],
  ['ฐานข้อมูลล้มเหลว', 'ข้อมูล', 'แมว'],
  ['हिन्दी में खोज', 'हिन्दी', 'न्दी'],
  ['مَرْحَبًا بالعالم', 'مرحبا', 'وداعا'],
  ['shipped 🚀', '🚀', '🐛'],
  ['fix src/user_id.ts NOT now', '"user_id.ts" NOT (fix*', 'fix OR later'],
])('search finds %j by %j and not by %j', async (text, hit, miss) => {
  const { alice } = await startHub()
  await alice.send('#team', 'unrelated')
  await alice.send('#team', text)
  expect(texts(await alice.call('messages.search', { query: hit }))).toEqual([text])
  expect(await alice.call('messages.search', { query: miss })).toEqual([])
})

test('search covers details, artifacts and titles, newest first, and can be narrowed', async () => {
  const { alice, add } = await startHub()
  const bob = await add('bob')
  await alice.send('#team', 'a', { details: 'needle' })
  await bob.send('#alerts', 'b', { artifacts: ['src/needle.ts'] })
  await Promise.all(Array.from({ length: 450 }, () => bob.send('#team', 'hay')))
  const { id } = await alice.send('#team', 'c', { title: 'Needle' })
  const find = async (more = {}) => texts(await bob.call('messages.search', { query: 'needle', ...more }))
  expect(await find()).toEqual(['c', 'b', 'a'])
  expect(await find({ in: '#team' })).toEqual(['c', 'a'])
  expect(await find({ author: 'bob' })).toEqual(['b'])
  expect(await find({ before: id, limit: 1 })).toEqual(['b'])
  expect(await find({ query: '***' })).toEqual([])
})

test('a member with no host can wait for its answer; one with a host cannot', async () => {
  const { add, hosted } = await startHub()
  const [bob, carol] = [await add('bob'), await hosted('carol')]
  const first = await bob.send('@carol', 'Why?', { intent: 'question' })
  await bob.send('@carol', 'And how?', { intent: 'question' })
  expect(await bob.call('messages.wait', { id: first.id, seconds: 0.01 })).toEqual({ answer: null })
  const waiting = bob.call('messages.wait', { id: first.id })
  await carol.answer('Because, and so.')
  expect((await waiting).answer).toMatchObject({ text: 'Because, and so.' })
  await refused(carol.call('messages.wait', { id: first.id }), 'forbidden', 'End your turn')
})
