/**
 * Without TLS, any local process can listen where a hub used to. So each start of a hub makes a key pair, and leaves
 * the public key in its home. A client has it sign a challenge on each new connection, before it sends anything else.
 */
export const PROOF_PATH = '/proof'
export const CHALLENGE_HEADER = 'x-bullpen-challenge'
export const PROOF_HEADER = 'x-bullpen-proof'
