import { expect, test } from 'vitest'
import { startHub, texts, woken } from '../support/hub.ts'
import { refused } from '../support/refusal.ts'

const namesOf = (all) => all.map(({ name }) => name)

test('#team and #alerts always exist', async () => {
  const { alice } = await startHub()
  expect(namesOf(await alice.call('channels.list', {}))).toEqual(['#alerts', '#team'])
})

test('members join, leave, are kicked, and set the topic', async () => {
  const { alice, add } = await startHub()
  const [bob, carol] = [await add('bob'), await add('carol')]
  const who = async () => namesOf(await alice.call('channels.who', { channel: '#DEV' }))
  await bob.call('channels.join', { channel: '#dev' })
  await bob.call('channels.join', { channel: '#Dev' })
  await alice.call('channels.join', { channel: '#dev', member: 'carol' })
  expect(await who()).toEqual(['bob', 'carol'])

  await carol.call('channels.topic', { channel: '#dev', topic: 'Ship it' })
  expect(await bob.call('channels.topic', { channel: '#dev' })).toMatchObject({ name: '#dev', topic: 'Ship it' })
  await refused(bob.call('channels.topic', { channel: '#dev', topic: 'a\nb' }), 'invalid_input', 'one line')
  await refused(bob.call('channels.join', { channel: '#dev', member: 'alice' }), 'forbidden')

  await refused(carol.call('channels.kick', { channel: '#dev', member: 'bob' }), 'forbidden', 'owner or its creator')
  await alice.call('channels.kick', { channel: '#dev', member: 'carol' })
  await bob.call('channels.leave', { channel: '#dev' })
  expect(await who()).toEqual([])
  await refused(bob.call('channels.leave', { channel: '#dev' }), 'conflict', 'bob is not in #dev')
})

test('an unknown destination fails with a suggestion, and an unknown mention is a warning', async () => {
  const { alice, add } = await startHub()
  const bob = await add('bob')
  await refused(bob.send('@alise', 'hi'), 'not_found', 'No member named "alise". Did you mean "alice"?')
  await refused(bob.send('#teem', 'hi'), 'not_found', 'Did you mean "#team"?')
  await refused(bob.send('team', 'hi'), 'not_found', 'Did you mean "#team"?')
  await refused(bob.send('t999', 'hi'), 'not_found', 'No thread')
  expect(await bob.send('#team', '@alise hi')).toMatchObject({
    deliveries: [],
    warnings: [expect.stringContaining('"alice"')],
  })
  expect(await bob.send('#team', 'Note: no mention')).toMatchObject({ warnings: [] })
  expect(await alice.read('#team')).toHaveLength(2)
})

test('a DM is for its two members, and owners can read those between agents', async () => {
  const { alice, add } = await startHub()
  const [bob, carol, dave] = [await add('bob'), await add('carol'), await add('dave', 'human')]
  const personal = await dave.send('@bob', 'private, @carol', { title: 'Secret plan' })
  const betweenAgents = await bob.send('@carol', 'agents, private')

  expect(personal).toMatchObject({
    deliveries: [{ member: 'bob' }],
    warnings: [expect.stringContaining('not in this DM')],
  })
  for (const outsider of [alice, carol]) {
    await refused(outsider.read('@bob,@dave'), 'forbidden')
    await refused(outsider.read(personal.threadId), 'not_found')
    await refused(outsider.call('messages.get', { id: personal.id }), 'not_found')
    await refused(outsider.deliveries(personal), 'not_found')
    await refused(outsider.send('#team', 'quoting', { replyTo: personal.id }), 'not_found')
    expect(await outsider.call('threads.list', {})).toEqual([])
    expect(texts(await outsider.call('messages.search', { query: 'private' }))).toEqual(['agents, private'])
  }
  expect(await alice.call('inbox.list', { member: 'bob' })).toEqual([])
  expect(texts(await alice.read('@bob,@carol'))).toEqual(['agents, private'])
  await refused(dave.read('@bob,@carol'), 'forbidden')
  await refused(alice.call('messages.send', { text: 'me too', replyTo: betweenAgents.id }), 'forbidden')
})

test('a thread has a title and tags, and the main line shows only its first message', async () => {
  const { alice, add } = await startHub()
  const bob = await add('bob')
  const { id, threadId } = await alice.send('#team', 'Which cache?', { title: 'Caching', tags: ['Perf', 'db'] })
  await bob.send(threadId, 'None')
  expect(await bob.send('#team', 'Or Redis', { replyTo: id })).toMatchObject({ threadId })

  expect(await alice.read('#team')).toMatchObject([{ text: 'Which cache?', title: 'Caching', threadId }])
  expect(texts(await alice.read(threadId))).toEqual(['Which cache?', 'None', 'Or Redis'])
  expect(await bob.call('threads.list', { tag: 'perf' })).toMatchObject([{ id: threadId, tags: ['db', 'perf'] }])
  await bob.call('threads.update', { id: threadId, title: 'Cache', tags: ['later'] })
  expect(await bob.call('threads.list', { tag: 'perf' })).toEqual([])
  expect(await bob.call('threads.list', { in: '#team' })).toMatchObject([{ title: 'Cache', author: 'alice' }])
  await refused(bob.send(threadId, 'x', { title: 'Nested' }), 'invalid_input', 'cannot hold another')
  await refused(bob.send('#team', 'x', { tags: ['a'] }), 'invalid_input', 'Give a title')
})

test('a mention wakes a member who is not in the channel', async () => {
  const { alice, add } = await startHub()
  await add('bob')
  await alice.call('channels.join', { channel: '#dev' })
  expect(woken(await alice.send('#dev', 'bob: look'))).toEqual(['bob'])
})

test('two projects with one name get a channel each', async () => {
  const { alice } = await startHub()
  const ensure = (root: string) => alice.call('projects.ensure', { root, name: 'My App' })
  expect(await ensure('/a')).toMatchObject({ channel: '#my-app', first: true })
  expect(await ensure('/b')).toMatchObject({ channel: '#my-app-2', first: false })
  expect(await ensure('/a')).toMatchObject({ channel: '#my-app', first: true })
})
