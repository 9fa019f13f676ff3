import type { Client } from '../client/client.ts'

/** The member that a session acts as. */
export interface Identity {
  client: Client
  name: string
  /** Whether a host wakes it. If not, it fetches and acks its own deliveries. */
  hosted: boolean
}

export interface ToolResult {
  text: string
  failed: boolean
}

/** The team's tools, the same as the hub serves over HTTP. */
export interface TeamTools {
  instructions: string
  tools: { name: string; description: string; inputSchema: { type: 'object' } }[]
  /** With no identity, the session is not on the team, and is told so. */
  call(identity: Identity | undefined, call: { name: string; input: unknown }): Promise<ToolResult>
}
