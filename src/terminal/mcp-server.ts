import { Server } from '@modelcontextprotocol/server'
import { StdioServerTransport } from '@modelcontextprotocol/server/stdio'
import { explain } from '../protocol/core/errors.ts'
import { HUB_NAME } from '../protocol/core/names.ts'
import { VERSION } from '../protocol/core/version.ts'
import type { ChannelNotification } from './channel-feed.ts'
import type { TeamTools, ToolResult } from './team-tools.ts'

export interface Offer extends Pick<TeamTools, 'instructions' | 'tools'> {
  channelNotifications?: boolean
  /** `threadId` is Codex's word on which conversation is calling. */
  call(call: { name: string; input: unknown; threadId: string | undefined }): Promise<ToolResult>
}

export interface StdioServer {
  /** Settles when the client has finished its handshake. */
  ready: Promise<void>
  closed: Promise<void>
  notify(notification: ChannelNotification): Promise<void>
}

export async function serveOnStdio({ instructions, tools, channelNotifications, call }: Offer): Promise<StdioServer> {
  const capabilities = { tools: {}, ...(channelNotifications && { experimental: { 'claude/channel': {} } }) }
  const server = new Server({ name: HUB_NAME, version: VERSION }, { capabilities, instructions })
  server.setRequestHandler('tools/list', () => ({ tools }))
  server.setRequestHandler('tools/call', async ({ params }) => {
    const thread = params._meta?.threadId
    const threadId = typeof thread === 'string' ? thread : undefined
    const { text, failed } = await call({ name: params.name, input: params.arguments, threadId }).catch(
      (error: unknown) => ({ text: explain(error), failed: true }),
    )
    return { content: [{ type: 'text', text }], isError: failed }
  })
  const ready = new Promise<void>((resolve) => {
    server.oninitialized = resolve
  })
  const closed = new Promise<void>((resolve) => {
    server.onclose = resolve
  })
  await server.connect(new StdioServerTransport())
  return {
    ready,
    closed,
    notify: (params) => server.notification({ method: 'notifications/claude/channel', params: { ...params } }),
  }
}
