import { once } from 'node:events'
import { connect } from 'node:net'
import WebSocket from 'ws'
import type { z } from 'zod'
import { HELLO } from '../../harnesses/codex/app-server.ts'
import { Envelope } from '../../harnesses/codex/wire.ts'
import { tryJson } from '../../lib/json.ts'
import { BullpenError } from '../../protocol/core/errors.ts'

const REQUEST_TIMEOUT_MS = 20_000

export interface Incoming {
  /** Present on a request, which wants an answer. */
  id: string | number | undefined
  method: string
  params: unknown
}

export function dial(path: string): WebSocket {
  return new WebSocket('ws://localhost/', {
    createConnection: () => connect(path),
    perMessageDeflate: false,
    handshakeTimeout: REQUEST_TIMEOUT_MS,
    // A thread that is resumed comes in one message.
    maxPayload: 0,
  })
}

/** A connection to the app server that a Codex terminal also uses: JSON-RPC over a WebSocket on a Unix socket. */
export class CodexSocket {
  readonly closed: Promise<void>
  readonly #socket: WebSocket
  readonly #waiters = new Map<unknown, (reply: { result?: unknown; error?: string | undefined }) => void>()
  #lastId = 0

  static async open(path: string, onIncoming: (incoming: Incoming) => void): Promise<CodexSocket> {
    const webSocket = dial(path)
    const socket = new CodexSocket(webSocket, onIncoming)
    await once(webSocket, 'open')

    await socket.send('initialize', HELLO)
    socket.write({ method: 'initialized' })
    return socket
  }

  private constructor(socket: WebSocket, onIncoming: (incoming: Incoming) => void) {
    this.#socket = socket
    // A failure is followed by the close.
    socket.on('error', () => undefined)
    socket.on('message', (data) => {
      const { id, method, params, result, error } = Envelope.safeParse(tryJson(String(data))).data ?? {}
      if (method) onIncoming({ id, method, params })
      else this.#waiters.get(id)?.({ result, error: error?.message })
    })
    this.closed = new Promise((resolve) => socket.once('close', () => resolve()))
    void this.closed.then(() => {
      for (const waiter of this.#waiters.values()) waiter({ error: 'The connection closed.' })
    })
  }

  write(message: object): void {
    this.#socket.send(JSON.stringify(message), () => undefined)
  }

  send(method: string, params: object | undefined): Promise<unknown> {
    const id = `bullpen-${++this.#lastId}`
    return new Promise((resolve, reject) => {
      const timer = setTimeout(() => this.#waiters.get(id)?.({ error: 'No answer.' }), REQUEST_TIMEOUT_MS).unref()
      this.#waiters.set(id, ({ result, error }) => {
        clearTimeout(timer)
        this.#waiters.delete(id)
        if (error === undefined) resolve(result)
        else reject(new BullpenError('harness_unavailable', `Codex, at ${method}: ${error}`))
      })
      if (this.#socket.readyState === WebSocket.OPEN) this.write({ id, method, params })
      else this.#waiters.get(id)?.({ error: 'The connection closed.' })
    })
  }

  async ask<S extends z.ZodType>(method: string, params: object, result: S): Promise<z.output<S>> {
    return result.parse(await this.send(method, params))
  }

  close(): void {
    this.#socket.terminate()
  }
}
