import type { Message } from '../../../protocol/core/records.ts'
import { receiptsOf } from '../../model/receipts.ts'
import { rosterOf } from '../../model/roster.ts'
import type { TeamState } from '../../model/state.ts'
import type { Timeline } from '../../model/timeline.ts'
import type { Size } from '../terminal.ts'
import { dim, type Line, restyled, rule, span, tinted } from '../text/line.ts'
import { day } from '../text/time.ts'
import { item } from '../text/wrap.ts'
import { clamp } from '../view.ts'
import { eachPerWidth } from '../views/page.ts'
import { body, byline, continues, decisionLines, inReply, receiptLines } from './message.ts'

/** A row, and the message that it belongs to. */
interface Row {
  id: string
  line: Line
}

const PLAIN = span('  ')
const CHOSEN = tinted('cyan', '▌ ')
/** Below this height, no row is spent on space between messages. */
const AIRY_ROWS = 22

/** A conversation's messages as rows, and the place in them that is in view. */
export class Transcript {
  /** The message that the keys for replying and deciding act on. */
  chosen: string | undefined
  /** The bottom row, counted back from a message's last, so that paging and resizing leave it in place. */
  #anchor: { id: string; back: number } | undefined
  #reveal = false
  /** The message that goes to the top at the next draw. */
  #start: string | undefined
  #rows: Row[] = []
  #end = 0
  #height = 1
  readonly #body = eachPerWidth<Message>(body)

  get atEnd(): boolean {
    return this.#anchor === undefined
  }

  get nearTop(): boolean {
    return this.#end < this.#height * 3
  }

  get nearEnd(): boolean {
    return this.#rows.length - this.#end < this.#height * 2
  }

  get height(): number {
    return this.#height
  }

  toEnd(): void {
    this.#anchor = undefined
    this.chosen = undefined
  }

  choose(id: string | undefined): void {
    this.chosen = id
    this.#reveal = id !== undefined
  }

  startAt(id: string | undefined): void {
    this.#start = id
  }

  inView(): string[] {
    return [...new Set(this.#rows.slice(Math.max(0, this.#end - this.#height), this.#end).map(({ id }) => id))].filter(
      Boolean,
    )
  }

  /** The last message that is in view. */
  lastInView(): string | undefined {
    return this.#rows.slice(0, this.#end).findLast(({ id }) => id !== '')?.id
  }

  scroll(step: number, timeline: Timeline): void {
    this.#end = clamp(this.#end + step, Math.min(this.#height, this.#rows.length), this.#rows.length)
    const id = this.lastInView()
    const isEnd = this.#end === this.#rows.length && !timeline.hasNewer
    this.#anchor = isEnd || !id ? undefined : { id, back: this.#after(id) - this.#end }
  }

  draw(state: TeamState, address: string, timeline: Timeline, { width, height }: Size): Line[] {
    this.#height = height
    this.#rows = [...this.#messageRows(state, timeline, { width, height }), ...outboxRows(state, address, width)]
    const anchored = this.#anchor && this.#after(this.#anchor.id)
    this.#end = anchored ? anchored - (this.#anchor?.back ?? 0) : this.#rows.length
    const first = this.#rows.findIndex(({ id }) => id === this.chosen)
    if (this.#reveal && first >= 0) {
      this.#end = Math.min(Math.max(this.#end, this.#after(this.chosen ?? '')), first + height)
      this.#reveal = false
    }
    const start = this.#start === undefined ? -1 : this.#rows.findIndex(({ id }) => id === this.#start)
    if (start >= 0) this.#end = start + height
    this.#start = undefined
    this.scroll(0, timeline)
    const shown = this.#rows.slice(Math.max(0, this.#end - height), this.#end).map(({ line }) => line)
    return [...Array.from({ length: height - shown.length }, () => []), ...shown]
  }

  #after(id: string): number {
    return this.#rows.findLastIndex((row) => row.id === id) + 1
  }

  #messageRows(state: TeamState, { messages, firstUnread, hasOlder }: Timeline, { width, height }: Size): Row[] {
    const roster = rosterOf(state)
    const actionOf = (member: string) => roster.find(({ name }) => name === member)?.action ?? ''
    const byId = new Map(
      [...Object.values(state.quoted).flatMap((one) => one ?? []), ...messages].map((message) => [message.id, message]),
    )
    const decided = new Map(state.threads.map((thread) => [thread.decision, thread]))
    const lastOwn = messages.findLast(({ authorId }) => authorId === state.me?.id)
    const rows = messages.flatMap((message, index) => {
      const { id, createdAt } = message
      const previous = messages[index - 1]
      const isNewDay = previous ? day(previous.createdAt) !== day(createdAt) : !hasOlder
      const hasByline = isNewDay || id === firstUnread || !continues(message, previous)
      // Once an older message has been dealt with, the answer below it says so.
      const receipts = receiptsOf(state, id).filter(
        ({ stage }) => message === lastOwn || id === this.chosen || (stage !== 'answered' && stage !== 'done'),
      )
      const margin = id === this.chosen ? CHOSEN : PLAIN
      const lines = [
        ...(hasByline && previous && height >= AIRY_ROWS ? [[]] : []),
        ...(isNewDay ? [rule(width, [dim(day(createdAt))])] : []),
        ...(id === firstUnread ? [restyled(rule(width, [span('new')]), { color: 'yellow' })] : []),
        ...(hasByline ? [[...byline(message, state.me?.id), ...inReply(message, previous, byId)]] : []),
        ...[
          ...this.#body(message, width - 2),
          ...decisionLines(decided.get(id)),
          ...receiptLines(receipts, width - 2, actionOf),
        ].map((line) => [margin, ...line]),
      ]
      return lines.map((line) => ({ id, line }))
    })
    return hasOlder ? [{ id: '', line: [dim('Loading earlier messages…')] }, ...rows] : rows
  }
}

function outboxRows({ outbox, connection }: TeamState, address: string, width: number): Row[] {
  const why = connection.state === 'live' ? 'sending' : 'not sent yet: waiting for the hub'
  return outbox
    .filter(({ to }) => to === address)
    .flatMap(({ text, isHeld }) => [
      ...item([PLAIN], [dim(text.slice(0, 400))], width),
      [PLAIN, dim(`◌ ${isHeld ? 'not sent: enter sends it, and alt+↑ edits it' : why}`)],
    ])
    .map((line) => ({ id: '', line }))
}
