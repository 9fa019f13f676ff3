import { BullpenError, type ErrorCode, explain, hasCode } from '../../../protocol/core/errors.ts'
import type { Connection } from '../connection.ts'
import { LINE_BYTES, type Line, withinBytes } from '../line.ts'
import { Failure, type Numeric, Refusal } from '../numerics.ts'

/** For a topic, a reason or an away text. */
export const REMARK_BYTES = 390

export interface Command {
  /** The fewest parameters that it can do anything with. */
  needs?: number
  /** Whether a client may send it before it has registered. */
  early?: boolean
  run(connection: Connection, line: Line): Promise<void> | void
}

export type Commands = Record<string, Command>

/** Gives a call's result, with some of the hub's errors put into IRC's words. */
export async function inIrcWords<T>(
  call: Promise<T>,
  words: Partial<Record<ErrorCode, (error: BullpenError) => Error>>,
): Promise<T> {
  try {
    return await call
  } catch (error) {
    throw (error instanceof BullpenError && words[error.code]?.(error)) || error
  }
}

/** The hub's address for an IRC target. */
export function addressOfTarget(target: string): string {
  return target.startsWith('#') ? target : `@${target}`
}

/** Runs a command or one part of it, and tells the client if it is refused. */
export async function reporting(connection: Connection, name: string, run: () => Promise<void> | void): Promise<void> {
  try {
    await run()
  } catch (error) {
    if (error instanceof Refusal) return connection.numeric(error.numeric, ...error.params)
    if (error instanceof Failure) return connection.say('FAIL', ...error.params)
    connection.numeric('UNKNOWNERROR', name, explain(error))
    connection.gateway.report(error)
    if (hasCode(error, 'unauthorized') || connection.receipts.replaying) connection.link.close(explain(error))
  }
}

export function fitted(text: string | undefined): string | undefined {
  return text ? withinBytes(text, REMARK_BYTES) : undefined
}

/** Sends words in as few lines as will hold them, cutting none. */
export function showList(connection: Connection, numeric: Numeric, params: string[], words: string[]): void {
  const { gateway, nick } = connection
  const room = LINE_BYTES - Buffer.byteLength(`:${gateway.name} 000 ${nick} ${params.join(' ')} :\r\n`)
  let line = ''
  for (const word of words) {
    if (line && Buffer.byteLength(`${line} ${word}`) > room) {
      connection.numeric(numeric, ...params, line)
      line = ''
    }
    line = line ? `${line} ${word}` : word
  }
  if (line) connection.numeric(numeric, ...params, line)
}
