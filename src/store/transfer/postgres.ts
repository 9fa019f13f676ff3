import { systemCode } from '../../protocol/core/errors.ts'
import { MIGRATIONS } from '../migrate.ts'
import { type Connection, inTransaction, type Server } from '../postgres/connection.ts'
import { assertDatabaseUrl, placeOf } from '../postgres/failures.ts'
import { LOCKS, tableNames, upgrade, versionOf } from '../postgres/layout.ts'
import { dbOn } from '../postgres/pool.ts'
import { badExport, inUse, noTeam, occupied, shared } from './refusals.ts'
import {
  isDerived,
  isForeign,
  type Loading,
  quoted,
  ROWS_PER_BATCH,
  type Row,
  type Table,
  type Transfers,
} from './tables.ts'

export function postgresTransfers(server: Server): Transfers {
  assertDatabaseUrl(server.url)
  const place = `PostgreSQL at ${placeOf(server.url)}`

  return {
    read: (use) =>
      inTransaction(server, 'begin isolation level repeatable read, read only', async (connection) => {
        const version = await versionOf(dbOn(connection))
        if (version === 0) throw noTeam(place)
        const tables = (await recordTables(connection)).filter((table) => !isForeign(table, version))
        return use({ version, tables, rows: (table) => rowsOf(connection, table) })
      }),

    load: (loading) =>
      inTransaction(server, 'begin', async (connection) => {
        await clear(connection, loading.replace, place)
        await build(connection, loading)
      }).catch((error: unknown) => {
        // The SQLSTATE classes of bad values and of broken constraints.
        throw /^2[23]...$/.test(systemCode(error) ?? '') ? badExport((error as Error).message) : error
      }),
  }
}

async function recordTables(connection: Connection): Promise<string[]> {
  return (await tableNames(dbOn(connection))).filter((name) => !isDerived(name))
}

async function* rowsOf(connection: Connection, table: string): AsyncGenerator<Row[]> {
  const { rows: key } = await connection.query<{ name: string }>(
    `select attname as name from pg_index join pg_attribute on attrelid = indrelid and attnum = any(indkey)
     where indrelid = $1::regclass and indisprimary order by array_position(indkey::int2[], attnum)`,
    [quoted(table)],
  )
  const order = key.map(({ name }) => quoted(name)).join() || 'ctid'
  await connection.query(`declare source no scroll cursor for select * from ${quoted(table)} order by ${order}`)
  for (;;) {
    const { rows } = await connection.query<Row>(`fetch ${ROWS_PER_BATCH} from source`)
    if (rows.length === 0) break
    yield rows
  }
  await connection.query('close source')
}

async function clear(connection: Connection, replace: boolean, place: string): Promise<void> {
  await connection.query(`select pg_advisory_xact_lock(${LOCKS.migration})`)
  const { rows } = await connection.query<{ alone: boolean }>(
    `select pg_try_advisory_xact_lock(${LOCKS.running}) as alone`,
  )
  if (!rows[0]?.alone) throw inUse(place)
  const db = dbOn(connection)
  const version = await versionOf(db)
  if (version === 0) return
  if (!replace) throw occupied(place)
  const tables = await tableNames(db)
  const foreign = tables.find((table) => isForeign(table, version))
  if (foreign) throw shared(place, foreign)
  await connection.query(`drop table ${tables.map(quoted)}`)
}

async function build(connection: Connection, { version, fill }: Loading): Promise<void> {
  const db = dbOn(connection)
  await upgrade(db, MIGRATIONS.slice(0, version))
  const names = await recordTables(connection)
  const { rows: references } = await connection.query<{ drop: string; add: string }>(
    `select format('alter table %s drop constraint %I', conrelid::regclass, conname) as drop,
       format('alter table %s add constraint %I %s', conrelid::regclass, conname, pg_get_constraintdef(oid)) as add
     from pg_constraint where contype = 'f' and connamespace = quote_ident(current_schema())::regnamespace`,
  )
  for (const { drop } of references) await connection.query(drop)
  await connection.query(`truncate ${names.map(quoted)}`)
  const tables: Table[] = []
  for (const name of names) tables.push(await describe(connection, name))
  await fill({
    tables,
    async insert({ name }, rows) {
      const text = `insert into ${quoted(name)} select * from json_populate_recordset(null::${quoted(name)}, $1)`
      await connection.query(text, [JSON.stringify(rows)])
    },
  })
  await connection.query(`analyze ${names.map(quoted)}`)
  for (const { add } of references) await connection.query(add)
  await upgrade(db, MIGRATIONS)
}

async function describe(connection: Connection, name: string): Promise<Table> {
  const { rows: columns } = await connection.query<Table['columns'][number]>(
    `select column_name as name,
       case when data_type like '%int%' then 'integer' when data_type = 'text' then 'text' else 'real' end as type
     from information_schema.columns where table_schema = current_schema() and table_name = $1`,
    [name],
  )
  return { name, columns }
}
