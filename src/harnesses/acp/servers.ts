import { fileURLToPath } from 'node:url'
import type { McpServer as AcpServer, AgentCapabilities } from '@agentclientprotocol/sdk'
import { z } from 'zod'
import type { McpServer } from '../../protocol/core/agent.ts'
import { BullpenError } from '../../protocol/core/errors.ts'
import type { SessionOptions } from '../harness.ts'

const BRIDGE = fileURLToPath(new URL('./stdio-bridge.js', import.meta.url))

const Strings = z.record(z.string(), z.string()).default({})
const Remote = z.object({ url: z.string(), type: z.enum(['http', 'sse']).catch('http'), headers: Strings })
const Local = z.object({ command: z.string(), args: z.array(z.string()).default([]), env: Strings })

/** The agent's own MCP servers and the team's. Every ACP agent takes stdio, so that serves where HTTP is not offered. */
export function serversFor(options: SessionOptions, can: AgentCapabilities, title: string): AcpServer[] {
  const { name, url, token } = options.teamServer
  const team: McpServer = can.mcpCapabilities?.http
    ? { url, headers: { Authorization: `Bearer ${token}` } }
    : { command: process.execPath, args: [BRIDGE, url], env: { BULLPEN_TOKEN: token } }

  return Object.entries({ ...options.mcpServers, [name]: team }).map(([key, server]) => {
    const remote = Remote.safeParse(server).data
    if (!remote) {
      const { env, ...local } = Local.parse(server)
      return { name: key, ...local, env: pairs(env) }
    }
    if (can.mcpCapabilities?.[remote.type]) return { name: key, ...remote, headers: pairs(remote.headers) }
    throw new BullpenError(
      'invalid_input',
      `${title} cannot reach the MCP server "${key}": it takes none over ${remote.type}.`,
    )
  })
}

function pairs(values: Record<string, string>) {
  return Object.entries(values).map(([name, value]) => ({ name, value }))
}
