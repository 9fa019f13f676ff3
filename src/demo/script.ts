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
  | ((Reply | { json: unknown }) & { usage?: Partial<Tokens>; contextTokens?: number })
  | { fail: number }
  /** The provider's refusal for a usage limit. */
  | { quota: { resetsInSeconds?: number } }

export const QUOTA_MESSAGE = 'The script says that the quota is used up'

export interface Refusal {
  body: object
  headers?: Record<string, string | number>
}

export function epochSecondsIn(seconds: number): number {
  return Math.round(Date.now() / 1000 + seconds)
}

/** One entry of the history that a harness sends to its model. */
export interface Entry {
  kind: 'prompt' | 'context' | 'said' | 'call' | 'result'
  text: string
}

/** A user message is a prompt unless the harness, or our ACP adapter, put it there. */
export function userEntry(text: string): Entry {
  const isInjected = /^<(bullpen-note|session_context|skill-context|system[-_]\w+)[ >]/.test(text)
  return { kind: isInjected ? 'context' : 'prompt', text }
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

/** A model API as one harness speaks it. */
export interface Dialect {
  harness: ModelRequest['harness']
  sessionHeader?: string
  /** What ends a stream, after its frames. */
  closing?: string
  /** The tool through which the harness takes structured output, if not as text. */
  outputTool?: string
  read(body: unknown): { history: Entry[]; tools: string[]; reply(step: Reply, tokens: Tokens): Frame[] }
  /** What goes with status 429, besides `retry-after`. */
  overQuota(resetsInSeconds: number | undefined): Refusal
}

export type Frame = { type?: string } & Record<string, unknown>

/** Most APIs count what was cached as input. */
export function allInput({ inputTokens, cacheReadTokens, cacheWriteTokens }: Tokens): number {
  return inputTokens + cacheReadTokens + cacheWriteTokens
}

/** For harnesses whose shell tool has no way to ask to leave the sandbox. */
export function commandOf({ shell, escalate }: Extract<Call, { shell: string }>): string {
  return escalate ? `${shell} # outside-sandbox: scripted` : shell
}
