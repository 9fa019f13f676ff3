import { generateKeyPairSync, sign } from 'node:crypto'
import type { IncomingMessage, ServerResponse } from 'node:http'
import { CHALLENGE_HEADER, PROOF_HEADER, PROOF_PATH } from '../../protocol/core/hub-proof.ts'

/** The private key is never written down, so nothing can answer for this hub once its process has ended. */
export function createProver(draining: AbortSignal) {
  const { publicKey, privateKey } = generateKeyPairSync('ed25519')
  return {
    publicKey: String(publicKey.export({ format: 'jwk' }).x),
    /** Says whether the request was a challenge. */
    answer({ method, url, headers }: IncomingMessage, outgoing: ServerResponse): boolean {
      if (method !== 'HEAD' || url !== PROOF_PATH) return false
      // A hub that is draining has given up its port, and whoever has that now could pass challenges on to it.
      if (draining.aborted) outgoing.writeHead(503)
      else {
        const proof = sign(null, Buffer.from(String(headers[CHALLENGE_HEADER])), privateKey)
        outgoing.writeHead(204, { [PROOF_HEADER]: proof.toString('base64url') })
      }
      outgoing.end()
      return true
    },
  }
}
