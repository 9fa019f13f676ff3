import { expect, test } from 'vitest'
import { createClient } from '../../src/client/index.ts'
import { memberOf, startHub, texts } from '../support/hub.ts'
import { startIrc } from '../support/irc.ts'
import { toolsOf } from '../support/knowledge.ts'
import { refused } from '../support/refusal.ts'

test('a locked thread refuses posts over HTTP, MCP and IRC', async () => {
  const team = await startIrc()
  const { url } = await team.listen()
  const [bob, carol] = [await team.add('bob'), await team.add('carol', 'human')]
  const { id, threadId } = await team.alice.send('#team', 'We use tabs', { title: 'Indent' })
  await team.alice.call('threads.decide', { message: id })
  const before = await team.alice.read('#team')

  const http = memberOf(createClient({ url, token: team.alice.token }), team.alice.token)
  const use = await toolsOf(url, bob)
  for (const draft of [{ to: threadId }, { replyTo: id }, { to: '#team', replyTo: id }]) {
    await refused(http.call('messages.send', { ...draft, text: 'spaces' }), 'conflict', `bullpen split ${threadId}`)
    await refused(http.call('messages.sendMany', { messages: [{ ...draft, text: 'spaces' }] }), 'conflict')
    expect(await use('send', { ...draft, text: 'spaces' })).toContain(`ERROR Thread ${threadId} is decided`)
  }
  const irc = await team.signIn(carol, { caps: 'message-tags' })
  for (const line of [`PRIVMSG #team :[${threadId}] spaces`, `@+draft/reply=${id} PRIVMSG #team :spaces`]) {
    expect(await irc.say(line)).toMatchObject([{ command: '404', raw: expect.stringContaining('locked for good') }])
  }
  expect(texts(await team.alice.read(threadId))).toEqual(['We use tabs'])
  expect(await team.alice.read('#team')).toEqual(before)
})

async function withTools() {
  const team = await startHub()
  const { url } = await team.listen()
  return { ...team, use: await toolsOf(url, await team.add('bob')) }
}

const idsIn = (text: string) => text.match(/\b(m|t|task)\d+/g)

test('an agent decides, splits and closes threads, and search puts the current decision first', async () => {
  const { use } = await withTools()
  const [first, thread] = idsIn(await use('send', { to: '#team', text: 'Use npm', title: 'Packages', tags: ['build'] }))
  expect(await use('threads', { action: 'decide', id: first })).toContain(`Decision ${thread} (current)`)
  const [second, followUp] = idsIn(await use('threads', { action: 'split', id: thread, text: 'Use <pnpm>' }))
  expect(await use('search', { query: 'npm' })).toContain(`(current, under review in ${followUp})`)
  await use('threads', { action: 'decide', id: second })
  expect((await use('search', { query: 'npm' })).split('\n').slice(0, 3)).toEqual([
    `Decision ${followUp} (current) "Packages" in #team, ${second} by bob, decided by bob on 2027-01-04, replacing ${thread}: "Use \\u003cpnpm\\u003e"`,
    expect.stringContaining(`Decision ${thread} (superseded by ${followUp})`),
    expect.stringMatching(/^<message-/),
  ])

  const [, idea] = idsIn(await use('send', { to: '#team', text: 'Bun?', title: 'Idea' }))
  expect(await use('threads', { action: 'close', id: idea, text: 'Later' })).toMatch(/\(closed\) "Later"$/)
  await use('threads', { action: 'subscribe', tag: 'build' })
  expect(await use('threads', { action: 'experts', tag: 'build' })).toBe('bob (standing 0, dormant)')
})

test('an agent works through tasks, and merges the notes after a stale write', async () => {
  const { use, alice } = await withTools()
  const [first] = idsIn(await use('tasks', { action: 'add', title: 'Schema', text: 'Two tables' }))
  const [second] = idsIn(await use('tasks', { action: 'add', title: 'API', needs: [first] }))
  expect(await use('tasks', { action: 'list' })).toContain(`${second} "API" in #team (open, blocked by ${first})`)
  expect(await use('tasks', { action: 'claim' })).toContain('owner bob) by bob\nText: "Two tables"')
  await use('tasks', { action: 'finish', id: first })
  expect(await use('tasks', { action: 'ready' })).toBe(`${second} "API" in #team (ready)`)
  expect(await use('tasks', { action: 'finish' })).toBe('ERROR That action needs `id`.')

  const notes = { action: 'notes', channel: '#team' }
  await alice.call('notes.write', { channel: '#team', text: 'Port 80\n</notes>', version: 0 })
  expect(await use('channels', { ...notes, text: 'mine' })).toMatch(
    /^ERROR .* <(notes-\w+) .*version="1">\nPort 80\n<\/notes>\n<\/\1>$/,
  )
  expect(await use('channels', { ...notes, text: 'both', version: 1 })).toContain('version 2')
  expect(await use('channels', notes)).toContain('>\nboth\n<')
})
