import { randomUUID } from 'node:crypto'
import type { Message } from '../../protocol/core/records.ts'
import { gatewayFieldsOf } from '../../protocol/gateway-fields.ts'
import type { Capabilities } from './capabilities.ts'
import { LINE_BYTES, type Line, splitText, type Tags } from './line.ts'
import { foreignTags, markupTags, writeMarkup } from './markup.ts'

export const CONCAT = 'draft/multiline-concat'

/** Who does something, and when. */
export interface Stamp {
  time: string
  /** Guests have none. */
  account?: string | undefined
}

export function stampTags({ time, account }: Stamp, capabilities: Capabilities): Tags {
  return {
    time: capabilities.has('server-time') ? time : undefined,
    account: capabilities.has('account-tag') ? account : undefined,
  }
}

export interface Envelope {
  source: string
  target: string
  /** Goes before the text, where source and target alone would mislead. */
  note?: string
  /** Where the web UI is, which shows a message's files. */
  pageUrl?: string | undefined
  asNotice?: boolean
  /** Whether the author, though a person, has set the bot mode. */
  asBot?: boolean
}

interface Piece {
  text: string
  /** Whether it goes on from the piece before, rather than starting a line. */
  continues: boolean
}

/** One message as protocol lines: a multiline batch for a client that takes them, else a line for each piece. */
export function renderMessage(message: Message, envelope: Envelope, capabilities: Capabilities): Line[] {
  const { source, target, note = '' } = envelope
  const irc = gatewayFieldsOf(message)?.irc
  const isNotice = envelope.asNotice || message.kind === 'notice' || irc?.style === 'notice'
  const isAction = irc?.style === 'action' && !isNotice
  const command = isNotice ? 'NOTICE' : 'PRIVMSG'
  const { everyLine, firstLine, body } = writeMarkup(message)
  const lead = note + everyLine
  const link = message.attachments.length > 0 && envelope.pageUrl ? ` ${envelope.pageUrl}/#/message/${message.id}` : ''
  const wrap = (text: string) => (isAction ? `\x01ACTION ${text}\x01` : text)
  const mark = message.editedAt && !message.deletedAt ? '(edited) ' : ''
  const pieces = cut(
    firstLine + mark,
    body + link,
    irc?.breaks,
    bytesLeftAfter(`:${source} ${command} ${target} :${wrap(lead)}`),
  )

  const account = message.authorKind === 'guest' ? undefined : message.author
  const stamp = stampTags({ time: message.createdAt, account }, capabilities)
  const bot = envelope.asBot || message.authorKind === 'agent' || message.authorKind === 'service' ? '' : undefined
  const whole = capabilities.has('message-tags') ? { msgid: message.id, ...stamp, bot, ...markupTags(message) } : stamp
  const line = (tags: Tags, text: string): Line => ({ tags, source, command, params: [target, wrap(text)] })

  if (pieces.length === 1 || isAction || !takesMultiline(capabilities)) {
    const shown = pieces.filter(({ text }) => text !== '')
    // Only the first line may bear the id, but the rest are from the same sender.
    const later = capabilities.has('message-tags') ? { ...stamp, bot, ...foreignTags(irc?.tags) } : stamp
    return shown.map(({ text }, index) => line(index === 0 ? whole : later, lead + text))
  }
  return multiline(message.id, line(whole, ''), pieces, lead)
}

/** A line that is no message of the hub's, with its text as it was typed. `breaks` are where that continued a line. */
export function renderTyped(line: Line, breaks: number[] | undefined, capabilities: Capabilities): Line[] {
  const { tags, source, command, params } = line
  const [target = '', typed = ''] = params
  const pieces = cut('', typed, breaks, bytesLeftAfter(`:${source} ${command} ${target} :`))
  if (pieces.length === 1) return [line]
  if (takesMultiline(capabilities)) return multiline(randomUUID(), line, pieces)
  const later = { ...tags, msgid: undefined }
  return pieces
    .filter(({ text }) => text !== '')
    .map(({ text }, index) => ({ ...line, tags: index === 0 ? tags : later, params: [target, text] }))
}

function takesMultiline(capabilities: Capabilities): boolean {
  return capabilities.has('draft/multiline') && capabilities.has('batch')
}

function bytesLeftAfter(start: string): number {
  return Math.max(LINE_BYTES - Buffer.byteLength(`${start}\r\n`), 16)
}

/** The batch that stands for a line whose text is these pieces. */
function multiline(batch: string, line: Line, pieces: Piece[], lead = ''): Line[] {
  const { tags, source, command, params } = line
  const [target = ''] = params
  return [
    { tags, source, command: 'BATCH', params: [`+${batch}`, 'draft/multiline', target] },
    ...pieces.map(({ text, continues }, index) => ({
      tags: { batch, [CONCAT]: continues ? '' : undefined },
      source,
      command,
      params: [target, index === 0 ? lead + text : text],
    })),
    { source, command: 'BATCH', params: [`-${batch}`] },
  ]
}

/** Cuts at line ends, where the sender did, and wherever else a line would not fit. */
function cut(prefix: string, body: string, breaks: number[] = [], bytes: number): Piece[] {
  const text = prefix + body
  if (breaks.length === 0 && !text.includes('\n') && Buffer.byteLength(text) <= bytes)
    return [{ text, continues: false }]
  const whole = (offset: number) => offset < body.length && body.slice(offset, offset + 2).isWellFormed()
  const offsets = [
    0,
    ...breaks.filter((offset, index) => whole(offset) && offset > Math.max(0, ...breaks.slice(0, index))),
  ]
  const pieces: Piece[] = []
  for (const [index, offset] of offsets.entries()) {
    const part = (index === 0 ? prefix : '') + body.slice(offset, offsets[index + 1])
    for (const [lineIndex, line] of part.split('\n').entries()) {
      for (const [pieceIndex, text] of splitText(line, bytes).entries()) {
        const continues = pieceIndex > 0 || (lineIndex === 0 && index > 0)
        if (text !== '' || !continues) pieces.push({ text, continues })
      }
    }
  }
  return pieces
}
