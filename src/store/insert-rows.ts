import type { Insertable } from 'kysely'
import { kept } from '../lib/maps.ts'
import { prepared } from './prepared.ts'
import type { Db, Schema } from './schema.ts'

const MOST_ROWS_PER_STATEMENT = 128

const statements = new Map<string, (db: Db, values: unknown[]) => Promise<unknown>>()

/**
 * Inserts any number of rows that have the same columns. They go in batches of a power of two, which keeps statements
 * under the databases' limits on parameters, and few enough to stay prepared.
 */
export async function insertRows<T extends keyof Schema>(
  db: Db,
  table: T,
  rows: readonly Insertable<Schema[T]>[],
): Promise<void> {
  const columns = Object.keys(rows[0] ?? {})
  for (let from = 0, size = MOST_ROWS_PER_STATEMENT; from < rows.length; from += size) {
    while (size > rows.length - from) size /= 2
    const values: unknown[] = []
    for (const row of rows.slice(from, from + size)) {
      for (const column of columns) values.push(row[column as keyof typeof row] ?? null)
    }
    await statementFor(table, columns, size)(db, values)
  }
}

function statementFor(table: keyof Schema, columns: string[], size: number) {
  return kept(statements, `${table} ${columns.join()} ${size}`, () =>
    prepared((db, values: unknown[]) => {
      const row = (at: number) => columns.map((column, index) => [column, values[at * columns.length + index]])
      return db.insertInto(table).values(Array.from({ length: size }, (_, at) => Object.fromEntries(row(at))))
    }),
  )
}
