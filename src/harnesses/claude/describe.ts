import { resolve } from 'node:path'
import { oneLine } from '../../lib/text.ts'
import { type Failure, failureBy } from '../failures.ts'
import type { SessionEvent, TurnOutcome } from '../harness.ts'
import type { Action } from '../judge.ts'
import { FAILURES } from './account.ts'
import type { Block, Result, ToolInput } from './wire.ts'

const EDITING_TOOLS = ['Write', 'Edit', 'MultiEdit', 'NotebookEdit']
export const READING_TOOLS = ['Read', 'Grep', 'Glob']

export function editedPaths(tool: string, input: ToolInput): string[] | undefined {
  return EDITING_TOOLS.includes(tool) ? [String(input.file_path ?? input.notebook_path)] : undefined
}

/** What a call to one of the file tools would do. */
export function fileAction(tool: string, input: ToolInput): Action | undefined {
  const edited = editedPaths(tool, input)
  if (edited) return { kind: 'edit', paths: edited }
  const path = READING_TOOLS.includes(tool) ? (input.file_path ?? input.path) : undefined
  return typeof path === 'string' ? { kind: 'read', paths: [path] } : undefined
}

export function summarise(tool: string, input: ToolInput): string {
  const subject = input.command ?? input.file_path ?? input.notebook_path ?? input.url ?? input.pattern
  return oneLine(`${tool}: ${typeof subject === 'string' ? subject : JSON.stringify(input)}`, 200)
}

/** What a person needs to see in order to judge the call: the real command or change, not the model's account of it. */
export function detail(tool: string, input: ToolInput): string {
  const signed = (sign: string, text: unknown) => String(text).replace(/^/gm, sign)
  if (tool === 'Bash') return String(input.command)
  if (tool === 'ExitPlanMode' && typeof input.plan === 'string') return input.plan
  if (tool === 'Write') return `${input.file_path}\n${signed('+', input.content)}`
  if (tool === 'Edit') return `${input.file_path}\n${signed('-', input.old_string)}\n${signed('+', input.new_string)}`
  return JSON.stringify(input, null, 2)
}

export function blockEvent(block: Block, role: 'assistant' | 'user', cwd: string): SessionEvent | undefined {
  switch (block.type) {
    case 'text':
      return role === 'assistant' ? { type: 'text', text: block.text } : undefined
    case 'tool_use':
      return {
        type: 'tool-call',
        tool: block.name,
        summary: summarise(block.name, block.input),
        callId: block.id,
        input: actingInput(block.name, block.input),
        diff: ['Edit', 'Write'].includes(block.name) ? detail(block.name, block.input) : undefined,
        edits: editedPaths(block.name, block.input)?.map((path) => resolve(cwd, path)),
      }
    case 'tool_result':
      return {
        type: 'tool-result',
        text: textOf(block.content),
        failed: block.is_error ?? false,
        callId: block.tool_use_id,
      }
    case 'other':
      return undefined
  }
}

/** A command's description is the model's own account of it, and differs between two runs of the same command. */
function actingInput(tool: string, input: ToolInput): string {
  return JSON.stringify(tool === 'Bash' ? { ...input, description: undefined } : input)
}

function textOf(content: unknown): string {
  if (!Array.isArray(content)) return String(content ?? '')
  return content.map((part: { text?: unknown }) => part.text ?? '').join('\n')
}

/** An API failure arrives with the subtype `success`; only `is_error` tells. */
export function outcomeOf(line: Result, code: unknown, limit: Failure['quota']): TurnOutcome {
  const { is_error, subtype, result, errors, structured_output, api_error_status } = line
  if (!is_error && subtype === 'success') {
    return {
      kind: 'completed',
      text: structured_output === undefined ? (result ?? '') : JSON.stringify(structured_output),
    }
  }
  const error = result || errors?.join('; ') || subtype
  return failureBy(FAILURES, error, [code ?? null, api_error_status ?? null], limit)
}

/** By model, so with sub-agents and compactions, which the result's own `usage` leaves out. */
export function usageEvents(result: Result): SessionEvent[] {
  return Object.entries(result.model_usage_since_last_result).map(([model, used]) => ({
    type: 'usage',
    model,
    usage: {
      inputTokens: used.inputTokens,
      outputTokens: used.outputTokens,
      cacheReadTokens: used.cacheReadInputTokens,
      cacheWriteTokens: used.cacheCreationInputTokens,
      costUsd: used.costUSD ?? null,
    },
  }))
}
