import { randomBytes } from 'node:crypto'
import { once } from 'node:events'
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http'
import { type AddressInfo, createServer as createListener, type Server } from 'node:net'
import { type Duplex, pipeline } from 'node:stream'
import { TLSSocket } from 'node:tls'
import { stripHopByHop } from '@anthropic-ai/sandbox-runtime/dist/sandbox/parent-proxy.js'
import { explain } from '../../protocol/core/errors.ts'
import type { Authority } from './authority.ts'
import type { Dialler } from './dialler.ts'
import {
  type Admission,
  admit,
  credentialFor,
  hostOf,
  isDownload,
  originToOpen,
  portOf,
  type Reach,
} from './network.ts'
import { PROXY_HOST } from './prelude.ts'

const OPENED = 'HTTP/1.1 200 Connection established\r\n\r\n'
const CHALLENGE = 'Basic realm="bullpen"'

/** The one way out of a sandbox. It knows its callers by a password, since any user of the machine can reach its port. */
export class SandboxProxy {
  /** As `user:password`, for sandboxed commands. */
  readonly login = `sandbox:${randomBytes(16).toString('hex')}`
  /** The same for the harness itself, whose own traffic is not ours to limit. */
  readonly harnessLogin = `harness:${randomBytes(16).toString('hex')}`
  port = 0
  readonly #reach: Reach
  readonly #dialler: Dialler
  readonly #signer: Authority
  readonly #http = createServer({ requestTimeout: 0 })
  readonly #listeners: Server[] = []
  readonly #sockets = new Set<Duplex>()
  /** Tunnels to registries, whose requests we read. */
  readonly #origins = new WeakMap<Duplex, string>()

  constructor(reach: Reach, dialler: Dialler, signer: Authority) {
    this.#reach = reach
    this.#dialler = dialler
    this.#signer = signer
    this.#http.on('request', (request, response) => {
      this.#forward(request, response).catch((error: unknown) => refuse(response, 502, explain(error)))
    })
    this.#http.on('connect', (request, socket, head) => {
      socket.unshift(head)
      this.#tunnel(request, socket).catch((error: unknown) => socket.end(refusal(502, explain(error))))
    })
  }

  /** Listens on a port of the loopback, and on a socket for sandboxes that have a loopback of their own. */
  async listen(path: string): Promise<void> {
    for (const place of [{ host: '127.0.0.1', port: 0 }, { path }]) {
      const listener = createListener({ allowHalfOpen: true, noDelay: true }, (socket) => this.#accept(socket))
      this.#listeners.push(listener)
      await once(listener.listen(place).unref(), 'listening')
      this.port ||= (listener.address() as AddressInfo).port
    }
  }

  close(): void {
    for (const listener of this.#listeners) listener.close()
    for (const socket of this.#sockets) socket.destroy()
    this.#dialler.close()
  }

  #accept(socket: Duplex): void {
    this.#sockets.add(socket)
    socket.on('error', () => socket.destroy()).on('close', () => this.#sockets.delete(socket))
    this.#http.emit('connection', socket)
  }

  #loginOf({ headers }: IncomingMessage): string | undefined {
    const login = Buffer.from(headers['proxy-authorization']?.replace(/^Basic /i, '') ?? '', 'base64').toString()
    return [this.login, this.harnessLogin].find((known) => known === login)
  }

  #admit(login: string, url: URL): Promise<Admission | string> {
    const [host, port] = [hostOf(url), portOf(url)]
    return login === this.login ? admit(this.#reach, host, port) : Promise.resolve({ host, port, mayBeLocal: true })
  }

  async #tunnel(request: IncomingMessage, socket: Duplex): Promise<void> {
    const login = this.#loginOf(request)
    if (!login) return void socket.end(refusal(407, 'This proxy is for one sandbox.'))
    const url = new URL(`https://${request.url}`)
    if (login === this.harnessLogin && url.hostname === PROXY_HOST) {
      socket.write(OPENED)
      return void this.#http.emit('connection', socket)
    }
    const to = await this.#admit(login, url)
    if (typeof to === 'string') return void socket.end(refusal(403, to))

    const origin = login === this.login ? await originToOpen(this.#reach, to) : undefined
    if (origin) {
      const secureContext = origin.startsWith('https:') && (await this.#signer.certificateFor(hostOf(new URL(origin))))
      socket.write(OPENED)
      const opened = secureContext ? new TLSSocket(socket, { isServer: true, secureContext }) : socket
      this.#origins.set(opened, origin)
      return this.#accept(opened)
    }
    const far = await this.#dialler.dial(to)
    socket.write(OPENED)
    pipeline(socket, far, socket, () => far.destroy())
  }

  async #forward(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { method = 'GET', url: target = '' } = request
    const origin = this.#origins.get(request.socket)
    const login = origin ? this.login : this.#loginOf(request)
    if (!login) return refuse(response, 407, 'This proxy is for one sandbox.')
    const url = new URL(origin && target.startsWith('/') ? origin + target : target)
    const to = await this.#admit(login, url)
    if (typeof to === 'string') return refuse(response, 403, to)
    if (to.onlyDownloads && !isDownload(request, url)) return refuse(response, 403, to.onlyDownloads)

    const authorization = login === this.login ? credentialFor(this.#reach.registries, method, url) : undefined
    const headers = { ...stripHopByHop(request.headers), host: url.host, ...(authorization && { authorization }) }
    const isUnverified = login === this.login && this.#reach.registries.tlsFor?.(hostOf(url)) === 'unverified'
    const outgoing = this.#dialler.request({ ...to, isUnverified }, url, method, headers)
    response.on('close', () => response.writableFinished || outgoing.destroy())
    request.pipe(outgoing.on('error', () => undefined))
    const [answer] = (await once(outgoing, 'response')) as [IncomingMessage]
    response.writeHead(answer.statusCode ?? 502, stripHopByHop(answer.headers))
    pipeline(answer, response, () => undefined)
  }
}

/** Most programs show only the status line of a refused tunnel, so the words go there too. */
function refusal(status: number, words: string): string {
  const headers = [
    `Proxy-Authenticate: ${CHALLENGE}`,
    `Content-Length: ${Buffer.byteLength(words)}`,
    'Connection: close',
  ]
  return [`HTTP/1.1 ${status} ${statusText(words)}`, ...headers, '', words].join('\r\n')
}

function refuse(response: ServerResponse, status: number, words: string): void {
  if (response.headersSent) response.destroy()
  else response.writeHead(status, statusText(words), { 'Proxy-Authenticate': CHALLENGE }).end(`${words}\n`)
}

function statusText(words: string): string {
  return words.replace(/[^ -~]/g, ' ')
}
