import { Kysely, PostgresDialect, type PostgresPoolClient } from 'kysely'
import type { Db, Schema } from '../schema.ts'
import { Connection, type Server } from './connection.ts'
import { DatabaseFailure } from './failures.ts'

interface Lent {
  connection: Connection
  release(): void
}

function dbOver(borrow: () => Promise<Lent>): Db {
  const connect = async () => {
    const { connection, release } = await borrow()
    // Kysely's type also has an overload for cursors, which nothing here uses.
    return { query: connection.query.bind(connection), release } as unknown as PostgresPoolClient
  }
  return new Kysely<Schema>({ dialect: new PostgresDialect({ pool: { connect, end: async () => undefined } }) })
}

export function dbOn(connection: Connection): Db {
  return dbOver(async () => ({ connection, release: () => undefined }))
}

/**
 * Lends connections in turn. Unlike the driver's own pool, it takes one failure as news about all: otherwise, once the
 * network is cut, every idle connection and every waiting query would sit out a deadline of its own.
 */
export class Pool {
  readonly db = dbOver(() => this.#borrow())
  readonly #server: Server
  readonly #idle: Connection[] = []
  readonly #waiting: { resolve(): void; reject(error: unknown): void }[] = []
  #free: number
  #closed = false

  constructor(server: Server, size: number) {
    this.#server = server
    this.#free = size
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
