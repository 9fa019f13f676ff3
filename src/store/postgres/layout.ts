import { sql } from 'kysely'
import { BullpenError } from '../../protocol/core/errors.ts'
import { assertSupported, migrate } from '../migrate.ts'
import type { Flavour, Migration } from '../migrations/migration.ts'
import type { Db } from '../schema.ts'
import type { SearchIndex } from '../store.ts'

const FLAVOUR: Flavour = {
  integer: 'bigint',
  // The hub splits and folds the words itself. Every search reads the pending list, so that is kept short.
  searchTables: `create table search (seq bigint primary key, terms text[] collate "C" not null);
create index search_by_term on search using gin (terms) with (gin_pending_list_limit = 256)`,
}

export const search: SearchIndex = {
  async add(db, documents) {
    const rows = JSON.stringify(documents)
    await sql`insert into search select * from json_to_recordset(${rows}) as d (seq bigint, terms text[])`.execute(db)
  },
  async remove(db, { seq }) {
    await sql`delete from search where seq = ${seq}`.execute(db)
  },
  // `offset 0` keeps the planner from walking all messages backwards in the hope of early hits.
  matching: (terms) =>
    sql`(select seq from (select seq from search where terms @> ${terms}::text[] offset 0) found order by seq desc)`,
}

/** Advisory locks, as SQL arguments. Each schema is a store of its own. */
export const LOCKS = {
  migration: `hashtext('bullpen migration'), hashtext(current_schema())`,
  /** Every running hub shares this one, and an import takes it alone. */
  running: `hashtext('bullpen running'), hashtext(current_schema())`,
}

export async function tableNames(db: Db): Promise<string[]> {
  const found = sql<{ name: string }>`select tablename as name from pg_tables where schemaname = current_schema()`
  return (await found.execute(db)).rows.map(({ name }) => name).sort()
}

/** The store's version, or 0 for an empty schema. One that holds something else is refused. */
export async function versionOf(db: Db): Promise<number> {
  const tables = await tableNames(db)
  if (tables.length === 0) return 0
  if (['meta', 'events', 'deliveries'].every((name) => tables.includes(name))) {
    return (await db.selectFrom('meta').select('value').where('key', '=', 'version').executeTakeFirstOrThrow()).value
  }
  const message = `The database holds tables that are not Bullpen's, such as "${tables[0]}".`
  throw new BullpenError('store_incompatible', message, 'Give Bullpen a database or a schema of its own.')
}

/** Brings the store up to date, inside the caller's transaction. Hubs that start together take turns. */
export async function upgrade(db: Db, migrations: readonly Migration[]): Promise<void> {
  await sql.raw(`select pg_advisory_xact_lock(${LOCKS.migration})`).execute(db)
  const version = await versionOf(db)
  assertSupported(version, migrations.length)
  if (version === migrations.length) return
  if (version === 0) await assertUnicode(db)
  else await db.selectFrom('meta').select('value').where('key', '=', 'seq').forUpdate().execute()
  await migrate(db, FLAVOUR, migrations)
  await sortTextByBytes(db)
}

async function assertUnicode(db: Db): Promise<void> {
  const { rows } = await sql<{ server_encoding: string }>`show server_encoding`.execute(db)
  const encoding = rows[0]?.server_encoding
  if (encoding === 'UTF8') return
  const hint = 'Make one with `createdb --encoding=UTF8 --template=template0 NAME`.'
  throw new BullpenError('store_incompatible', `The database's encoding is ${encoding}, not UTF8.`, hint)
}

/** Lists then come in SQLite's order, whatever the database's locale. */
async function sortTextByBytes(db: Db): Promise<void> {
  const { rows } = await sql<{ statement: string }>`
    select format('alter table %I %s', table_name,
      string_agg(format('alter %I type text collate "C"', column_name), ', ')) as statement
    from information_schema.columns
    where table_schema = current_schema() and data_type = 'text' and collation_name is null
    group by table_name`.execute(db)
  for (const { statement } of rows) await sql.raw(statement).execute(db)
}
