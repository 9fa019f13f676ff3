import { nameKey } from '../../../protocol/core/names.ts'
import { MULTILINE } from '../capabilities.ts'
import type { Connection, OpenBatch } from '../connection.ts'
import type { Line } from '../line.ts'
import { Failure } from '../numerics.ts'
import { CONCAT } from '../render.ts'
import type { Commands } from './command.ts'
import { sendTo } from './messages.ts'

export const multilineCommands: Commands = {
  BATCH: {
    needs: 1,
    async run(connection, line) {
      const [reference = '', type, target] = line.params
      const open = connection.batch
      connection.batch = undefined
      if (open && reference === `-${referenceOf(open)}`) {
        if (open.failure) throw open.failure
        return open.refused ? undefined : send(connection, open)
      }
      if (open) throw invalid('Another batch was still open, and has been dropped')
      if (!reference.startsWith('+')) throw invalid('No such batch is open')
      if (type !== 'draft/multiline' || !target)
        throw invalid('Only draft/multiline batches with a target are accepted')
      if (!connection.capabilities.has('draft/multiline')) throw invalid('Request the draft/multiline capability first')
      connection.batch = { opening: line, lines: [], bytes: 0, refused: false }
    },
  },
}

/** Whether this line begins a batch that will be accepted, and so has no response yet. */
export function opensBatch(
  { batch, capabilities }: Connection,
  { command, params: [reference, type, target] }: Line,
): boolean {
  const isOpening = command === 'BATCH' && reference?.startsWith('+') === true && type === 'draft/multiline'
  return isOpening && Boolean(target) && !batch && capabilities.has('draft/multiline')
}

function invalid(why: string): Failure {
  return new Failure('BATCH', 'MULTILINE_INVALID', why)
}

function referenceOf({ opening }: OpenBatch): string | undefined {
  return opening.params[0]?.slice(1)
}

export function addToBatch(connection: Connection, line: Line): void {
  const { batch } = connection
  if (!batch) throw invalid('No such batch is open')
  if (batch.refused) return
  const failure = faultOf(batch, line)
  batch.refused = failure !== undefined
  if (!failure) batch.lines.push(line)
  else if (batch.opening.tags?.label) batch.failure = failure
  else throw failure
}

function faultOf(batch: OpenBatch, { command, tags, params: [target = '', text = ''] }: Line): Failure | undefined {
  const [, , wanted = ''] = batch.opening.params
  const continues = tags?.[CONCAT] !== undefined
  batch.bytes += Buffer.byteLength(text) + (continues || batch.lines.length === 0 ? 0 : 1)
  if (tags?.batch !== referenceOf(batch)) return invalid('That line belongs to no open batch')
  if (!/^(PRIVMSG|NOTICE)$/.test(command) || command !== (batch.lines[0]?.command ?? command))
    return invalid('A batch holds only PRIVMSG, or only NOTICE')
  if (continues && text === '') return invalid('A blank line cannot continue another')
  if (nameKey(target) !== nameKey(wanted))
    return new Failure('BATCH', 'MULTILINE_INVALID_TARGET', wanted, target, 'Wrong target for this batch')
  if (batch.bytes > MULTILINE.maxBytes)
    return new Failure('BATCH', 'MULTILINE_MAX_BYTES', `${MULTILINE.maxBytes}`, 'The batch is too long')
  if (batch.lines.length >= MULTILINE.maxLines)
    return new Failure('BATCH', 'MULTILINE_MAX_LINES', `${MULTILINE.maxLines}`, 'The batch has too many lines')
  return undefined
}

async function send(connection: Connection, { opening, lines }: OpenBatch): Promise<void> {
  const breaks: number[] = []
  let text = ''
  for (const [index, { tags, params }] of lines.entries()) {
    if (tags?.[CONCAT] !== undefined) breaks.push(text.length)
    else if (index > 0) text += '\n'
    text += params[1] ?? ''
  }
  if (text.trim() === '') throw invalid('The batch holds no text')
  const whole = { tags: opening.tags, command: lines[0]?.command ?? 'PRIVMSG', params: [opening.params[2] ?? '', text] }
  await sendTo(connection, whole, breaks)
}
