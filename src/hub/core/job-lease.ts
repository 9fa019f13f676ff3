import { randomId } from './ids.ts'
import type { Access, Scope } from './scope.ts'

const JOBS = 'periodic'

/** Decides which of the hubs on one store runs the periodic jobs. They are safe to do twice, only wasteful. */
export class JobLease {
  readonly #holder = randomId('hub')
  readonly #store: Access

  constructor(store: Access) {
    this.#store = store
  }

  /** Takes or renews the lease if it can, and says whether this hub has it. */
  async hold(): Promise<boolean> {
    const state = await this.#state(this.#store.read())
    if (state !== 'open') return state === 'ours'
    return this.#store.write(async (tx) => {
      if ((await this.#state(tx)) === 'theirs') return false
      const lease = { holder: this.#holder, expires_at: tx.now + Math.ceil(tx.settings.dutyLeaseSeconds * 1000) }
      await tx.db
        .insertInto('job_leases')
        .values({ name: JOBS, ...lease })
        .onConflict((conflict) => conflict.column('name').doUpdateSet(lease))
        .execute()
      return true
    })
  }

  async release(): Promise<void> {
    await this.#store.write(({ db }) => db.deleteFrom('job_leases').where('holder', '=', this.#holder).execute())
  }

  /** It is open once it has lapsed, and to its holder once half of it is gone. */
  async #state({ db, now, settings }: Scope): Promise<'ours' | 'theirs' | 'open'> {
    const lease = await db.selectFrom('job_leases').selectAll().where('name', '=', JOBS).executeTakeFirst()
    if (!lease || lease.expires_at <= now) return 'open'
    if (lease.holder !== this.#holder) return 'theirs'
    return lease.expires_at - now > settings.dutyLeaseSeconds * 500 ? 'ours' : 'open'
  }
}
