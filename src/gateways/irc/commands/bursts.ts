import { hasCode } from '../../../protocol/core/errors.ts'
import type { Connection } from '../connection.ts'
import type { Line } from '../line.ts'
import type { Incoming } from '../link.ts'
import { reporting } from './command.ts'
import { CTCP, draftOf, sendTo, showOutcome } from './messages.ts'

// Lines that arrive together, as a paste does, are committed together if none of them needs a check of its own.

const MESSAGES_PER_BURST = 200
/** It starts with no `[prefix]`, CTCP or blank. */
const PLAIN_START = new RegExp(`^[^[\\s${CTCP}]`)

function isPlain(connection: Connection, line: Incoming | undefined): line is Line {
  if (!line || 'fault' in line || line.command !== 'PRIVMSG' || line.tags) return false
  return PLAIN_START.test(line.params[1] ?? '') && connection.server.roster.in(line.params[0] ?? '').has(connection)
}

/** Takes the plain messages at the front of the client's input, if there are several. */
export function takeBurst(connection: Connection): Line[] | undefined {
  const lines: Line[] = []
  for (const line of connection.input) {
    if (lines.length === MESSAGES_PER_BURST || !isPlain(connection, line)) break
    lines.push(line)
  }
  if (lines.length < 2) return undefined
  connection.input.splice(0, lines.length)
  return lines
}

/** If the hub refuses them, each is tried alone, so that only the faulty one fails. */
export async function sendBurst(connection: Connection, lines: Line[]): Promise<void> {
  const results = await connection
    .call('messages.sendMany', { messages: lines.map((line) => draftOf(line)) })
    .catch((error: unknown) => sendEach(connection, lines, error))
  await connection.showOwnDoings(new Set(results.map(({ id }) => id)))
  for (const sent of results) showOutcome(connection, sent)
}

async function sendEach(connection: Connection, lines: Line[], refusal: unknown): Promise<[]> {
  // A database that went away during the commit may have kept them, and a second try would post them twice.
  const mayBeStored = hasCode(refusal, 'unavailable')
  for (const line of lines)
    await reporting(connection, line.command, () => (mayBeStored ? Promise.reject(refusal) : sendTo(connection, line)))
  return []
}
