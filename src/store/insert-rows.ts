import type { InsertObject } from 'kysely'
import type { Db, Schema } from './schema.ts'

const ROWS_PER_STATEMENT = 200

/** Inserts any number of rows, keeping each statement under the databases' limits on parameters. */
export async function insertRows<T extends keyof Schema>(
  db: Db,
  table: T,
  rows: readonly InsertObject<Schema, T>[],
): Promise<void> {
  for (let from = 0; from < rows.length; from += ROWS_PER_STATEMENT) {
    await db
      .insertInto(table)
      .values(rows.slice(from, from + ROWS_PER_STATEMENT))
      .execute()
  }
}
