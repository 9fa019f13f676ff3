import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client'
import { onTestFinished } from 'vitest'

/** Opens a thread with this text, or splits one, and has `decider` decide it. */
export async function decided(author, decider, text: string, { after = undefined, to = '#team', ...more } = {}) {
  const sent = after
    ? await author.call('threads.split', { thread: after.threadId, text, ...more })
    : await author.send(to, text, { title: 'Topic', ...more })
  return decider.call('threads.decide', { message: sent.id })
}

/** Calls the agent's tools over HTTP. A refusal starts with ERROR. */
export async function toolsOf(url: string, { token }) {
  const client = new Client({ name: 'test', version: '1' })
  const requestInit = { headers: { authorization: `Bearer ${token}` } }
  await client.connect(new StreamableHTTPClientTransport(new URL(`${url}/mcp`), { requestInit }))
  onTestFinished(() => client.close())
  return async (name: string, input = {}) => {
    const { content, isError } = await client.callTool({ name, arguments: input })
    return `${isError ? 'ERROR ' : ''}${content[0].text}`
  }
}
