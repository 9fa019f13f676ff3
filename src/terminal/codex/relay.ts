import { once } from 'node:events'
import { createServer } from 'node:http'
import pLimit from 'p-limit'
import { WebSocketServer } from 'ws'
import { tryJson } from '../../lib/json.ts'
import { explain } from '../../protocol/core/errors.ts'
import { dial } from './socket.ts'

/** A JSON-RPC message, with all that it holds. */
export interface Message {
  id?: string | number
  method?: string
  params?: Record<string, unknown>
  result?: unknown
}

/** Stands between a Codex terminal and its app server. */
export interface Filter {
  /** Gives what the server is to get instead. If it throws, the terminal's request fails with that reason. */
  toServer(message: Message): Promise<Message>
  /** False keeps the message from the terminal. `answer` then writes to the server in its place. */
  toTerminal?(message: Message, answer: (reply: Message) => void): boolean
}

const INTERNAL_ERROR = -32603

/**
 * Listens at `path` for the terminal, and passes its messages to the server. A terminal that is started with `--remote`
 * names only an old sandbox mode, which makes the server drop every permission profile. Gives the way to close it.
 */
export async function serveRelay(path: string, serverPath: string, filter: Filter): Promise<() => void> {
  const server = createServer()
  const sockets = new WebSocketServer({ server, maxPayload: 0 })
  sockets.on('connection', (near) => {
    const far = dial(serverPath)
    const inOrder = pLimit(1)
    const toServer = (message: Message) => far.send(JSON.stringify(message), () => undefined)
    const toTerminal = (text: string) => near.send(text, () => undefined)
    // A failure is followed by the close.
    near.on('error', () => undefined).on('close', () => void inOrder(() => far.terminate()))
    far.on('error', () => undefined).on('close', () => near.terminate())
    void inOrder(() => once(far, 'open').catch(() => undefined))

    near.on('message', (data) => {
      const message = messageIn(String(data))
      const refuse = (error: unknown) =>
        toTerminal(JSON.stringify({ id: message.id, error: { code: INTERNAL_ERROR, message: explain(error) } }))
      void inOrder(() => filter.toServer(message).then(toServer, refuse))
    })
    far.on('message', (data) => {
      const text = String(data)
      if (filter.toTerminal?.(messageIn(text), toServer) ?? true) toTerminal(text)
    })
  })
  await once(server.listen(path), 'listening')
  return () => {
    server.close()
    for (const socket of sockets.clients) socket.terminate()
  }
}

/** Whether this request opens a thread that may run commands. The side call that titles a conversation has no shell. */
export function opensThread({ method = '', params }: Message): boolean {
  return /^thread\/(start|resume|fork)$/.test(method) && Object(params?.config)['features.shell_tool'] !== false
}

function messageIn(text: string): Message {
  return Object(tryJson(text))
}
