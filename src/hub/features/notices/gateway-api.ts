import type { Parsed } from '../../../protocol/operations.ts'
import { prepared } from '../../../store/prepared.ts'
import type { Json } from '../../../store/schema.ts'
import { findByHash } from '../../core/credentials.ts'
import type { Access, Caller } from '../../core/scope.ts'
import { lifetimeMs } from '../browsers/gateway-api.ts'
import { removePhone } from '../browsers/push.ts'

export interface NoticeRow {
  /** Random, so that a button can carry it. */
  id: string
  /** A phone, or an account on a chat service. */
  recipient: string
  need_id: string
  /** Null until it is known to have been sent. */
  remote_id: string | null
  facts: Json
}

declare module '../../../store/schema.ts' {
  interface Schema {
    notices: NoticeRow
  }
}

/** Which of the things that wait for a person they have been told of, outside the UIs. */
export class Notices {
  readonly #store: Access

  constructor(store: Access) {
    this.#store = store
  }

  of(recipient: string): Promise<NoticeRow[]> {
    return this.#store.read().db.selectFrom('notices').selectAll().where('recipient', '=', recipient).execute()
  }

  async keep(row: NoticeRow): Promise<void> {
    await this.#store.write(({ db }) =>
      db
        .insertInto('notices')
        .values(row)
        .onConflict((conflict) => conflict.column('id').doUpdateSet(row))
        .execute(),
    )
  }

  async forget(id: string): Promise<void> {
    await this.#store.write(({ db }) => db.deleteFrom('notices').where('id', '=', id).execute())
  }
}

export interface Phone {
  id: string
  caller: Caller
  subscription: Parsed<'push.subscribe'>
  keys: { publicKey: string; privateKey: string }
  /** Whether its person has just used one of the UIs. */
  isLooking: boolean
}

const subscriptions = prepared((db) =>
  db
    .selectFrom('push_subscriptions')
    .leftJoin('visits', 'visits.member_id', 'push_subscriptions.member_id')
    .selectAll('push_subscriptions')
    .select('visits.at'),
)

/** The browsers that have asked for pushes. */
export class Phones {
  readonly #store: Access

  constructor(store: Access) {
    this.#store = store
  }

  /** One whose sign-in has ended is removed. */
  async list(): Promise<Phone[]> {
    const { db, now, settings } = this.#store.read()
    const phones: Phone[] = []
    for (const { id, credential_hash: hash, subscription, at } of await subscriptions(db, {})) {
      const caller = await findByHash(
        db,
        hash,
        hash.startsWith('browser:') ? now - lifetimeMs('browser', settings) : -1,
      )
      const keys = await db
        .selectFrom('push_keys')
        .select(['public_key as publicKey', 'private_key as privateKey'])
        .executeTakeFirst()
      const isLooking = now - (at ?? 0) < settings.pushAfterSeconds * 1000
      if (caller && keys) phones.push({ id, caller, keys, isLooking, subscription: JSON.parse(subscription) })
      else await this.remove(id)
    }
    return phones
  }

  remove(id: string): Promise<void> {
    return this.#store.write((tx) => removePhone(tx, id))
  }
}
