import { sha256 } from '../../../lib/sha256.ts'
import { BullpenError } from '../../../protocol/core/errors.ts'
import { parseInput } from '../../../protocol/core/parse.ts'
import { SignIn } from '../../../protocol/features/browsers/index.ts'
import type { Settings } from '../../../protocol/settings.ts'
import { findByHash, newSecret, storeCredential } from '../../core/credentials.ts'
import type { Access, Caller, Scope } from '../../core/scope.ts'

/**
 * A browser's credential has two halves, and neither works alone. Cookies ignore ports, so any other server on this
 * machine may be sent the cookie; only the hub's own origin can read the key, and no script can read the cookie.
 */
export interface BrowserCredential {
  cookie: string
  key: string
}

type Kind = 'link' | 'browser'

export const AGAIN = 'Run `bullpen web` for a new link.'

/** The prefix keeps these from ever matching a bearer token. */
export const storedAs = (kind: Kind, secret: string, startId: string | null) =>
  `${kind}:${sha256(secret)}${startId === null ? '' : `:${startId}`}`
const whole = ({ cookie, key }: BrowserCredential) => `${cookie} ${key}`

/**
 * Without TLS, whoever takes the port of a hub that is down is that origin, and is given all that a browser holds.
 * So a secret is stored with the start of the hub that made it, and no other hub finds it, unless browsers may reach
 * this one over TLS or its owner has accepted the risk.
 */
export function allowsLasting({ tlsCert, behindProxy, allowedHosts, webKeepSignIn }: Settings): boolean {
  return tlsCert !== undefined || behindProxy || allowedHosts.length > 0 || webKeepSignIn
}

export function lifetimeMs(kind: Kind, { webLinkSeconds, webSignInDays }: Settings): number {
  return Math.ceil(kind === 'link' ? webLinkSeconds * 1000 : webSignInDays * 86_400_000)
}

/** The way in for browsers, which have no bearer credential. */
export class Browsers {
  readonly #store: Access

  constructor(store: Access) {
    this.#store = store
  }

  /** Anyone can ask, so a wrong code is refused before it can take a turn at the write lock. */
  async signIn(input: unknown, overTls: boolean): Promise<BrowserCredential> {
    const { code } = parseInput(SignIn, input, 'browsers.signIn')
    await openLink(this.#store.read(), this.#store.startId, code)
    return this.#store.write(async (tx) => {
      const { id, credentialHash } = await openLink(tx, this.#store.startId, code)
      await tx.db.deleteFrom('credentials').where('hash', '=', credentialHash).execute()
      const credential = { cookie: newSecret('bpc'), key: newSecret('bpk') }
      const lasts = tx.settings.webKeepSignIn || (overTls && allowsLasting(tx.settings))
      await storeCredential(
        tx,
        id,
        'browser',
        storedAs('browser', whole(credential), lasts ? null : this.#store.startId),
      )
      return credential
    })
  }

  async authenticate(credential: BrowserCredential): Promise<Caller> {
    const caller = await findUnexpired(this.#store.read(), this.#store.startId, 'browser', whole(credential))
    if (caller) return caller
    throw new BullpenError('unauthorized', 'This browser is not signed in.', AGAIN)
  }
}

async function openLink(scope: Scope, startId: string, code: string): Promise<Caller> {
  const caller = await findUnexpired(scope, startId, 'link', code)
  if (caller) return caller
  throw new BullpenError('unauthorized', 'That sign-in link has been used, or has expired.', AGAIN)
}

async function findUnexpired({ db, now, settings }: Scope, startId: string, kind: Kind, secret: string) {
  const find = (start: string | null) => findByHash(db, storedAs(kind, secret, start), now - lifetimeMs(kind, settings))
  return (await find(startId)) ?? (allowsLasting(settings) ? find(null) : undefined)
}
