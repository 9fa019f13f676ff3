import { once } from 'node:events'
import { connect, type Socket } from 'node:net'
import { onTestFinished } from 'vitest'
import { serveIrc } from '../../src/gateways/irc/index.ts'
import { type Line, parseLine } from '../../src/gateways/irc/line.ts'
import { quiet, startHub } from './hub.ts'

export const EVERY_CAPABILITY =
  'account-tag away-notify batch draft/chathistory draft/multiline echo-message labeled-response message-tags server-time'

/** A client that speaks raw lines, to see exactly what is on the wire. */
export function rawClient(socket: Socket) {
  const closed = once(socket, 'close').catch(() => {})
  const lines: (Line & { raw: string })[] = []
  let partial = ''
  let wake = () => {}
  let syncs = 0
  socket
    .setEncoding('utf8')
    .on('error', () => {})
    .on('close', () => wake())
  socket.on('data', (chunk) => {
    const parts = (partial + chunk).split('\r\n')
    partial = parts.pop()
    for (const raw of parts.filter(Boolean)) {
      const line = parseLine(raw)
      if (line.command === 'PING') socket.write(`PONG ${line.params[0]}\r\n`)
      else lines.push({ ...line, raw })
    }
    wake()
  })
  onTestFinished(() => void socket.destroy())
  const send = (...all: string[]) => socket.write(all.map((line) => `${line}\r\n`).join(''))

  /** Takes the lines up to the first that matches, or all of them if the server closes first. */
  async function until(matches: (line: Line) => boolean) {
    while (!lines.some(matches) && !socket.destroyed) {
      await new Promise<void>((resolve) => {
        wake = resolve
      })
    }
    return lines.splice(0, lines.findIndex(matches) + 1 || lines.length)
  }

  /** Sends lines, and gives all that arrives before the answer to a PING behind them. */
  async function say(...all: string[]) {
    const token = `sync${++syncs}`
    send(...all, `PING ${token}`)
    return (await until(({ params }) => params[1] === token)).filter(({ params }) => params[1] !== token)
  }
  return { socket, closed, send, until, say }
}

export async function connectIrc(port: number, nick: string, { pass = '', caps = '', join = '' } = {}) {
  const client = rawClient(connect(port, '127.0.0.1'))
  const welcome = await client.say(
    ...(caps ? [`CAP REQ :${caps}`, 'CAP END'] : []),
    ...(pass ? [`PASS :${pass}`] : []),
    `NICK ${nick}`,
    `USER ${nick} 0 * :Real Name`,
    ...(join ? [`JOIN ${join}`] : []),
  )
  return { ...client, welcome }
}

/** A hub in this process with its IRC gateway. Guests are admitted unless the settings say otherwise. */
export async function startIrc(given = {}) {
  const team = await startHub({ ircPort: 0, ircGuests: true, ircName: 'irc.test', ...given })
  const gateway = await serveIrc(team.hub, team.settings, quiet)
  onTestFinished(gateway.close)
  const port = gateway.addresses.ircPort
  return {
    ...team,
    port,
    raw: () => rawClient(connect(port, '127.0.0.1')),
    guest: (nick: string, options = {}) => connectIrc(port, nick, options),
    signIn: ({ token }, options = {}) => connectIrc(port, 'anyone', { pass: token, ...options }),
  }
}

export const commands = (lines: Line[]) => lines.map(({ command }) => command)
export const said = (lines: Line[]) =>
  lines.filter(({ command }) => command === 'PRIVMSG').map(({ params }) => params[1])
export const wire = (lines: { raw: string }[]) => lines.map(({ raw }) => raw)
