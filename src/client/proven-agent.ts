import type { Agent } from 'node:http'
import type { Socket } from 'node:net'
import { CHALLENGE_HEADER, PROOF_HEADER, PROOF_PATH } from '../protocol/core/hub-proof.ts'

/** Where a hub listens now, and the key that it proves itself with. */
export interface KnownHub {
  url: string
  publicKey: string
}

/** An agent sees neither a request's `timeout` nor its `signal`, so the request repeats them under this name. */
export interface Proving {
  proving: { limitMs: number; signal: AbortSignal | undefined }
}

const IDLE_MS = 5000
const LONGEST_REPLY = 4096
const PROOF = new RegExp(`^${PROOF_HEADER}: ([\\w-]+)\r$`, 'im')

/**
 * Gives requests only connections on which the hub has proved itself. `find` is asked for each new connection, since a
 * hub that has restarted has another key, and maybe another port. It throws if there is no hub.
 */
export function provenAgent(find: () => KnownHub): Agent {
  const agent = new (process.getBuiltinModule('node:http').Agent)({ keepAlive: true, timeout: IDLE_MS })
  return Object.assign(agent, {
    createConnection(options: Proving, done: (error: unknown, socket?: Socket) => void): void {
      connectProven(find, options).then((socket) => done(null, socket), done)
    },
  })
}

async function connectProven(find: () => KnownHub, { proving }: Proving): Promise<Socket> {
  proving.signal?.throwIfAborted()
  const { url, publicKey } = find()
  const { host, hostname, port } = new URL(url)
  const { randomBytes, verify } = process.getBuiltinModule('node:crypto')
  const key = { key: { kty: 'OKP', crv: 'Ed25519', x: publicKey }, format: 'jwk' } as const
  const challenge = randomBytes(32).toString('base64url')
  const place = { host: hostname.replace(/[[\]]/g, ''), port: Number(port || 80), noDelay: true }
  const socket = process.getBuiltinModule('node:net').connect(place)
  const giveUp = () => socket.destroy(new Error('it stopped answering'))
  const timer = setTimeout(giveUp, proving.limitMs)
  proving.signal?.addEventListener('abort', giveUp)
  try {
    socket.write(`HEAD ${PROOF_PATH} HTTP/1.1\r\nhost: ${host}\r\n${CHALLENGE_HEADER}: ${challenge}\r\n\r\n`)
    const proof = PROOF.exec(await replyOn(socket))?.[1] ?? ''
    if (verify(null, Buffer.from(challenge), key, Buffer.from(proof, 'base64url'))) return socket
    throw new Error("what answers there is not this home's hub")
  } catch (error) {
    socket.destroy()
    throw error
  } finally {
    clearTimeout(timer)
    proving.signal?.removeEventListener('abort', giveUp)
  }
}

/** The head of one reply. The socket is left for `node:http` to take over. */
function replyOn(socket: Socket): Promise<string> {
  return new Promise((resolve, reject) => {
    let reply = ''
    const onClose = () => reject(new Error('it closed the connection'))
    const onData = (chunk: Buffer) => {
      reply += chunk.toString('latin1')
      if (!reply.includes('\r\n\r\n') && reply.length < LONGEST_REPLY) return
      socket.off('data', onData).off('close', onClose)
      resolve(reply)
    }
    socket.on('data', onData).on('close', onClose).on('error', reject)
  })
}
