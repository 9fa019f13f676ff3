import { randomId } from './ids.ts'
import type { Call, Scope } from './scope.ts'

const DUTY = 'periodic'

/** Decides which of the hubs on one store does the periodic duties. They are safe to do twice, only wasteful. */
export class DutyLease {
  readonly #holder = randomId('hub')
  readonly #store: Pick<Call, 'read' | 'write'>

  constructor(store: Pick<Call, 'read' | 'write'>) {
    this.#store = store
  }

  /** Takes or renews the lease if it can, and says whether this hub has it. */
  async hold(): Promise<boolean> {
    const standing = await this.#standing(this.#store.read())
    if (standing !== 'open') return standing === 'ours'
    return this.#store.write(async (tx) => {
      if ((await this.#standing(tx)) === 'theirs') return false
      const lease = { holder: this.#holder, expires_at: tx.now + Math.ceil(tx.settings.dutyLeaseSeconds * 1000) }
      await tx.db
        .insertInto('duty_leases')
        .values({ duty: DUTY, ...lease })
        .onConflict((conflict) => conflict.column('duty').doUpdateSet(lease))
        .execute()
      return true
    })
  }

  async release(): Promise<void> {
    await this.#store.write(({ db }) => db.deleteFrom('duty_leases').where('holder', '=', this.#holder).execute())
  }

  /** It is open once it has lapsed, and to its holder once half of it is gone. */
  async #standing({ db, now, settings }: Scope): Promise<'ours' | 'theirs' | 'open'> {
    const lease = await db.selectFrom('duty_leases').selectAll().where('duty', '=', DUTY).executeTakeFirst()
    if (!lease || lease.expires_at <= now) return 'open'
    if (lease.holder !== this.#holder) return 'theirs'
    return lease.expires_at - now > settings.dutyLeaseSeconds * 500 ? 'ours' : 'open'
  }
}
