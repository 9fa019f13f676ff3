import type { z } from 'zod'
import { VERSION } from '../../protocol/core/version.ts'
import type { Launch } from '../harness.ts'
import { JsonLines } from '../json-lines.ts'
import { Envelope, Notification } from './wire.ts'

export const TITLE = 'Codex'

export const HELLO = {
  clientInfo: { name: 'bullpen', title: 'Bullpen', version: VERSION },
  capabilities: { experimentalApi: true },
}

export type RequestId = string | number

export interface Listener {
  onNotification(notification: Notification): void
  onRequest(id: RequestId, method: string, params: unknown): void
}

/** A `codex app-server` process: JSON-RPC on stdio, without the `jsonrpc` field. */
export class AppServer {
  readonly lines: JsonLines
  #listener: Listener | undefined
  /** What a resumed thread has used so far is told at once, maybe before anyone listens. */
  readonly #unheard: Notification[] = []

  /** Runs `use` on a new server, and ends the server if that fails. */
  static async with<T>(launch: Launch, use: (server: AppServer) => Promise<T>): Promise<T> {
    const args = ['app-server', ...(launch.args ?? [])]
    const server = new AppServer(await JsonLines.start(TITLE, launch.processes, { ...launch, args }))
    try {
      await server.send('initialize', HELLO)
      server.lines.write({ method: 'initialized' })
      return await use(server)
    } catch (error) {
      await server.lines.child.end()
      throw error
    }
  }

  private constructor(lines: JsonLines) {
    this.lines = lines
    lines.listen((message) => this.#route(message))
  }

  listen(listener: Listener): void {
    this.#listener = listener
    for (const notification of this.#unheard.splice(0)) listener.onNotification(notification)
  }

  send(method: string, params: object | undefined): Promise<unknown> {
    return this.lines.request((id) => ({ id, method, params }))
  }

  async ask<S extends z.ZodType>(method: string, params: object, result: S): Promise<z.output<S>> {
    return result.parse(await this.send(method, params))
  }

  #route(message: unknown): void {
    const { id, method, params, result, error } = Envelope.safeParse(message).data ?? {}
    if (method === undefined) {
      this.lines.settle(String(id), { result, error: error && `${TITLE} refused: ${error.message}` })
    } else if (id !== undefined) {
      this.#listener?.onRequest(id, method, params)
    } else {
      const notification = Notification.safeParse(message).data
      if (!notification) return
      if (this.#listener) this.#listener.onNotification(notification)
      else this.#unheard.push(notification)
    }
  }
}
