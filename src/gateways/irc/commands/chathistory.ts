import { LIMITS } from '../../../protocol/limits.ts'
import type { Input } from '../../../protocol/operations/index.ts'
import type { Connection } from '../connection.ts'
import { Failure } from '../numerics.ts'
import { historyLines } from '../replay.ts'
import { inBatch } from '../response.ts'
import { addressOfTarget, type Commands, inIrcWords } from './command.ts'

type Window = Pick<Input<'conversations.history'>, 'after' | 'before' | 'around' | 'newest'>

/** A long reply goes no faster than the client reads. */
const LINES_PER_WRITE = 500

const WINDOWS: Record<string, (first: string, second: string) => Window> = {
  LATEST: (since) => ({ after: since === '*' ? undefined : point(since), newest: true }),
  BEFORE: (before) => ({ before: point(before), newest: true }),
  AFTER: (after) => ({ after: point(after) }),
  AROUND: (around) => ({ around: point(around) }),
  BETWEEN: (after, before) => ({ after: point(after), before: point(before) }),
}

export const historyCommands: Commands = {
  CHATHISTORY: {
    async run(connection, { params: [given = '*', ...params] }) {
      const subcommand = given.toUpperCase()
      const window = Object.hasOwn(WINDOWS, subcommand) ? WINDOWS[subcommand] : undefined
      if (!window && subcommand !== 'TARGETS')
        throw new Failure('CHATHISTORY', 'INVALID_PARAMS', given, 'Unknown subcommand')
      const needed = subcommand === 'BETWEEN' ? 4 : 3
      if (params.length < needed)
        throw new Failure('CHATHISTORY', 'NEED_MORE_PARAMS', subcommand, 'Not enough parameters')
      const [target = '', first = '', second = ''] = params
      const limit = limitOf(params[needed - 1] ?? '')
      if (!window) return showTargets(connection, timestamp(target), timestamp(first), limit)

      const invalid = () =>
        new Failure('CHATHISTORY', 'INVALID_TARGET', subcommand, target, 'Messages could not be retrieved')
      const input = { in: addressOfTarget(target), ...window(first, second), limit }
      if (target.includes(',')) throw invalid()
      const messages = await inIrcWords(connection.call('conversations.history', input), {
        not_found: invalid,
        forbidden: invalid,
      })
      const lines = historyLines(connection, target, messages)
      for (let from = 0; from < lines.length && !connection.link.closed; from += LINES_PER_WRITE) {
        connection.sendAll(lines.slice(from, from + LINES_PER_WRITE))
        await connection.link.drained()
      }
    },
  },
}

function limitOf(text: string): number {
  if (!/^\d+$/.test(text)) throw new Failure('CHATHISTORY', 'INVALID_PARAMS', text, 'The limit must be a number')
  return Math.min(Number(text) || LIMITS.listItems, LIMITS.listItems)
}

/** The time in `timestamp=…`, in the form that the hub uses. */
export function timeIn(selector: string): string | undefined {
  const time = Date.parse(/^timestamp=(\d{4}-\d\d-\d\dT[\d:.]+Z)$/.exec(selector)?.[1] ?? '')
  return Number.isNaN(time) ? undefined : new Date(time).toISOString()
}

function timestamp(selector: string): string {
  const time = timeIn(selector)
  if (!time) throw new Failure('CHATHISTORY', 'INVALID_PARAMS', selector, 'That is no valid timestamp or msgid')
  return time
}

function point(selector: string): string {
  return /^msgid=(m\d{1,15})$/.exec(selector)?.[1] ?? timestamp(selector)
}

/** The conversations whose last message lies between two times, counted from the first of them. */
async function showTargets(connection: Connection, from: string, to: string, limit: number): Promise<void> {
  const [earliest = from, latest = to] = [from, to].sort()
  const active = (await connection.call('conversations.list', {}))
    .flatMap(({ in: address, last }) =>
      last && last.at > earliest && last.at < latest ? { address, at: last.at } : [],
    )
    .sort((a, b) => a.at.localeCompare(b.at))
  const { name: source } = connection.gateway
  const lines = (from <= to ? active.slice(0, limit) : active.slice(-limit)).map(({ address, at }) => {
    return { source, command: 'CHATHISTORY', params: ['TARGETS', address.replace(/^@/, ''), at] }
  })
  connection.sendAll(
    connection.capabilities.has('batch') ? inBatch(source, ['draft/chathistory-targets'], lines) : lines,
  )
}
