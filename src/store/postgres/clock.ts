/** The database's time in epoch milliseconds, as SQL. */
export const DATABASE_TIME = 'floor(extract(epoch from clock_timestamp()) * 1000)::bigint'

/** The database's clock, carried forward between readings. This machine's own time of day plays no part. */
export class DatabaseClock {
  #offsetMs = 0

  set(databaseMs: number): void {
    this.#offsetMs = databaseMs - performance.now()
  }

  now(): number {
    return Math.floor(this.#offsetMs + performance.now())
  }
}
