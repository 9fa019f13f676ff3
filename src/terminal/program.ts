import type { SessionOptions } from '../harnesses/harness.ts'
import type { AgentSpec } from '../protocol/core/agent.ts'
import type { Processes } from '../workspace/exec/processes.ts'
import type { ConfinedTurns } from './confined-turns.ts'
import type { Request } from './link.ts'
import type { Terminal } from './terminal.ts'

/** An agent's options and limits, as a runner would give them to its harness. */
export interface Agent extends Omit<SessionOptions, 'onEvent'> {
  /** Its role and system prompt, and what it needs to know of its sandbox. */
  role: string
  turns: ConfinedTurns
}

/** What it takes to start an interactive harness as a member. */
export interface Plan {
  program: string
  env: Record<string, string>
  spec: AgentSpec
  /** Absent in a person's own session, where their settings alone decide. */
  agent: Agent | undefined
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
  /** What to start in place of the plan's program. */
  program?: string
  args: string[]
  /** Laid over the plan's variables. */
  env?: Record<string, string> | undefined
  /** What the harness would have read in the project, had it been left to. */
  instructions?: string | undefined
  onHook?(request: Extract<Request, { kind: 'hook' }>, hungUp: AbortSignal): Promise<unknown>
  close?(): Promise<unknown>
}
