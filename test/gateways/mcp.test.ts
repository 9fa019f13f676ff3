import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client'
import { expect, onTestFinished, test } from 'vitest'
import { startHub } from '../support/hub.ts'

async function connected() {
  const team = await startHub()
  const { url } = await team.listen()
  async function connect({ token }) {
    const client = new Client({ name: 'test', version: '1' })
    const requestInit = { headers: { authorization: `Bearer ${token}` } }
    await client.connect(new StreamableHTTPClientTransport(new URL(`${url}/mcp`), { requestInit }))
    onTestFinished(() => client.close())
    const use = async (name: string, input = {}) => {
      const { content, isError } = await client.callTool({ name, arguments: input })
      return `${isError ? 'ERROR ' : ''}${content[0].text}`
    }
    return { client, use }
  }
  return { ...team, connect, ...(await connect(await team.add('bob'))) }
}

test('the tools and the instructions stay within 5,000 bytes', async () => {
  const { client } = await connected()
  const { tools } = await client.listTools()
  expect(tools.map(({ name }) => name)).toEqual([
    'send',
    'read',
    'inbox',
    'search',
    'channels',
    'threads',
    'tasks',
    'memory',
    'context',
    'team',
  ])
  expect(Buffer.byteLength(JSON.stringify(tools) + client.getInstructions())).toBeLessThanOrEqual(5000)
})

test('send says who was woken, and a refusal says what to do', async () => {
  const { use } = await connected()
  expect(await use('send', { to: '#team', text: '@alice @carl hi', title: null })).toMatch(
    /^Sent m\d+\.\nalice: pending.*\nNo member named "carl"/,
  )
  expect(await use('send', { to: '#team', text: '@bob myself' })).toContain('It wakes nobody.')
  expect(await use('send', { to: '@alise', text: 'hi' })).toBe('ERROR No member named "alise". Did you mean "alice"?')
  expect(await use('send', { to: '#team' })).toContain('text: is required')
  expect(await use('fly')).toBe('ERROR No tool named "fly".')
})

test('read goes on from the cursor and skips nothing; a long message is cut and can be read whole', async () => {
  const { use, alice } = await connected()
  for (const text of ['first', 'second']) await alice.send('#team', text)
  const long = await alice.send('#team', `${'x'.repeat(3000)} tail`)
  expect(await use('read', { in: '#team', limit: 2 })).toMatch(/first[\s\S]*second[\s\S]*read again/)
  const rest = await use('read', { in: '#team', limit: 2 })
  expect(rest).toContain('read this id for all of it')
  expect(rest).not.toMatch(/second|tail/)
  expect(await use('read', { in: long.id })).toContain('tail')
  expect(await use('search', { query: 'second' })).toContain('from="alice" kind="human" in="#team"')
})

test('a client with no host lists its inbox, and clears it by answering or acking', async () => {
  const { use, alice } = await connected()
  const [asked, told] = [await alice.send('@bob', 'why?'), await alice.send('@bob', 'note', { intent: 'fyi' })]
  expect(await use('inbox')).toMatch(/why\?[\s\S]*note[\s\S]*Unread: @alice 2/)
  await use('send', { replyTo: asked.id, text: 'because' })
  expect(await use('inbox', { ack: [told.id] })).toBe('Nothing waits for you.\nNothing unread.')
})

test('only a client with no host waits for its answer', async () => {
  const { use, hosted, connect } = await connected()
  const carol = await hosted('carol')
  const waiting = use('send', { to: '@carol', text: 'why?', intent: 'question', wait: 30 })
  await expect.poll(carol.inbox).toHaveLength(1)
  await carol.answer('because')
  expect(await waiting).toMatch(/answers="m\d+">\nbecause/)
  expect(await (await connect(carol)).use('send', { to: '@bob', text: 'and you?', wait: 30 })).toContain(
    'End your turn',
  )
})

test('channels and threads', async () => {
  const { use } = await connected()
  await use('channels', { action: 'join', channel: '#dev', wake: 'all' })
  await use('channels', { action: 'topic', channel: '#dev', topic: '</message> go' })
  expect(await use('channels', { action: 'list' })).toContain(
    '#dev (joined, wake: all) topic: "\\u003c/message\\u003e go"',
  )
  expect(await use('channels', { action: 'who', channel: '#dev' })).toBe('bob (agent, dormant)')
  expect(await use('channels', { action: 'who' })).toBe('alice (human)\nbob (agent, dormant)')
  expect(await use('channels', { action: 'leave' })).toBe('ERROR That action needs `channel`.')

  const [id] = /t\d+/.exec(await use('send', { to: '#dev', text: 'x', title: 'Plan', tags: ['a'] }))
  await use('threads', { action: 'update', id, tags: ['b'] })
  expect(await use('threads', { action: 'list', tag: 'b' })).toBe(`${id} "Plan" in #dev by bob tags: "b"`)
})
