import { oneLine } from '../../protocol/text.ts'
import type { SessionEvent, TurnOutcome } from '../harness.ts'
import type { Block, Result, ToolInput } from './wire.ts'

export const SIGN_IN = 'Run `claude auth login`, or set ANTHROPIC_API_KEY where the hub starts.'

export function summarise(tool: string, input: ToolInput): string {
  const subject = input.command ?? input.file_path ?? input.notebook_path ?? input.url ?? input.pattern
  return oneLine(`${tool}: ${typeof subject === 'string' ? subject : JSON.stringify(input)}`, 200)
}

/** What a person needs to see in order to judge the call: the real command or change, not the model's account of it. */
export function detail(tool: string, input: ToolInput): string {
  const signed = (sign: string, text: unknown) => String(text).replace(/^/gm, sign)
  if (tool === 'Bash') return String(input.command)
  if (tool === 'Write') return `${input.file_path}\n${signed('+', input.content)}`
  if (tool === 'Edit') return `${input.file_path}\n${signed('-', input.old_string)}\n${signed('+', input.new_string)}`
  return JSON.stringify(input, null, 2)
}

export function blockEvent(block: Block, role: 'assistant' | 'user'): SessionEvent | undefined {
  switch (block.type) {
    case 'text':
      return role === 'assistant' ? { type: 'text', text: block.text } : undefined
    case 'tool_use':
      return { type: 'tool-call', tool: block.name, summary: summarise(block.name, block.input) }
    case 'tool_result':
      return { type: 'tool-result', text: textOf(block.content), failed: block.is_error ?? false }
    case 'other':
      return undefined
  }
}

function textOf(content: unknown): string {
  if (!Array.isArray(content)) return String(content ?? '')
  return content.map((part: { text?: unknown }) => part.text ?? '').join('\n')
}

/** An API failure arrives with the subtype `success`; only `is_error` tells. */
export function outcomeOf({ is_error, subtype, result, errors }: Result): TurnOutcome {
  if (!is_error && subtype === 'success') return { kind: 'completed', text: result ?? '' }
  const error = result || errors?.join('; ') || subtype
  return { kind: 'failed', error: /\/login|not logged in/i.test(error) ? `${error}. ${SIGN_IN}` : error }
}
