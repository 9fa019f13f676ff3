import { Agent, type ClientRequest, type OutgoingHttpHeaders, request } from 'node:http'
import type { Socket } from 'node:net'
import { isIP } from 'node:net'
import type { Duplex } from 'node:stream'
import { connect, createSecureContext, rootCertificates } from 'node:tls'
import {
  connectViaParentProxy,
  dialDirect,
  proxyAuthHeader,
  type ResolvedParentProxy,
  resolveParentProxy,
  selectParentProxyUrl,
  shouldBypassParentProxy,
} from '@anthropic-ai/sandbox-runtime/dist/sandbox/parent-proxy.js'
import { createResolvedAddressGuard } from '@anthropic-ai/sandbox-runtime/dist/sandbox/resolved-address-guard.js'
import type { Env } from '../exec/exec.ts'

export interface Destination {
  host: string
  port: number
  /** False for a name that a grant allows, which must not turn out to mean this machine. */
  mayBeLocal: boolean
  /** Whether the user's own settings accept any certificate from it. */
  isUnverified?: boolean
}

/** The proxy's way out: straight there, or through the proxy that the user's environment names. */
export class Dialler {
  readonly #parent: ResolvedParentProxy | undefined
  readonly #authorities: () => string[]
  readonly #guard = createResolvedAddressGuard()
  readonly #agents = new Map<string, Agent>()

  /** `authorities` gives certificates to trust besides the usual ones. */
  constructor(env: Env, authorities: () => string[]) {
    const http = env.HTTP_PROXY ?? env.http_proxy ?? ''
    const https = env.HTTPS_PROXY ?? env.https_proxy ?? http
    this.#parent = resolveParentProxy({ http, https, noProxy: env.NO_PROXY ?? env.no_proxy ?? '' })
    this.#authorities = authorities
  }

  dial({ host, port, mayBeLocal }: Destination): Promise<Socket> {
    const parent = this.#parentFor(host, true)
    if (parent) return connectViaParentProxy(parent, host, port)
    return dialDirect(host, port, mayBeLocal ? undefined : this.#guard.lookupFor(port))
  }

  request(to: Destination, url: URL, method: string, headers: OutgoingHttpHeaders): ClientRequest {
    const isSecure = url.protocol === 'https:'
    const parent = isSecure ? undefined : this.#parentFor(to.host, false)
    if (!parent)
      return request({ agent: this.#agentFor(to, isSecure), path: url.pathname + url.search, method, headers })
    const authorization = proxyAuthHeader(parent)
    return request({
      host: parent.hostname,
      port: parent.port,
      path: url.href,
      method,
      headers: { ...headers, ...(authorization && { 'proxy-authorization': authorization }) },
    })
  }

  close(): void {
    for (const agent of this.#agents.values()) agent.destroy()
  }

  #parentFor(host: string, isHttps: boolean): URL | undefined {
    if (!this.#parent || shouldBypassParentProxy(this.#parent, host)) return undefined
    return selectParentProxyUrl(this.#parent, { isHttps })
  }

  /** An install makes hundreds of requests, so connections are kept. */
  #agentFor(to: Destination, isSecure: boolean): Agent {
    const key = `${to.host} ${to.port} ${isSecure} ${to.isUnverified}`
    const known = this.#agents.get(key)
    if (known) return known
    // Reading the certificates takes longer than a connection, so it is done once.
    const secureContext = isSecure
      ? createSecureContext({ ca: [...rootCertificates, ...this.#authorities()] })
      : undefined
    const secured = (socket: Socket) =>
      connect({
        socket,
        host: to.host,
        ...(!isIP(to.host) && { servername: to.host }),
        secureContext,
        rejectUnauthorized: !to.isUnverified,
      })
    const createConnection = (_: unknown, done: (error: unknown, socket?: Duplex) => void) => {
      this.dial(to).then((socket) => done(null, isSecure ? secured(socket) : socket), done)
    }
    const agent = Object.assign(new Agent({ keepAlive: true }), { createConnection })
    this.#agents.set(key, agent)
    return agent
  }
}
