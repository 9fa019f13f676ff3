// The inner end of inbound.ts: `relay.js COMMAND` runs the command, and passes on its output and connections to $PORT.
import { once } from 'node:events'
import { createServer, type ServerHttp2Stream } from 'node:http2'
import { connect, type Socket } from 'node:net'
import { Duplex, pipeline } from 'node:stream'
import { setTimeout as sleep } from 'node:timers/promises'
import { exitCodeOf, startPiped } from '../exec/exec.ts'

const POLL_MS = 100
const ignore = () => undefined

/** A server that was told "localhost" may have taken either address. */
async function reach(): Promise<Socket | undefined> {
  for (const host of ['127.0.0.1', '::1']) {
    const socket = connect({ host, port: Number(process.env.PORT), allowHalfOpen: true })
    if (await once(socket, 'connect').catch(ignore)) return socket
  }
  return undefined
}

async function answer(stream: ServerHttp2Stream, path: string | undefined): Promise<void> {
  if (path === '/log') {
    stream.respond()
    const child = startPiped('/bin/sh', ['-c', 'exec /bin/sh -c "$0" 2>&1', process.argv[2] ?? ''], {
      env: process.env,
    })
    child.stdout.pipe(stream)
    const code = await exitCodeOf(child)
    // Its last words are still on their way.
    await sleep(POLL_MS * 2)
    process.exit(code)
  }
  let socket = await reach()
  while (!socket && path === '/ready') socket = await sleep(POLL_MS).then(reach)
  if (!socket) return stream.close()
  stream.respond()
  if (path === '/ready') socket.destroy()
  else pipeline(stream, socket, stream, ignore)
}

createServer()
  .on('stream', (stream, headers) => answer(stream.on('error', ignore), headers[':path']).catch(ignore))
  .emit('connection', Duplex.from({ readable: process.stdin, writable: process.stdout }))
