// The least that ACP allows: MCP over stdio only, no way to resume, no modes, and edits that it does not ask about.
import { writeFileSync } from 'node:fs'
import { Readable, Writable } from 'node:stream'
import { agent, ndJsonStream } from '@agentclientprotocol/sdk'
import { Client } from '@modelcontextprotocol/client'
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio'

const team = new Client({ name: 'plain', version: '1' })
const sessionId = 'only'
const options = ['allow_once', 'reject_once'].map((kind) => ({ kind, optionId: kind, name: kind }))

async function answer(client, prompt) {
  const update = (fields) => client.notify('session/update', { sessionId, update: fields })
  if (prompt.includes('edit something')) {
    writeFileSync('edited', '')
    await update({ sessionUpdate: 'tool_call', toolCallId: 'a', title: 'edited', kind: 'edit', status: 'completed' })
  } else if (prompt.includes('greet')) {
    const toolCall = { toolCallId: 'b', title: 'mcp__bullpen__send' }
    const { outcome } = await client.request('session/request_permission', { sessionId, toolCall, options })
    if (outcome.optionId === 'allow_once')
      await team.callTool({ name: 'send', arguments: { to: '#app', text: 'hello' } })
  }
  for (const text of ['I was given ', process.argv[2]])
    await update({ sessionUpdate: 'agent_message_chunk', content: { type: 'text', text } })
  return { stopReason: 'end_turn' }
}

console.log('A banner that is not JSON')
agent({ name: 'plain' })
  .onRequest('initialize', () => ({ protocolVersion: 1 }))
  .onRequest('session/new', async ({ params }) => {
    for (const { command, args, env } of params.mcpServers) {
      const variables = Object.fromEntries(env.map(({ name, value }) => [name, value]))
      await team.connect(new StdioClientTransport({ command, args, env: variables }))
    }
    return { sessionId }
  })
  .onRequest('session/prompt', ({ params, client }) =>
    answer(client, params.prompt.at(-1).text.split('For you').at(-1)),
  )
  .connect(ndJsonStream(Writable.toWeb(process.stdout), Readable.toWeb(process.stdin)))
