import { oneLine } from '../../protocol/text.ts'
import type { SessionEvent, TurnOutcome } from '../harness.ts'
import type { Item, Turn } from './wire.ts'

export const SIGN_IN = 'Run `codex login`.'

export function summarise(tool: string, subject: unknown): string {
  return oneLine(`${tool}: ${typeof subject === 'string' ? subject : JSON.stringify(subject)}`, 200)
}

function call(tool: string, subject: unknown): SessionEvent {
  return { type: 'tool-call', tool, summary: summarise(tool, subject) }
}

export function startedEvent(item: Item): SessionEvent | undefined {
  switch (item.type) {
    case 'commandExecution':
      return call('shell', item.command)
    case 'fileChange':
      return call('edit', item.changes.map(({ path }) => path).join(', '))
    case 'mcpToolCall':
      return call(`${item.server}.${item.tool}`, item.arguments)
    default:
      return undefined
  }
}

export function completedEvent(item: Item): SessionEvent | undefined {
  const result = (text: string, status: string): SessionEvent => ({
    type: 'tool-result',
    text,
    failed: status !== 'completed',
  })
  switch (item.type) {
    case 'userMessage':
      return item.clientId ? { type: 'received', promptId: item.clientId } : undefined
    case 'agentMessage':
      return { type: 'text', text: item.text }
    case 'contextCompaction':
      return { type: 'compacted' }
    case 'commandExecution':
      return result(item.aggregatedOutput ?? item.status, item.status)
    case 'fileChange':
      return result(item.status, item.status)
    case 'mcpToolCall':
      return result(item.error?.message ?? item.result?.content.map(({ text }) => text).join('\n') ?? '', item.status)
  }
}

export function outcomeOf({ status, error }: Turn, finalText: string): TurnOutcome {
  if (status === 'completed') return { kind: 'completed', text: finalText }
  const message = error?.message ?? `The turn was ${status}.`
  return { kind: 'failed', error: /\b401\b|unauthorized/i.test(message) ? `${message} ${SIGN_IN}` : message }
}
