import { randomBytes, scrypt, timingSafeEqual } from 'node:crypto'
import { BullpenError } from '../../../protocol/core/errors.ts'
import type { MemberRow } from '../../../store/schema.ts'
import { revokeCredentials, storeCredential } from '../../core/credentials.ts'
import { findMember } from '../../core/members.ts'
import type { Caller, Scope, Tx } from '../../core/scope.ts'

/** 32 MiB and about a quarter of a second. The cost is stored with each hash, so it can be raised later. */
const COST = { N: 2 ** 15, r: 8, p: 3 }

function derive(password: string, salt: string, cost: typeof COST): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    scrypt(password.normalize('NFC'), salt, 32, { ...cost, maxmem: 256 * cost.N * cost.r }, (error, key) =>
      error ? reject(error) : resolve(key),
    )
  })
}

export async function hashPassword(password: string): Promise<string> {
  const salt = randomBytes(16).toString('hex')
  return ['scrypt', COST.N, COST.r, COST.p, salt, (await derive(password, salt, COST)).toString('hex')].join('$')
}

async function matches(password: string, hash: string): Promise<boolean> {
  const [, N, r, p, salt = '', key = ''] = hash.split('$')
  return timingSafeEqual(
    await derive(password, salt, { N: Number(N), r: Number(r), p: Number(p) }),
    Buffer.from(key, 'hex'),
  )
}

/** A password is one more credential, so whatever locks a member out ends it too. */
export async function storePassword(tx: Tx, member: MemberRow, hash: string): Promise<void> {
  await revokeCredentials(tx, member, 'password')
  await storeCredential(tx, member.id, 'password', hash)
}

/** Checks passwords, and limits the guesses at each. A credential cannot be guessed, and is never locked out by this. */
export class PasswordCheck {
  readonly #attempts = new Map<string, number[]>()

  async callerFor(scope: Scope, name: string, password: string): Promise<Caller | undefined> {
    const member = await findMember(scope, name)
    if (!member) return undefined
    const stored = await scope.db
      .selectFrom('credentials')
      .select('hash')
      .where('member_id', '=', member.id)
      .where('kind', '=', 'password')
      .executeTakeFirst()
    if (!stored) return undefined

    // Counted before the slow hash, so that guesses made at once cannot all slip through.
    const { signInAttempts, signInWindowSeconds } = scope.settings
    const recent = (this.#attempts.get(member.id) ?? []).filter((at) => scope.now - at < signInWindowSeconds * 1000)
    if (recent.length >= signInAttempts) {
      throw new BullpenError(
        'unauthorized',
        `Too many attempts for ${member.name}.`,
        `Wait ${signInWindowSeconds} s, or use the credential.`,
      )
    }
    this.#attempts.set(member.id, [...recent, scope.now])
    if (!(await matches(password, stored.hash))) return undefined
    this.#attempts.delete(member.id)
    return { ...member, credentialHash: stored.hash, viaSession: false }
  }
}
