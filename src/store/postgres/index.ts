import { randomUUID } from 'node:crypto'
import { sql } from 'kysely'
import { GroupCommit } from '../group-commit.ts'
import { MIGRATIONS } from '../migrate.ts'
import type { Migration } from '../migrations/migration.ts'
import { run } from '../prepared.ts'
import type { Commit, Store } from '../store.ts'
import { DATABASE_TIME, DatabaseClock } from './clock.ts'
import { inTransaction, type Server } from './connection.ts'
import { assertDatabaseUrl, DatabaseFailure } from './failures.ts'
import { search, upgrade } from './layout.ts'
import { listen } from './listener.ts'
import { dbOn, Pool } from './pool.ts'

export interface PostgresOptions extends Server {
  /** For reading. Writing and listening take one more each. */
  connections: number
  /** In place of the database's clock. */
  now?: () => number
  migrations?: readonly Migration[]
}

/** The time is read after the wait for the lock, so it never runs backwards from one commit to the next. */
const LOCK_COUNTER = sql.raw<{ seq: number; version: number; now: number }>(`
  with counter as materialized (select key, value from meta where key in ('seq', 'version') order by key for update)
  select max(value) filter (where key = 'seq') as seq, max(value) filter (where key = 'version') as version,
    ${DATABASE_TIME} as now
  from counter`)

/** Opens a store that any number of hubs may share. */
export async function openPostgres(options: PostgresOptions): Promise<Store> {
  const { migrations = MIGRATIONS } = options
  assertDatabaseUrl(options.url)
  const channel = await prepare(options, migrations)
  const clock = new DatabaseClock()
  const now = options.now ?? (() => clock.now())
  const readers = new Pool(options, options.connections)
  const writer = new Pool(options, 1)
  const listeners: ((commit: Commit) => void)[] = []
  const self = randomUUID()

  const commits = new GroupCommit({
    shared: true,
    now,
    connect: (use) => writer.lend((connection) => use(dbOn(connection))),
    async begin(db) {
      await run(db, 'begin')
      const [counter] = (await LOCK_COUNTER.execute(db)).rows
      if (counter?.version !== migrations.length) {
        throw new DatabaseFailure('unavailable', 'Another hub has upgraded the store.', 'Upgrade this hub too.')
      }
      clock.set(counter.now)
      return counter.seq
    },
    async announce(db, seq) {
      await sql`select pg_notify(${channel}, ${`${self} ${seq}`})`.execute(db)
    },
    asStorageFailure: (error) => (error instanceof DatabaseFailure ? error : undefined),
  })

  const stopListening = await listen(options, {
    channel,
    onTime: (databaseMs) => clock.set(databaseMs),
    onNotification(payload) {
      const [sender, digits] = payload.split(' ')
      const seq = Number(digits)
      if (sender === self || !Number.isSafeInteger(seq)) return
      for (const listener of listeners) listener({ afterSeq: seq, lastSeq: seq, events: [] })
    },
  })

  return {
    db: readers.db,
    shared: true,
    search,
    now,
    write: (work) => commits.write(work),
    purge: async () => ["PostgreSQL's own files, replicas and archives keep old rows until it overwrites them."],
    onCommit(listener) {
      listeners.push(listener)
      commits.onCommit(listener)
    },
    async close() {
      await commits.close()
      await Promise.all([stopListening(), readers.close(), writer.close()])
    },
  }
}

/** Migrates the store, and gives the name of its channel for notifications. */
function prepare(server: Server, migrations: readonly Migration[]): Promise<string> {
  return inTransaction(server, 'begin', async (connection) => {
    // A hub that dies in the middle of a migration must not keep the others out.
    await connection.query(`set local idle_in_transaction_session_timeout = ${Math.ceil(server.timeoutSeconds * 1000)}`)
    await upgrade(dbOn(connection), migrations)
    const { rows } = await connection.query<{ id: string }>('select md5(current_schema()) as id')
    return `bullpen_${rows[0]?.id}`
  })
}
