import type { Usage } from '../protocol/core/usage.ts'

export type Tokens = Omit<Usage, 'costUsd'>

export type Call =
  | { shell: string; escalate?: boolean }
  | { write: string; content: string }
  | { hub: string; input: Record<string, unknown> }
  /** One of the harness's own tools, by its own name. */
  | { tool: string; input: Record<string, unknown> }

export type Reply = Call | { say: string }

/** One thing that a scripted model does, in words that fit every harness. */
export type Step =
  /** `json` is a final answer as structured output. `contextTokens` is short for `usage.inputTokens`. */
  | ((Reply | { json: unknown }) & {
      usage?: Partial<Tokens>
      contextTokens?: number
      headers?: Record<string, string | number>
    })
  /** `error` is the provider's own account of it. */
  | { fail: number; error?: { type?: string; code?: string; message: string } }
  /** The provider's refusal for a usage limit. */
  | { quota: { resetsInSeconds?: number } }

/** One entry of the history that a harness sends to its model. */
export interface Entry {
  kind: 'prompt' | 'context' | 'said' | 'call' | 'result'
  text: string
}

export interface ModelRequest {
  harness: 'claude' | 'codex' | 'copilot' | 'opencode' | 'gemini'
  sessionId: string
  model: string | undefined
  /** The member that the system prompt addresses, if any. */
  agent: string | undefined
  /** The latest prompt: for a team member, its briefing. */
  prompt: string
  /** The results of the tools called since that prompt. Their number is the position in the script. */
  results: string[]
  history: Entry[]
  /** The names of the tools on offer. */
  tools: string[]
  /** The request body as it arrived. */
  raw: string
  atMs: number
}

export type Script = (request: ModelRequest) => Step | Promise<Step>
