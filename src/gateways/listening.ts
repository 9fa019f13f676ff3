import { once } from 'node:events'
import { readFileSync } from 'node:fs'
import type { AddressInfo, Server } from 'node:net'
import { createSecureContext } from 'node:tls'
import { BullpenError, explain, systemCode } from '../protocol/core/errors.ts'
import type { Settings } from '../protocol/settings.ts'

const LOOPBACK = /^(localhost|127(\.\d{1,3}){3}|\[?::1\]?)$/

export function isLoopback(host: string): boolean {
  return LOOPBACK.test(host)
}

export interface TlsFiles {
  cert: Buffer
  key: Buffer
}

/** The certificate to listen with, if any. Credentials never cross a network in the clear. */
export function tlsFor({ host, tlsCert, tlsKey, behindProxy }: Settings): TlsFiles | undefined {
  if (tlsCert && tlsKey) return readTls(tlsCert, tlsKey)
  if (tlsCert || tlsKey) throw new BullpenError('invalid_settings', 'TLS needs both a certificate and its key.')
  if (isLoopback(host) || behindProxy) return undefined
  const hint = 'Give --tls-cert and --tls-key, or --behind-proxy if a proxy provides TLS.'
  throw new BullpenError('invalid_settings', `Listening on ${host} needs TLS.`, hint)
}

function readTls(certFile: string, keyFile: string): TlsFiles {
  try {
    const files = { cert: readFileSync(certFile), key: readFileSync(keyFile) }
    createSecureContext(files)
    return files
  } catch (error) {
    throw new BullpenError('invalid_settings', `Cannot use ${certFile} and ${keyFile} for TLS: ${explain(error)}`)
  }
}

/** Gives the port that was bound. A port that is taken is a `conflict`. */
export async function listen(server: Server, host: string, port: number): Promise<number> {
  try {
    await once(server.listen({ port, host, backlog: 1024 }), 'listening')
    return (server.address() as AddressInfo).port
  } catch (error) {
    if (systemCode(error) === 'EADDRINUSE') {
      throw new BullpenError('conflict', `Port ${port} on ${host} is taken.`, 'Give another, or 0 for any free one.')
    }
    throw new BullpenError('invalid_settings', `Cannot listen on ${host}, port ${port}: ${explain(error)}`)
  }
}
