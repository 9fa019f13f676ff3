import { count, formatBytes, oneLine } from '../../../lib/text.ts'
import type { Message, Thread } from '../../../protocol/core/records.ts'
import { gist } from '../../model/gist.ts'
import type { Receipt } from '../../model/receipts.ts'
import { nameOf } from '../marks.ts'
import { bold, dim, type Line, restyled, type Span, span, tinted } from '../text/line.ts'
import { markdown } from '../text/markdown.ts'
import { clock } from '../text/time.ts'
import { item } from '../text/wrap.ts'

/** A message longer than this shows its start, and how to read the rest. */
const FOLD = { lines: 40, characters: 8000, detailLines: 6 }
const SAME_BREATH_MS = 5 * 60_000

/** Whether a message goes on from the one before, and so needs no heading of its own. */
export function continues(message: Message, previous: Message | undefined): boolean {
  if (!previous || previous.authorId !== message.authorId || labelOf(previous) !== labelOf(message)) return false
  if (message.replyTo !== null && message.replyTo !== previous.replyTo) return false
  if (message.title !== null || previous.title !== null) return false
  return Date.parse(message.createdAt) - Date.parse(previous.createdAt) < SAME_BREATH_MS
}

export function byline(message: Message, me: string | undefined): Line {
  const { author, authorId, authorKind, createdAt } = message
  const name = authorKind === 'service' ? dim(author) : authorId === me ? bold(author) : nameOf(author)
  return [name, dim(` ${clock(createdAt)}${labelOf(message)}`)]
}

/** What a message replies to, where that is not the one just above it. */
export function inReply({ replyTo }: Message, previous: Message | undefined, loaded: Map<string, Message>): Line {
  const target = replyTo !== null && replyTo !== previous?.id && loaded.get(replyTo)
  return target ? [dim(` · re ${target.author}: ${oneLine(gist(target.text), 60)}`)] : []
}

/** For the deciding message of a thread. */
export function decisionLines(thread: Thread | undefined): Line[] {
  if (!thread) return []
  return [
    [thread.supersededBy ? dim(`✗ decided, then superseded by ${thread.supersededBy}`) : tinted('green', '✓ decided')],
  ]
}

function labelOf({ kind, intent, authorKind }: Message): string {
  const isUsual = kind !== 'message' || intent === (authorKind === 'service' ? 'fyi' : 'task')
  return `${authorKind === 'guest' ? ' · guest' : ''}${isUsual ? '' : ` · ${intent}`}`
}

export function body(message: Message, width: number, whole = false): Line[] {
  const { title, text, details, action, artifacts, kind } = message
  const shown = (source: string, most: number) => (whole ? markdown(source, width) : folded(source, width, most))
  const lines = shown(text, FOLD.lines)
  return [
    ...(title === null ? [] : item([tinted('cyan', '↳ ')], [bold(title), dim(` ${message.threadId}`)], width)),
    ...(kind === 'notice' ? lines.map((line) => restyled(line, { dim: true })) : lines),
    ...(details ? [[], ...shown(details, FOLD.detailLines)] : []),
    ...(action ? item([tinted('yellow', '→ ')], [span(action)], width) : []),
    ...artifacts.flatMap((artifact) => item([dim('+ ')], [span(artifact, { underline: true })], width)),
    ...message.attachments.flatMap(({ name, bytes }) =>
      item([dim('+ ')], [span(name), dim(` ${formatBytes(bytes)} · bullpen message save ${message.id}`)], width),
    ),
    ...(message.editedAt && !message.deletedAt ? [[dim('(edited)')]] : []),
  ]
}

function folded(text: string, width: number, most: number): Line[] {
  const lines = markdown(text.slice(0, FOLD.characters).toWellFormed(), width)
  const isCut = text.length > FOLD.characters
  if (!isCut && lines.length <= most + 2) return lines
  const rest = isCut ? 'more' : count(lines.length - most, 'more line')
  return [...lines.slice(0, most), [dim(`… ${rest} (ctrl+r, then v)`)]]
}

const MARKS: Record<Receipt['stage'], Span> = {
  waiting: dim('◌ '),
  held: tinted('yellow', '‖ '),
  seen: tinted('green', '● '),
  answered: tinted('green', '✓ '),
  done: dim('✓ '),
  failed: tinted('red', '✗ '),
}

export function receiptLines(receipts: Receipt[], width: number, actionOf: (member: string) => string): Line[] {
  const words = ({ stage, member, reason }: Receipt) => {
    if (stage === 'answered') return `answered by ${member}`
    if (stage === 'done') return reason === 'read' ? `read by ${member}` : `${member}: ${reason}`
    if (stage === 'seen') return `seen by ${member}${actionOf(member) ? ` · ${actionOf(member)}` : `: ${reason}`}`
    return `${stage === 'failed' ? `failed for ${member}` : stage}: ${reason}`
  }
  return receipts.flatMap((receipt) => {
    const line = [dim(`${words(receipt)}${receipt.retryable ? ' (ctrl+r, then t, tries again)' : ''}`)]
    // What an agent is doing changes often, and must not make the rows above it jump.
    return receipt.stage === 'seen' ? [[MARKS.seen, ...line]] : item([MARKS[receipt.stage]], line, width)
  })
}
