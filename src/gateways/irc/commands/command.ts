import { explain, hasCode } from '../../../protocol/core/errors.ts'
import type { Connection } from '../connection.ts'
import { type Line, withinBytes } from '../line.ts'
import { Failure, Refusal } from '../numerics.ts'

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
    connection.server.report(error)
    if (hasCode(error, 'unauthorized') || connection.receipts.replaying) connection.link.close(explain(error))
  }
}

export function fitted(text: string | undefined): string | undefined {
  return text ? withinBytes(text, REMARK_BYTES) : undefined
}
