import type { AgentSpec } from '../protocol/agent.ts'
import type { Permissions } from '../protocol/fields.ts'
import type { Processes } from '../workspace/processes.ts'
import type { Request } from './link.ts'
import type { Terminal } from './terminal.ts'

/** What it takes to start an interactive harness as a member. */
export interface Plan {
  program: string
  env: Record<string, string>
  spec: AgentSpec
  /** Absent in a person's own session, where their settings alone decide. */
  permissions: Permissions | undefined
  /** An agent's role and system prompt. */
  role?: string
  secretPaths: string[]
  lockedPaths: string[]
  resume: string | null
  /** The person's arguments. */
  args: string[]
  /** A private directory that lasts as long as the session. */
  directory: string
  /** The socket at which the host answers hooks and tools. */
  link: string
  /** The stdio MCP server that passes the team's tools to that socket. */
  teamServer: { command: string; args: string[] }
  processes: Processes
}

export interface Prepared {
  terminal: Terminal
  args: string[]
  onHook?(request: Extract<Request, { kind: 'hook' }>, hungUp: AbortSignal): Promise<unknown>
  close?(): Promise<unknown>
}
