import { createECDH } from 'node:crypto'
import { sha256 } from '../../../lib/sha256.ts'
import { BullpenError } from '../../../protocol/core/errors.ts'
import type { Parsed } from '../../../protocol/operations.ts'
import type { Caller, Tx } from '../../core/scope.ts'

const MOST_FOR_A_MEMBER = 20

declare module '../../../store/schema.ts' {
  interface Schema {
    push_keys: { public_key: string; private_key: string }
    push_subscriptions: { id: string; member_id: string; credential_hash: string; subscription: Json }
  }
}

export async function pushKey({ db }: Tx): Promise<{ key: string }> {
  const known = await db.selectFrom('push_keys').select('public_key as key').executeTakeFirst()
  if (known) return known
  const curve = createECDH('prime256v1')
  const key = curve.generateKeys('base64url')
  const private_key = Buffer.from(curve.getPrivateKey('hex').padStart(64, '0'), 'hex').toString('base64url')
  await db.insertInto('push_keys').values({ public_key: key, private_key }).execute()
  return { key }
}

export async function subscribe(tx: Tx, caller: Caller, subscription: Parsed<'push.subscribe'>): Promise<void> {
  if (caller.kind !== 'human') throw new BullpenError('forbidden', 'Only a person can be sent notifications.')
  // The hub makes requests to that address, so only an owner may aim it at anything but a named host over TLS.
  const { protocol, hostname, port } = new URL(subscription.endpoint)
  const isPublic = protocol === 'https:' && port === '' && /\.(?!local(host)?$|internal$)[a-z]+$/.test(hostname)
  if (!isPublic && (caller.role !== 'owner' || !/^https?:$/.test(protocol)))
    throw new BullpenError('invalid_input', `${protocol}//${hostname} is not the address of a push service.`)
  await pushKey(tx)
  const row = {
    member_id: caller.id,
    credential_hash: caller.credentialHash,
    subscription: JSON.stringify(subscription),
  }
  await tx.db
    .insertInto('push_subscriptions')
    .values({ id: idOf(subscription.endpoint), ...row })
    .onConflict((conflict) => conflict.column('id').doUpdateSet(row))
    .execute()
  const own = await tx.db.selectFrom('push_subscriptions').select('id').where('member_id', '=', caller.id).execute()
  if (own.length > MOST_FOR_A_MEMBER)
    throw new BullpenError('limit_exceeded', `A member is limited to ${MOST_FOR_A_MEMBER} browsers with notifications.`)
}

export async function unsubscribe(tx: Tx, caller: Caller, { endpoint }: Parsed<'push.unsubscribe'>): Promise<void> {
  const own = tx.db.selectFrom('push_subscriptions').select('id').where('member_id', '=', caller.id)
  if (await own.where('id', '=', idOf(endpoint)).executeTakeFirst()) await removePhone(tx, idOf(endpoint))
}

const idOf = (endpoint: string) => `push ${sha256(endpoint).slice(0, 24)}`

export async function removePhone({ db }: Tx, id: string): Promise<void> {
  await db.deleteFrom('push_subscriptions').where('id', '=', id).execute()
  await db.deleteFrom('notices').where('recipient', '=', id).execute()
}
