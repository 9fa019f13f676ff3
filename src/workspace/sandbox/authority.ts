import type { SecureContext } from 'node:tls'

/** Signs the certificates with which the proxy answers for a registry. Only sandboxed commands trust it. */
export interface Authority {
  certificate: string
  certificateFor(host: string): SecureContext
}

/** A host's certificate lasts 99 days, and a hub can run for longer. */
const RENEW_EVERY_MS = 30 * 24 * 3_600_000

let made: Promise<Authority> | undefined

/** One for this process, made when a sandbox first opens, since that takes a moment. Its key is on no disk. */
export function authority(): Promise<Authority> {
  made ??= make()
  return made
}

async function make(): Promise<Authority> {
  const { createMitmCA, disposeMitmCA, generateCa } = await import(
    '@anthropic-ai/sandbox-runtime/dist/sandbox/mitm-ca.js'
  )
  const { secureContextFor } = await import('@anthropic-ai/sandbox-runtime/dist/sandbox/mitm-leaf.js')
  const { certPem, keyPem } = generateCa({ cn: 'Bullpen sandbox', validityDays: 3650 })
  const signer = createMitmCA({ caCertPem: certPem, caKeyPem: keyPem })
  // This removes only the bundle of certificates that it has written.
  await disposeMitmCA(signer)
  let renewAtMs = 0
  const certificateFor = (host: string) => {
    if (Date.now() >= renewAtMs) {
      for (const kept of [signer.leafCerts, signer.secureContexts]) kept.clear()
      renewAtMs = Date.now() + RENEW_EVERY_MS
    }
    return secureContextFor(signer, host)
  }
  return { certificate: certPem, certificateFor }
}
