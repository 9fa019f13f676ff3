import { basename } from 'node:path'
import type * as Acp from '@agentclientprotocol/sdk'
import { BullpenError } from '../../protocol/core/errors.ts'
import type { Launch } from '../harness.ts'
import { JsonLines } from '../json-lines.ts'
import type { Preset } from './preset.ts'

const AUTH_REQUIRED = -32000

export interface Listener {
  onUpdate(notification: Acp.SessionNotification): void
  onPermission(request: Acp.RequestPermissionRequest, withdrawn: AbortSignal): Promise<Acp.RequestPermissionResponse>
}

/** An ACP agent's process, and the SDK's connection to it. */
export class Connection {
  readonly title: string
  readonly lines: JsonLines
  readonly preset: Preset | undefined
  readonly agent: Acp.ClientContext
  /** Until there is one, updates are dropped: loading a session replays its whole history. */
  listener: Listener | undefined
  readonly #closed: AbortSignal

  static async start(launch: Launch & { args: string[] }, preset: Preset | undefined): Promise<Connection> {
    const title = preset?.title ?? `The ACP agent ${basename(launch.program)}`
    const sdk = await import('@agentclientprotocol/sdk')
    return new Connection(sdk, title, await JsonLines.start(title, launch.processes, launch), preset)
  }

  private constructor(sdk: typeof Acp, title: string, lines: JsonLines, preset: Preset | undefined) {
    this.title = title
    this.lines = lines
    this.preset = preset
    const connection = sdk
      .client({ name: 'bullpen' })
      .onNotification('session/update', ({ params }) => this.listener?.onUpdate(params))
      .onRequest('session/request_permission', ({ params, signal }) => {
        return this.listener?.onPermission(params, signal) ?? { outcome: { outcome: 'cancelled' } }
      })
      .connect(streamOf(lines))
    this.agent = connection.agent
    this.#closed = connection.signal
    void lines.ended.then(() => connection.close())
  }

  /** The answer to a request that takes no model call. */
  promptly<T>(request: Promise<T>): Promise<T> {
    return this.lines.inTime(this.eventually(request))
  }

  /** The answer to a request, or an error that says what to do. */
  async eventually<T>(request: Promise<T>): Promise<T> {
    try {
      return await request
    } catch (cause) {
      if (this.#closed.aborted) {
        await this.lines.child.end()
        throw new BullpenError('harness_unavailable', await this.lines.ended)
      }
      const { code, message, data } = cause as Acp.RequestError
      const details = typeof data === 'object' && data && 'details' in data ? `: ${data.details}` : ''
      const said = `${message}${details}`
      const signIn = this.preset?.signIn ?? 'Sign in with its own command first.'
      const hint = code === AUTH_REQUIRED || code === 401 ? signIn : this.preset?.hintFor?.(said)
      throw new BullpenError('harness_unavailable', `${this.title}: ${said.replace(/\.?$/, '.')}`, hint, { cause })
    }
  }
}

/** The SDK's own framing answers a banner on stdout with an error, and writes stray JSON to our stderr. */
function streamOf(lines: JsonLines): Acp.Stream {
  let isOpen = true
  return {
    writable: new WritableStream({ write: (message) => lines.write(message) }),
    readable: new ReadableStream({
      start: (controller) =>
        lines.listen((message) => {
          const isRpc = typeof message === 'object' && message !== null && 'jsonrpc' in message
          if (isOpen && isRpc) controller.enqueue(message as Acp.AnyMessage)
        }),
      cancel() {
        isOpen = false
      },
    }),
  }
}
