import { hasCode } from '../../../protocol/core/errors.ts'
import type { Connection } from '../connection.ts'
import type { Line } from '../line.ts'
import type { Incoming } from '../link.ts'
import { reporting } from './command.ts'
import { CTCP, sendTo, showOutcome } from './messages.ts'

// Most traffic is untagged text to a channel that the sender is in. It has no markup to read and no target to check.

const MESSAGES_PER_RUN = 200
/** It starts with no `[prefix]`, CTCP or blank. */
const PLAIN_START = new RegExp(`^[^[\\s${CTCP}]`)

function isPlain(connection: Connection, line: Incoming | undefined): line is Line {
  if (!line || 'fault' in line || line.command !== 'PRIVMSG' || line.tags) return false
  return PLAIN_START.test(line.params[1] ?? '') && connection.gateway.room.in(line.params[0] ?? '').has(connection)
}

/** Takes the plain messages at the front of the client's input. */
export function takePlain(connection: Connection): Line[] {
  const lines: Line[] = []
  for (const line of connection.input) {
    if (lines.length === MESSAGES_PER_RUN || !isPlain(connection, line)) break
    lines.push(line)
  }
  connection.input.splice(0, lines.length)
  return lines
}

/** Commits them together. If the hub refuses them, each is tried alone, so that only the faulty one fails. */
export async function sendPlain(connection: Connection, lines: Line[]): Promise<void> {
  // A line is short, well-formed text with no NUL, which is all that the schema asks.
  const messages = lines.map(({ params }) => ({ to: params[0], text: params[1] ?? '', pasted: true }))
  const results = await connection.gateway.hub
    .callParsed(connection.me, 'messages.sendMany', { messages })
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
