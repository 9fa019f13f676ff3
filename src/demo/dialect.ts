import type { Call, Entry, ModelRequest, Reply, Tokens } from './script.ts'

/** A model API as one harness speaks it. */
export interface Dialect {
  harness: ModelRequest['harness']
  sessionHeader?: string
  /** What ends a stream, after its frames. */
  closing?: string
  /** The tool through which the harness takes structured output, if not as text. */
  outputTool?: string
  read(body: unknown): { history: Entry[]; tools: string[]; reply(step: Reply, tokens: Counts): Frame[] }
  /** What goes with status 429, besides `retry-after`. */
  overQuota(quota: { message: string; resetsInSeconds?: number; resetsAt?: number }): Refusal
}

export type Frame = { type?: string } & Record<string, unknown>

/** Most APIs count what was cached as input. */
export type Counts = Tokens & { allInput: number }

export interface Refusal {
  body: object
  headers?: Record<string, string | number>
}

/** For harnesses whose shell tool has no way to ask to leave the sandbox. */
export function commandOf({ shell, escalate }: Extract<Call, { shell: string }>): string {
  return escalate ? `${shell} # outside-sandbox: scripted` : shell
}

/** A user message is a prompt unless the harness, or our ACP adapter, put it there. */
export function userEntry(text: string): Entry {
  const isInjected = /^<(bullpen-note|session_context|skill-context|system[-_]\w+)[ >]/.test(text)
  return { kind: isInjected ? 'context' : 'prompt', text }
}
