// Reads an order for a certificate, and prints that with its key. It is a process of its own because making a key
// would stall the hub, and the library would stay in its memory.
import { json } from 'node:stream/consumers'
import { createMitmCA, disposeMitmCA, generateCa } from '@anthropic-ai/sandbox-runtime/dist/sandbox/mitm-ca.js'
import { mintLeafCert } from '@anthropic-ai/sandbox-runtime/dist/sandbox/mitm-leaf.js'

export interface Minted {
  certPem: string
  keyPem: string
}

/** Null asks for a new signer. */
export type Order = { signer: Minted; host: string } | null

async function mint(order: Order): Promise<Minted> {
  if (!order) return generateCa({ cn: 'Bullpen sandbox', validityDays: 3650 })
  const signer = createMitmCA({ caCertPem: order.signer.certPem, caKeyPem: order.signer.keyPem })
  // This removes only the bundle of certificates that it has written.
  await disposeMitmCA(signer)
  return mintLeafCert(signer, order.host)
}

const { certPem, keyPem } = await mint((await json(process.stdin)) as Order)
process.stdout.write(JSON.stringify({ certPem, keyPem }))
