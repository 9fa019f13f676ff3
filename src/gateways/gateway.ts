import type { Caller, Hub } from '../hub/core/hub.ts'
import type { Log } from '../lib/log.ts'
import type { Settings } from '../protocol/settings.ts'

/** One wire protocol, translated to the hub's operations. It runs by itself, or answers on the HTTP port, or both. */
export interface Gateway {
  /** Gives nothing if it has no reason, or no way, to run. */
  start?(context: GatewayContext): Promise<RunningGateway | undefined>
  endpoint?: Endpoint
}

export interface GatewayContext {
  hub: Hub
  settings: Settings
  /** The settings that the user gave. A port that is only a default need not stop the hub by being taken. */
  given: Partial<Settings>
  log: Log
  /** Those of all gateways. */
  endpoints: Endpoint[]
  /** Those of the gateways that have started before this one. */
  addresses: Addresses
}

export interface RunningGateway {
  addresses?: Partial<Addresses>
  close(): Promise<void>
}

/** Answers requests to `/NAME`, once they have passed the HTTP gateway's checks and limits. */
export interface Endpoint {
  name: string
  handle(hub: Hub, caller: Caller, request: Request, body: unknown): Promise<Response>
}

/** Where the gateways can be reached. */
export interface Addresses {
  url: string
  /** What the hub proves itself with, unless it has a certificate. */
  publicKey?: string | undefined
  /** Where browsers are sent, if not to `url`. */
  pageUrl?: string | undefined
  ircPort: number | null
}
