/** One thing that a scripted model does, in words that fit every harness. */
export type Step =
  /** `contextTokens` is the usage to report, for faking a full context. */
  | { say: string; contextTokens?: number }
  | { shell: string; escalate?: boolean }
  | { write: string; content: string }
  | { hub: string; input: Record<string, unknown> }
  /** One of the harness's own tools, by its own name. */
  | { tool: string; input: Record<string, unknown> }
  | { fail: number }

export function contextTokensOf(step: Step): number {
  return ('say' in step && step.contextTokens) || 100
}

/** One entry of the history that a harness sends to its model. */
export interface Entry {
  kind: 'prompt' | 'context' | 'said' | 'call' | 'result'
  text: string
}

/** A user message is a prompt unless the harness, or our ACP adapter, put it there. */
export function userEntry(text: string): Entry {
  const isInjected = /^<(bullpen-note|session_context|system[-_]\w+)>/.test(text)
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
  read(body: unknown): { history: Entry[]; reply(step: Exclude<Step, { fail: number }>): Frame[] }
}

export type Frame = { type?: string } & Record<string, unknown>
