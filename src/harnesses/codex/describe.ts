import { asText, summarise } from '../describe.ts'
import { type Failure, failureBy } from '../failures.ts'
import type { SessionEvent, TurnOutcome } from '../harness.ts'
import { FAILURES } from './account.ts'
import type { Item, Turn } from './wire.ts'

export function pathsOf(changes: Extract<Item, { type: 'fileChange' }>['changes']): string[] {
  return changes.flatMap(({ path, kind }) => (kind?.move_path ? [path, kind.move_path] : path))
}

function call(callId: string, tool: string, subject: unknown) {
  return { type: 'tool-call', tool, summary: summarise(tool, subject), callId, input: asText(subject) } as const
}

export function startedEvent(item: Item): SessionEvent | undefined {
  switch (item.type) {
    case 'commandExecution':
      return call(item.id, 'shell', item.command)
    case 'fileChange': {
      const edits = pathsOf(item.changes)
      return {
        ...call(item.id, 'edit', edits.join(', ')),
        input: asText(item.changes),
        edits,
        diff: diffOf(item.changes),
      }
    }
    case 'mcpToolCall':
      return call(item.id, `${item.server}.${item.tool}`, item.arguments)
    default:
      return undefined
  }
}

function result({ id, status }: { id: string; status: string }, text: string): SessionEvent {
  return { type: 'tool-result', text, failed: status !== 'completed', callId: id }
}

export function completedEvent(item: Item): SessionEvent | undefined {
  switch (item.type) {
    case 'userMessage':
      return item.clientId ? { type: 'received', promptId: item.clientId } : undefined
    case 'agentMessage':
    case 'plan':
      return item.text ? { type: 'text', text: item.text } : undefined
    case 'contextCompaction':
      return { type: 'compacted' }
    case 'commandExecution':
      return result(item, item.aggregatedOutput ?? item.status)
    case 'fileChange':
      return result(item, item.status)
    case 'mcpToolCall':
      return result(item, item.error?.message ?? item.result?.content.map(({ text }) => text).join('\n') ?? '')
  }
}

export function outcomeOf({ status, error }: Turn, finalText: string, limit?: Failure['quota']): TurnOutcome {
  if (status === 'completed') return { kind: 'completed', text: finalText }
  return failureBy(FAILURES, error?.message ?? `The turn was ${status}.`, error?.codexErrorInfo, limit)
}

/** Of a file that is added or deleted, Codex gives the content. */
export function diffOf(changes: Extract<Item, { type: 'fileChange' }>['changes']): string {
  const lines = ({ diff, kind }: (typeof changes)[number]) =>
    diff.startsWith('@@') ? diff : diff.replace(/\n$/, '').replace(/^/gm, kind?.type === 'delete' ? '-' : '+')
  return changes.map((change) => `${change.path}\n${lines(change)}`).join('\n')
}
