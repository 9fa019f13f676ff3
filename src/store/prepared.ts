import type { Compilable, CompiledQuery, DialectAdapter } from 'kysely'
import type { Db } from './schema.ts'

/** An adapter that can run a query itself, and sends it before it returns. Kysely's layers cost more than most queries. */
export interface Direct {
  rowsOf(text: string, parameters: readonly unknown[]): unknown[] | Promise<unknown[]>
}

class Slot<K> {
  readonly key: K

  constructor(key: K) {
    this.key = key
  }
}

/**
 * A query that is built once for each kind of database, for the paths that every message takes: building one costs
 * several times more than running it. `build` is given stand-ins, so it may pass its values on but not look at them.
 */
export function prepared<Values extends object, Row>(
  build: (db: Db, values: Values) => Compilable<Row>,
): (db: Db, values: Values) => Promise<Row[]> {
  const compiled = new WeakMap<object, CompiledQuery<Row>>()
  const slots = new Proxy({} as Values, { get: (_, key) => new Slot(key) })
  return async (db, values) => {
    const adapter = adapterOf(db)
    const query = compiled.get(adapter) ?? build(db, slots).compile()
    compiled.set(adapter, query)
    const parameters = query.parameters.map((one) => (one instanceof Slot ? values[one.key as keyof Values] : one))
    return adapter.rowsOf(query.sql, parameters) as Row[] | Promise<Row[]>
  }
}

/** SQLite has run the statement, or thrown, when this returns. PostgreSQL runs it before any that is sent later. */
export function run(db: Db, statement: string): unknown {
  return adapterOf(db).rowsOf(statement, [])
}

function adapterOf(db: Db): Direct {
  return db.getExecutor().adapter as DialectAdapter & Direct
}
