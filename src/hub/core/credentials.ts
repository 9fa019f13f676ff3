import { randomBytes } from 'node:crypto'
import { sha256 } from '../../lib/sha256.ts'
import { BullpenError } from '../../protocol/core/errors.ts'
import { prepared } from '../../store/prepared.ts'
import type { Db, MemberRow, Schema } from '../../store/schema.ts'
import { audienceOf, OWNERS } from './audience.ts'
import { type Caller, type Rule, reads, type Scope, type Tx, writes } from './scope.ts'

type CredentialKind = Schema['credentials']['kind']

/** 256 random bits, so a fast hash is enough to store it by. */
export function newSecret(prefix: string): string {
  return `${prefix}_${randomBytes(32).toString('base64url')}`
}

export async function mintCredential(tx: Tx, memberId: string, kind: CredentialKind): Promise<string> {
  const token = newSecret('bp')
  await storeCredential(tx, memberId, kind, sha256(token))
  return token
}

export async function storeCredential(tx: Tx, memberId: string, kind: CredentialKind, hash: string): Promise<void> {
  await tx.db.insertInto('credentials').values({ hash, member_id: memberId, kind, created_at: tx.now }).execute()
}

/** Lets a gateway act as a member, until that is revoked. No token has this hash, so nobody can sign in with it. */
export async function delegate(tx: Tx, memberId: string): Promise<string> {
  const hash = `delegate:${newSecret('bpd')}`
  await storeCredential(tx, memberId, 'delegate', hash)
  return hash
}

/** Links, browsers and gateways were let in by a member's own credential, and do not outlive one. */
export async function revokeCredentials(tx: Tx, member: MemberRow, ...kinds: CredentialKind[]): Promise<void> {
  const { numDeletedRows } = await tx.db
    .deleteFrom('credentials')
    .where('member_id', '=', member.id)
    .where('kind', 'in', kinds.includes('member') ? [...kinds, 'link', 'browser', 'delegate'] : kinds)
    .executeTakeFirstOrThrow()
  if (numDeletedRows > 0n) announceRevocation(tx, member)
}

/** Revokes the credential that the caller came with, and the browsers that it may have let in. */
export async function revokeOwnCredential(tx: Tx, caller: Caller): Promise<void> {
  const revoked = await tx.db
    .deleteFrom('credentials')
    .where('hash', '=', caller.credentialHash)
    .returning('kind')
    .executeTakeFirst()
  if (revoked?.kind === 'member') await revokeCredentials(tx, caller, 'link', 'browser')
  announceRevocation(tx, caller)
}

function announceRevocation(tx: Tx, member: MemberRow): void {
  tx.emit({ type: 'credential.revoked', memberId: member.id, member: member.name }, audienceOf(member.id, OWNERS))
}

const holderOf = prepared((db, { credentialHash }: Pick<Caller, 'credentialHash'>) =>
  db
    .selectFrom('credentials')
    .innerJoin('members', 'members.id', 'credentials.member_id')
    .selectAll('members')
    .select(['credentials.kind as credential', 'credentials.created_at as mintedAt'])
    .where('hash', '=', credentialHash),
)

export function findCaller(db: Db, token: string): Promise<Caller | undefined> {
  return findByHash(db, sha256(token))
}

export async function findByHash(db: Db, credentialHash: string, mintedAfter = -1): Promise<Caller | undefined> {
  const [row] = await holderOf(db, { credentialHash })
  if (!row) return undefined
  const { credential, mintedAt, ...member } = row
  return mintedAt > mintedAfter ? { credentialHash, viaSession: credential === 'session', ...member } : undefined
}

const kindOf = prepared((db, { credentialHash }: Pick<Caller, 'credentialHash'>) =>
  db.selectFrom('credentials').select('kind').where('hash', '=', credentialHash),
)

export async function assertStillValid(db: Db, caller: Caller): Promise<void> {
  if ((await kindOf(db, caller)).length === 0) throw unknownCredential()
}

export function unknownCredential(): BullpenError {
  const hint = 'An owner can mint a new one with `bullpen member rotate NAME`.'
  return new BullpenError('unauthorized', 'The credential is unknown or has been revoked.', hint)
}

/** `reads` and `writes` for operations that only an agent's session may call. */
export const sessionReads = <I, O>(rule: Rule<Scope, I, O>) => reads(inSession(rule))
export const sessionWrites = <I, O>(rule: Rule<Tx, I, O>) => writes(inSession(rule))

function inSession<S extends Scope, I, O>(rule: Rule<S, I, O>): Rule<S, I, O> {
  return (scope, caller, input) => {
    if (caller.viaSession) return rule(scope, caller, input)
    throw new BullpenError('forbidden', 'This needs a session credential.', 'A host gets one from hosts.take.')
  }
}

/** A session must not mint credentials or leases: it could outlive the lease that fences it. */
export function assertNotSession(caller: Caller): void {
  if (caller.viaSession)
    throw new BullpenError('forbidden', "A session cannot do this; it needs the member's credential.")
}

/** Nor may a browser, whose sign-in is meant to end, make a credential that would outlast it. */
export function assertOwnCredential(caller: Caller): void {
  assertNotSession(caller)
  if (caller.credentialHash.startsWith('browser:'))
    throw new BullpenError('forbidden', "A browser cannot do this; it needs the member's credential.")
}
