import pg from 'pg'
import { asFailure, placeOf } from './failures.ts'

export interface Server {
  url: string
  /** How long a silent peer is waited for. */
  timeoutSeconds: number
}

const PREPARED_STATEMENTS = 300
const FAREWELL_MS = 1000
const NUMBER_TYPES: number[] = [pg.types.builtins.INT8, pg.types.builtins.NUMERIC]

/** Counts, times and ids all fit a double, and SQLite gives them as one. */
const types = {
  getTypeParser: (oid: number) => (NUMBER_TYPES.includes(oid) ? Number : pg.types.getTypeParser(oid)),
} as pg.CustomTypesConfig

/**
 * The server ends a transaction whose hub has fallen silent, which frees the counter. A statement may take twice as
 * long, so that one which waits for such a transaction outlasts it.
 */
function sessionSettings(timeoutMs: number, patient: boolean): string {
  const seconds = Math.ceil(timeoutMs / 1000)
  return `
    set idle_in_transaction_session_timeout = ${patient ? 0 : timeoutMs};
    set statement_timeout = ${patient ? 0 : 2 * timeoutMs};
    set tcp_user_timeout = ${patient ? 0 : timeoutMs};
    set tcp_keepalives_idle = ${seconds};
    set tcp_keepalives_interval = ${seconds};
    set tcp_keepalives_count = 2;
    set default_transaction_isolation = 'read committed';
    select set_config('synchronous_commit', 'on', false) where current_setting('synchronous_commit') = 'off';
    -- Every query has an index to use. A plan that was prepared while a table was small must not scan it later.
    set enable_seqscan = ${patient ? 'on' : 'off'};
    set random_page_cost = 1.1;
    set max_parallel_workers_per_gather = 0;
    set jit = off`
}

/** One session. It gives itself up when the server falls silent, as it does behind a half-open connection. */
export class Connection {
  /** Resolves when the session is over, for whatever reason. */
  readonly ended: Promise<void>
  readonly #client: pg.Client
  readonly #place: string
  readonly #deadlineMs: number | undefined
  readonly #prepared = new Map<string, string>()
  #usable = true

  /** A patient connection has no deadlines. It is for migrations and transfers, which take as long as they take. */
  static async open(server: Server, { patient = false } = {}): Promise<Connection> {
    const timeoutMs = Math.ceil(server.timeoutSeconds * 1000)
    const connection = new Connection(server.url, timeoutMs, patient)
    try {
      await connection.#guarded(connection.#client.connect())
      await connection.query(sessionSettings(timeoutMs, patient))
      return connection
    } catch (error) {
      connection.#destroy()
      throw error
    }
  }

  private constructor(url: string, timeoutMs: number, patient: boolean) {
    this.#place = placeOf(url)
    this.#deadlineMs = patient ? undefined : 2.5 * timeoutMs
    this.#client = new pg.Client({
      connectionString: url,
      fallback_application_name: 'bullpen',
      connectionTimeoutMillis: timeoutMs,
      pipeline: true,
      keepAlive: true,
      keepAliveInitialDelayMillis: timeoutMs,
      types,
    })
    this.#client.on('error', () => this.#destroy())
    this.ended = new Promise((resolve) => this.#client.once('end', resolve))
  }

  get usable(): boolean {
    return this.#usable
  }

  query<R extends pg.QueryResultRow>(text: string, values: readonly unknown[] = []): Promise<pg.QueryResult<R>> {
    // Statements that are sent in one turn of the event loop go in one packet.
    const { stream } = this.#client.connection
    stream.cork()
    process.nextTick(() => stream.uncork())
    const name = values.length > 0 ? this.#nameOf(text) : undefined
    return this.#guarded(this.#client.query<R>({ text, values: [...values], name }))
  }

  onNotification(listener: (payload: string) => void): void {
    this.#client.on('notification', ({ payload }) => listener(payload ?? ''))
  }

  async close(): Promise<void> {
    if (!this.#usable) return
    this.#usable = false
    const timer = setTimeout(() => this.#destroy(), FAREWELL_MS)
    await this.#client.end()
    clearTimeout(timer)
  }

  /** Planning a query costs more than running it, so the first few hundred are prepared. */
  #nameOf(text: string): string | undefined {
    if (!this.#prepared.has(text) && this.#prepared.size < PREPARED_STATEMENTS)
      this.#prepared.set(text, `s${this.#prepared.size}`)
    return this.#prepared.get(text)
  }

  async #guarded<T>(work: Promise<T>): Promise<T> {
    const giveUp = () => this.#destroy(new Error('it stopped answering'))
    const timer = this.#deadlineMs === undefined ? undefined : setTimeout(giveUp, this.#deadlineMs)
    try {
      return await work
    } catch (error) {
      const failure = asFailure(error, this.#place)
      if (failure) this.#destroy()
      throw failure ?? error
    } finally {
      clearTimeout(timer)
    }
  }

  #destroy(cause?: Error): void {
    this.#usable = false
    this.#client.connection.stream.destroy(cause)
  }
}

/** On a patient connection of its own. Closing that takes back whatever was not committed. */
export async function inTransaction<T>(server: Server, begin: string, work: (connection: Connection) => Promise<T>) {
  const connection = await Connection.open(server, { patient: true })
  try {
    await connection.query(begin)
    const result = await work(connection)
    await connection.query('commit')
    return result
  } finally {
    await connection.close()
  }
}
