// On Linux a sandbox has a network of its own, which nothing outside can reach. So a relay runs inside it, and each
// connection to our port becomes an HTTP/2 stream on that relay's standard input and output.

import { once } from 'node:events'
import { connect } from 'node:http2'
import { type AddressInfo, createServer } from 'node:net'
import { Duplex, pipeline } from 'node:stream'
import { fileURLToPath } from 'node:url'
import { aborted } from '../../lib/signals.ts'
import type { Running } from '../exec/commands.ts'

/** It is compiled even when we are not. */
const RELAY = fileURLToPath(new URL('../../../dist/workspace/sandbox/relay.js', import.meta.url))

export interface Inbound extends Pick<Running, 'processes' | 'env' | 'launcher'> {
  command: string
  cwd: string
  /** The port that the command is to listen on. */
  port: number
  signal: AbortSignal
  print(text: string): void
  /** The command answers, and this port of the machine's loopback leads to it. */
  onListening(port: number): void
}

/** Returns when the signal aborts, and throws if the command ends first. */
export async function serveThroughRelay(inbound: Inbound): Promise<void> {
  const { processes, launcher, command, cwd, port, signal } = inbound
  const [program = '', ...args] = [...(launcher ? [launcher] : []), process.execPath, RELAY, command]
  const child = await processes.start({ program, args, cwd, env: { ...inbound.env, PWD: cwd, PORT: `${port}` } })
  const ignore = () => undefined
  const createConnection = () => Duplex.from({ readable: child.stdout, writable: child.stdin })
  const relay = connect('http://relay', { createConnection }).on('error', ignore)
  const ask = (path: string) => relay.request({ ':method': 'POST', ':path': path }).on('error', ignore)
  const server = createServer({ allowHalfOpen: true }, (socket) => {
    if (relay.closed || relay.destroyed) socket.destroy()
    else pipeline(socket, ask('/connect'), socket, ignore)
  })
  try {
    await once(server.listen(0, '127.0.0.1'), 'listening')
    ask('/log').setEncoding('utf8').on('data', inbound.print)
    ask('/ready').on('response', () => inbound.onListening((server.address() as AddressInfo).port))
    const exit = await Promise.race([child.ended, aborted(signal)])
    if (exit) throw new Error(`It ended with ${exit.signal ?? `exit code ${exit.code}`}. ${exit.stderr}`.trim())
  } finally {
    server.close()
    relay.destroy()
    await child.end()
  }
}
