import { createSecureContext, type SecureContext } from 'node:tls'
import { fileURLToPath } from 'node:url'
import { kept } from '../../lib/maps.ts'
import { BullpenError } from '../../protocol/core/errors.ts'
import { execute, failureOf } from '../exec/exec.ts'
import type { Minted, Order } from './mint.ts'

/** Signs the certificates with which the proxy answers for a registry. Only sandboxed commands trust it. */
export interface Authority {
  certificate: string
  certificateFor(host: string): Promise<SecureContext>
}

/** A host's certificate lasts 99 days, and a hub can run for longer. */
const RENEW_EVERY_MS = 30 * 24 * 3_600_000
/** It is compiled even when we are not. */
const PROGRAM = fileURLToPath(new URL('../../../dist/workspace/sandbox/mint.js', import.meta.url))

let made: Promise<Authority> | undefined

/** One for this process, made when a sandbox first opens, since that takes a moment. Its key is on no disk. */
export function authority(): Promise<Authority> {
  made ??= mint(null).then(signingWith, (error: unknown) => {
    made = undefined
    throw error
  })
  return made
}

function signingWith(signer: Minted): Authority {
  const contexts = new Map<string, Promise<SecureContext>>()
  let renewAtMs = 0
  const contextFor = (host: string) =>
    mint({ signer, host }).then(
      ({ certPem, keyPem }) => createSecureContext({ cert: certPem, key: keyPem }),
      (error: unknown) => {
        contexts.delete(host)
        throw error
      },
    )
  return {
    certificate: signer.certPem,
    certificateFor(host) {
      if (Date.now() >= renewAtMs) {
        contexts.clear()
        renewAtMs = Date.now() + RENEW_EVERY_MS
      }
      return kept(contexts, host, () => contextFor(host))
    },
  }
}

async function mint(order: Order): Promise<Minted> {
  const outcome = await execute(process.execPath, [PROGRAM], {
    env: { ...process.env, NODE_OPTIONS: undefined },
    input: JSON.stringify(order),
    timeoutSeconds: 120,
  })
  if (outcome.code === 0) return JSON.parse(outcome.stdout) as Minted
  throw new BullpenError('internal', `The sandbox's certificate could not be made: ${failureOf(outcome)}`)
}
