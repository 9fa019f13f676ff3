import { LIMITS } from '../../../protocol/core/limits.ts'
import type { Input } from '../../../protocol/operations.ts'
import type { Connection } from '../connection.ts'
import { Failure } from '../numerics.ts'
import { historyLines } from '../replay.ts'
import { inBatch } from '../response.ts'
import { addressOfTarget, type Commands } from './command.ts'

type Window = Pick<Input<'conversations.history'>, 'after' | 'before' | 'around' | 'newest'>

const LINES_PER_WRITE = 500

const WINDOWS: Record<string, (first: string, second: string) => Window> = {
  LATEST: (since) => ({ after: since === '*' ? undefined : since, newest: true }),
  BEFORE: (before) => ({ before, newest: true }),
  AFTER: (after) => ({ after }),
  AROUND: (around) => ({ around }),
  BETWEEN: (after, before) => ({ after, before }),
}

export const historyCommands: Commands = {
  CHATHISTORY: {
    async run(connection, { params: [given = '*', ...params] }) {
      const subcommand = given.toUpperCase()
      const window = Object.hasOwn(WINDOWS, subcommand) ? WINDOWS[subcommand] : undefined
      if (!window && subcommand !== 'TARGETS') throw faulty(given, 'Unknown subcommand')
      const needed = subcommand === 'BETWEEN' ? 4 : 3
      if (params.length !== needed) throw faulty(subcommand, `It takes ${needed} parameters`)
      const limit = limitOf(subcommand, params.at(-1) ?? '')
      if (!window) {
        const [from = '', to = ''] = params.slice(0, -1).map((selector) => timestamp(subcommand, selector))
        return showTargets(connection, from, to, limit)
      }

      const [target = '', ...selectors] = params.slice(0, -1)
      const [first = '', second = ''] = selectors.map((selector) => point(subcommand, selector))
      const invalid = () =>
        new Failure('CHATHISTORY', 'INVALID_TARGET', subcommand, target, 'Messages could not be retrieved')
      const input = { in: addressOfTarget(target), ...window(first, second), limit }
      if (target.includes(',')) throw invalid()
      const words = { not_found: invalid, forbidden: invalid, invalid_input: invalid }
      const messages = await connection.call('conversations.history', input, words)
      await connection.sendPaced(historyLines(connection, target, messages), LINES_PER_WRITE, (lines) => lines)
    },
  },
}

function faulty(subcommand: string, ...rest: string[]): Failure {
  return new Failure('CHATHISTORY', 'INVALID_PARAMS', subcommand, ...rest)
}

function limitOf(subcommand: string, text: string): number {
  if (!/^\d+$/.test(text)) throw faulty(subcommand, text, 'The limit must be a number')
  return Math.min(Number(text) || LIMITS.listItems, LIMITS.listItems)
}

/** The time in `timestamp=…`, in the form that the hub uses. */
export function timeIn(selector: string): string | undefined {
  const time = Date.parse(/^timestamp=(\d{4}-\d\d-\d\dT[\d:.]+Z)$/.exec(selector)?.[1] ?? '')
  return Number.isNaN(time) ? undefined : new Date(time).toISOString()
}

function timestamp(subcommand: string, selector: string): string {
  const time = timeIn(selector)
  if (!time) throw faulty(subcommand, selector, 'That is no valid timestamp or msgid')
  return time
}

/** A TAGMSG's id is a place in the log too, and a client may ask from the last id that it saw. */
function point(subcommand: string, selector: string): string {
  if (selector === '*' && subcommand === 'LATEST') return selector
  const seq = /^msgid=[ms](\d{1,15})$/.exec(selector)?.[1]
  return seq ? `m${seq}` : timestamp(subcommand, selector)
}

/** The conversations whose last message lies between two times, counted from the first of them. */
async function showTargets(connection: Connection, from: string, to: string, limit: number): Promise<void> {
  const [earliest = from, latest = to] = [from, to].sort()
  const active = (await connection.call('conversations.list', {}))
    .flatMap(({ in: address, last }) =>
      last && last.at > earliest && last.at < latest ? { address, at: last.at } : [],
    )
    .sort((a, b) => a.at.localeCompare(b.at))
  const { name: source } = connection.server
  const lines = (from <= to ? active.slice(0, limit) : active.slice(-limit)).map(({ address, at }) => {
    return { source, command: 'CHATHISTORY', params: ['TARGETS', address.replace(/^@/, ''), at] }
  })
  connection.send(connection.capabilities.has('batch') ? inBatch(source, ['draft/chathistory-targets'], lines) : lines)
}
