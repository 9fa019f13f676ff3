import type { SecureContext } from 'node:tls'

/** Signs the certificates with which the proxy answers for a registry. Only sandboxed commands trust it. */
export interface Authority {
  certificate: string
  certificateFor(host: string): SecureContext
}

let made: Promise<Authority> | undefined

/** One for this process, made when a registry first needs it, since that takes a moment. Its key is on no disk. */
export function authority(): Promise<Authority> {
  made ??= make()
  return made
}

async function make(): Promise<Authority> {
  const { createMitmCA, disposeMitmCA, generateCa } = await import(
    '@anthropic-ai/sandbox-runtime/dist/sandbox/mitm-ca.js'
  )
  const { secureContextFor } = await import('@anthropic-ai/sandbox-runtime/dist/sandbox/mitm-leaf.js')
  const { certPem, keyPem } = generateCa({ cn: 'Bullpen sandbox' })
  const signer = createMitmCA({ caCertPem: certPem, caKeyPem: keyPem })
  // This removes only the bundle of certificates that it has written.
  await disposeMitmCA(signer)
  return { certificate: certPem, certificateFor: (host) => secureContextFor(signer, host) }
}
