import { createRequire } from 'node:module'
import type { Agent } from '../../protocol/core/agent.ts'
import { bodyOf } from '../../protocol/core/envelope.ts'
import type { Delivery, Message } from '../../protocol/core/records.ts'

/** Columns padded to line up, or `empty` when there are no rows. */
export function table(header: string[], rows: (string | number | null)[][], empty: string): string {
  if (rows.length === 0) return empty
  const cells = [header, ...rows.map((row) => row.map((cell) => String(cell ?? '-').replace(/\s+/g, ' ')))]
  const widths = header.map((_, column) => Math.max(...cells.map((row) => widthOf(row[column] ?? ''))))
  return cells
    .map((row) =>
      row
        .map((cell, column) => cell + ' '.repeat((widths[column] ?? 0) - widthOf(cell)))
        .join('  ')
        .trimEnd(),
    )
    .join('\n')
}

/** The library takes 50 ms to load, which plain text need not wait for. */
function widthOf(text: string): number {
  if (/^[ -~]*$/.test(text)) return text.length
  return (createRequire(import.meta.url)('string-width') as typeof import('string-width')).default(text)
}

export function indent(text: string): string {
  return text.replace(/^/gm, '    ')
}

/** Local time, with the date unless it is today's. */
export function when(iso: string): string {
  const time = new Date(iso)
  const two = (part: number) => String(part).padStart(2, '0')
  const clock = `${two(time.getHours())}:${two(time.getMinutes())}`
  if (time.toDateString() === new Date().toDateString()) return clock
  return `${time.getFullYear()}-${two(time.getMonth() + 1)}-${two(time.getDate())} ${clock}`
}

export function placeOf({
  channel,
  dm,
  threadId,
}: Pick<Message, 'channel' | 'dm'> & { threadId?: string | null }): string {
  return [channel ?? `DM ${dm?.join(', ')}`, threadId].filter(Boolean).join(' ')
}

/** The body is indented, so that no text can pass for another message's heading. */
export function showMessage(message: Message): string {
  const { id, author, createdAt, kind, intent, replyTo, title } = message
  const heading = [
    `${author}  ${when(createdAt)}  ${id} in ${placeOf(message)}`,
    title && `thread "${title}"`,
    kind === 'message' && intent !== 'task' && intent,
    replyTo && `${kind === 'answer' ? 'answers' : 'replies to'} ${replyTo}`,
    message.editedAt && !message.deletedAt && 'edited',
  ]
  return `${heading.filter(Boolean).join(', ')}\n${indent(bodyOf(message))}`
}

/** The outcome of an erasure, and where copies remain. */
export function withRemains(outcome: string, remains: string[]): string {
  return [outcome, 'What this could not erase:', ...remains.map((line) => `  ${line}`)].join('\n')
}

export function showMessages(messages: Message[], empty: string): string {
  return messages.map(showMessage).join('\n') || empty
}

export function showDeliveries(deliveries: Delivery[]): string {
  const rows = deliveries.map(({ member, state, cause, reason }) => [member, state, cause, reason])
  return table(['MEMBER', 'STATE', 'CAUSE', 'WHY'], rows, 'It woke nobody.')
}

/** An agent, with how its worktree stands to its base if it has one. */
type Listed = Agent & { ahead?: number | null; behind?: number | null; dirty?: boolean | null }

function branchOf({ branch, ahead, behind, dirty }: Listed): string | null {
  const position = [ahead && `${ahead} ahead`, behind && `${behind} behind`, dirty && 'dirty'].filter(Boolean)
  return position.length > 0 ? `${branch ?? '-'} (${position.join(', ')})` : branch
}

export function showAgents(agents: Listed[]): string {
  const rows = agents.map((agent) => [agent.name, agent.harness, agent.status, agent.inbox, branchOf(agent), agent.cwd])
  const details = agents.flatMap(({ name, status, detail }) =>
    detail ? `${name} is ${detail.startsWith(status) ? '' : `${status}: `}${detail}` : [],
  )
  const none = 'No agents yet. Start one with `bullpen spawn NAME`.'
  return [table(['NAME', 'HARNESS', 'STATUS', 'INBOX', 'BRANCH', 'DIRECTORY'], rows, none), ...details].join('\n')
}
