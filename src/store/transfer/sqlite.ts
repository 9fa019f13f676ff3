import { closeSync, existsSync, fsyncSync, linkSync, openSync, renameSync, rmSync } from 'node:fs'
import { dirname } from 'node:path'
import type Database from 'better-sqlite3'
import { orUndefined } from '../../lib/or-undefined.ts'
import { systemCode } from '../../protocol/core/errors.ts'
import { tryLock } from '../lock.ts'
import { MIGRATIONS } from '../migrate.ts'
import { asStorageFailure, openSqlite, versionOf } from '../sqlite.ts'
import { openSqliteFile } from '../sqlite-file.ts'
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

export function sqliteTransfers(path: string): Transfers {
  return {
    async read(use) {
      if (versionOf(path) === 0) throw noTeam(path)
      const file = openSqliteFile(path, { readonly: true })
      try {
        file.exec('begin')
        const version = versionIn(file)
        const tables = tableNames(file).filter((table) => !isForeign(table, version))
        return await use({ version, tables, rows: (table) => rowsOf(file, table) })
      } finally {
        file.close()
      }
    },

    /** Builds a new file and renames it into place, so it works on a store that is too damaged to open. */
    async load(loading) {
      const unlock = tryLock(`${path}.lock`)
      if (!unlock) throw inUse(path)
      const draft = `${path}.incoming`
      try {
        if (!loading.replace && versionOf(path) > 0) throw occupied(path)
        const foreign = foreignTableIn(path)
        if (foreign) throw shared(path, foreign)
        remove(draft)
        await build(draft, loading)
        swapIn(draft, path)
      } catch (error) {
        if (systemCode(error)?.startsWith('SQLITE_CONSTRAINT')) throw badExport((error as Error).message)
        throw asStorageFailure(error) ?? error
      } finally {
        remove(draft)
        unlock()
      }
    },
  }
}

function versionIn(file: Database.Database): number {
  return Number(file.prepare(`select value from meta where key = 'version'`).pluck().get())
}

function foreignTableIn(path: string): string | undefined {
  // It may be missing or damaged, which may be why it is being replaced.
  const file = orUndefined(() => openSqliteFile(path, { readonly: true }))
  const foreign = file && orUndefined(() => tableNames(file).find((table) => isForeign(table, versionIn(file))))
  file?.close()
  return foreign
}

function tableNames(file: Database.Database): string[] {
  const query = `select name from sqlite_master where type = 'table' and name not glob 'sqlite_*' order by name`
  return (file.prepare(query).pluck().all() as string[]).filter((name) => !isDerived(name))
}

function columnsOf(file: Database.Database, table: string) {
  return file.pragma(`table_info(${quoted(table)})`) as { name: string; type: string; pk: number }[]
}

async function* rowsOf(file: Database.Database, table: string): AsyncGenerator<Row[]> {
  const key = columnsOf(file, table).filter(({ pk }) => pk > 0)
  const order = key.sort((a, b) => a.pk - b.pk).map(({ name }) => quoted(name))
  const batch: Row[] = []
  for (const row of file.prepare(`select * from ${quoted(table)} order by ${order.join() || 'rowid'}`).iterate()) {
    if (batch.push(row as Row) === ROWS_PER_BATCH) yield batch.splice(0)
  }
  if (batch.length > 0) yield batch
}

async function build(path: string, { version, fill }: Loading): Promise<void> {
  await (await openSqlite(path, { migrations: MIGRATIONS.slice(0, version) })).close()
  const file = openSqliteFile(path)
  try {
    file.exec('pragma foreign_keys = off; pragma synchronous = full; begin')
    const tables = tableNames(file).map((name) => describe(file, name))
    for (const { name } of tables) file.exec(`delete from ${quoted(name)}`)
    await fill({
      tables,
      async insert({ name, columns }, rows) {
        const names = columns.map((column) => quoted(column.name))
        const statement = file.prepare(`insert into ${quoted(name)} (${names}) values (${names.map(() => '?')})`)
        for (const row of rows) statement.run(columns.map((column) => row[column.name]))
      },
    })
    const broken = file.prepare('pragma foreign_key_check').get() as { table: string; parent: string } | undefined
    if (broken) throw badExport(`a row of ${broken.table} refers to one of ${broken.parent} that is missing`)
    file.exec('commit')
  } finally {
    file.close()
  }
  await (await openSqlite(path)).close()
}

function describe(file: Database.Database, name: string): Table {
  const typeOf = (declared: string) => (/int/i.test(declared) ? 'integer' : /text/i.test(declared) ? 'text' : 'real')
  return { name, columns: columnsOf(file, name).map((column) => ({ name: column.name, type: typeOf(column.type) })) }
}

/** The store that was there is kept beside the new one, until the next time. */
function swapIn(draft: string, path: string): void {
  const kept = `${path}.replaced`
  if (existsSync(path)) {
    checkpoint(path)
    remove(kept)
    linkSync(path, kept)
  }
  // A log that is left would be replayed into the new file.
  if (existsSync(`${path}-wal`)) renameSync(`${path}-wal`, `${kept}-wal`)
  rmSync(`${path}-shm`, { force: true })
  renameSync(draft, path)
  const directory = openSync(dirname(path), 'r')
  fsyncSync(directory)
  closeSync(directory)
}

function checkpoint(path: string): void {
  const file = openSqliteFile(path)
  // It may be damaged, which may be why it is being replaced.
  orUndefined(() => file.pragma('wal_checkpoint(truncate)'))
  file.close()
}

function remove(path: string): void {
  for (const suffix of ['', '-wal', '-shm', '.lock']) rmSync(`${path}${suffix}`, { force: true })
}
