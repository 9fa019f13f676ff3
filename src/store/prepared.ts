import { type Compilable, CompiledQuery } from 'kysely'
import type { Db } from './schema.ts'

/** An adapter that can run a query itself. For a database in this process, Kysely's layers cost more than the query. */
export interface Direct {
  rowsOf(text: string, parameters: readonly unknown[]): unknown[]
}

function isDirect(adapter: object): adapter is Direct {
  return 'rowsOf' in adapter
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
    const { adapter } = db.getExecutor()
    const query = compiled.get(adapter) ?? build(db, slots).compile()
    compiled.set(adapter, query)
    const parameters = query.parameters.map((one) => (one instanceof Slot ? values[one.key as keyof Values] : one))
    if (isDirect(adapter)) return adapter.rowsOf(query.sql, parameters) as Row[]
    return (await db.executeQuery<Row>({ ...query, parameters })).rows
  }
}

export async function run(db: Db, statement: string): Promise<void> {
  const { adapter } = db.getExecutor()
  if (isDirect(adapter)) adapter.rowsOf(statement, [])
  else await db.executeQuery(CompiledQuery.raw(statement))
}
