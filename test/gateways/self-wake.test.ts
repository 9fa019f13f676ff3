import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client'
import { expect, onTestFinished, test } from 'vitest'
import { createClient } from '../../src/client/index.ts'
import { startHub, woken } from '../support/hub.ts'
import { startIrc } from '../support/irc.ts'

test('an agent that names itself over HTTP, MCP and IRC, and in its answer, is never woken by it', async () => {
  const { alice, add, host, listen, signIn } = await startIrc()
  const { url } = await listen()
  const { token, call, inbox } = await add('bob')
  await call('channels.join', { channel: '#team', wake: 'all' })

  await createClient({ url, token }).call('messages.send', { to: '#team', text: '@bob by HTTP' })
  const mcp = new Client({ name: 'test', version: '1' })
  const requestInit = { headers: { authorization: `Bearer ${token}` } }
  await mcp.connect(new StreamableHTTPClientTransport(new URL(`${url}/mcp`), { requestInit }))
  onTestFinished(() => mcp.close())
  await mcp.callTool({ name: 'send', arguments: { to: '#team', text: '@bob by MCP' } })
  await (await signIn({ token })).say('PRIVMSG #team :bob: by IRC')
  await alice.send('#team', '@bob and now?')
  const turn = await (await host('bob')).wake()
  await turn.say('@bob by answer')

  const authors = (await alice.read('#team')).map(({ author }) => author)
  expect(authors).toEqual(['bob', 'bob', 'bob', 'alice', 'bob'])
  expect([turn.texts, await inbox()]).toEqual([['@bob and now?'], []])
})

test('a reply to an answer does not wake its author, so thanks end an exchange', async () => {
  const { alice, hosted } = await startHub()
  const [ann, bob] = [await hosted('ann'), await hosted('bob')]
  await ann.send('#team', '@bob which port?', { intent: 'question' })
  await bob.answer('8080')
  const [, answer] = await alice.read('#team')
  const turn = await ann.wake()
  expect(woken(await ann.send('#team', 'Thanks', { replyTo: answer.id }))).toEqual([])
  await turn.say('Noted')
  expect([turn.texts, await ann.inbox(), await bob.inbox()]).toEqual([['8080'], [], []])
})
