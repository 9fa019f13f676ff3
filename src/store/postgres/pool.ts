import { Kysely, PostgresAdapter, PostgresDialect, type PostgresPoolClient } from 'kysely'
import { kept } from '../../lib/maps.ts'
import type { Direct } from '../prepared.ts'
import type { Db, Schema } from '../schema.ts'
import { Connection, type Server } from './connection.ts'
import { DatabaseFailure } from './failures.ts'

interface Lent {
  connection: Connection
  release(): void
}

function dbOver(borrow: () => Promise<Lent>, rowsOf: Direct['rowsOf']): Db {
  const connect = async () => {
    const { connection, release } = await borrow()
    // Kysely's type also has an overload for cursors, which nothing here uses.
    return { query: connection.query.bind(connection), release } as unknown as PostgresPoolClient
  }
  const dialect = new PostgresDialect({ pool: { connect, end: async () => undefined } })
  dialect.createAdapter = () => Object.assign(new PostgresAdapter(), { rowsOf })
  return new Kysely<Schema>({ dialect })
}

const dbs = new WeakMap<Connection, Db>()

/** A query through it does not wait for the answer to the one before. */
export function dbOn(connection: Connection): Db {
  const rowsOf: Direct['rowsOf'] = async (text, parameters) => (await connection.query(text, parameters)).rows
  return kept(dbs, connection, () => dbOver(async () => ({ connection, release: () => undefined }), rowsOf))
}

/**
 * Lends connections in turn. Unlike the driver's own pool, it takes one failure as news about all: otherwise, once the
 * network is cut, every idle connection and every waiting query would sit out a deadline of its own.
 */
export class Pool {
  readonly db = dbOver(
    () => this.#borrow(),
    (text, parameters) => this.lend(async (connection) => (await connection.query(text, parameters)).rows),
  )
  readonly #server: Server
  readonly #idle: Connection[] = []
  readonly #waiting: { resolve(): void; reject(error: unknown): void }[] = []
  #free: number
  #closed = false

  constructor(server: Server, size: number) {
    this.#server = server
    this.#free = size
  }

  async lend<T>(use: (connection: Connection) => Promise<T>): Promise<T> {
    const { connection, release } = await this.#borrow()
    return use(connection).finally(release)
  }

  async close(): Promise<void> {
    this.#closed = true
    await this.#closeIdle()
  }

  async #borrow(): Promise<Lent> {
    if (this.#closed) throw new DatabaseFailure('unavailable', 'The hub is shutting down.')
    if (this.#free > 0) this.#free--
    else await new Promise<void>((resolve, reject) => this.#waiting.push({ resolve, reject }))
    try {
      let idle = this.#idle.pop()
      while (idle && !idle.usable) idle = this.#idle.pop()
      const connection = idle ?? (await Connection.open(this.#server))
      return { connection, release: () => this.#takeBack(connection) }
    } catch (error) {
      for (const waiter of this.#waiting.splice(0)) waiter.reject(error)
      this.#passOn()
      throw error
    }
  }

  #takeBack(connection: Connection): void {
    this.#idle.push(connection)
    if (this.#closed || !connection.usable) void this.#closeIdle()
    this.#passOn()
  }

  #passOn(): void {
    const next = this.#waiting.shift()
    if (next) next.resolve()
    else this.#free++
  }

  async #closeIdle(): Promise<void> {
    await Promise.all(this.#idle.splice(0).map((connection) => connection.close()))
  }
}
