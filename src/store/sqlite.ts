import { existsSync } from 'node:fs'
import type Database from 'better-sqlite3'
import { Kysely, sql } from 'kysely'
import { orUndefined } from '../lib/or-undefined.ts'
import { BullpenError, systemCode } from '../protocol/core/errors.ts'
import { lastSeq } from './event-log.ts'
import { GroupCommit } from './group-commit.ts'
import { tryLock } from './lock.ts'
import { assertSupported, MIGRATIONS, migrate } from './migrate.ts'
import type { Flavour, Migration } from './migrations/migration.ts'
import { run } from './prepared.ts'
import type { Db, Schema } from './schema.ts'
import { Dialect } from './sqlite-dialect.ts'
import { openSqliteFile } from './sqlite-file.ts'
import { emptyLog, purge } from './sqlite-purge.ts'
import type { SearchIndex, Store } from './store.ts'

const FLAVOUR: Flavour = {
  integer: 'integer',
  // The hub splits and folds the words itself, so the index only has to keep them apart.
  searchTables: `create virtual table search using fts5 (terms, content = '', detail = none, tokenize = 'ascii');
insert into search (search, rank) values ('secure-delete', 1)`,
}

const search: SearchIndex = {
  async add(db, documents) {
    const rows = JSON.stringify(documents.map(({ seq, terms }) => [seq, terms.join(' ')]))
    await sql`insert into search (rowid, terms) select value ->> 0, value ->> 1 from json_each(${rows})`.execute(db)
  },
  async remove(db, { seq, terms }) {
    await sql`insert into search (search, rowid, terms) values ('delete', ${BigInt(seq)}, ${terms.join(' ')})`.execute(
      db,
    )
  },
  matching(terms) {
    const query = terms.map((term) => `"${term}"`).join(' ')
    return sql`(select rowid as seq from search where search match ${query})`
  },
}

export interface SqliteOptions {
  now?: () => number
  migrations?: readonly Migration[]
}

/** Opens the store in one file, which one hub at a time may have. */
export async function openSqlite(path: string, options: SqliteOptions = {}): Promise<Store> {
  const { now = Date.now, migrations = MIGRATIONS } = options
  const unlock = tryLock(`${path}.lock`)
  if (!unlock) {
    const hint = 'Use that one, stop it with `bullpen down`, or set BULLPEN_HOME to another directory.'
    throw new BullpenError('conflict', `Another hub is already running on ${path}.`, hint)
  }

  const connections: Database.Database[] = []
  const close = () => {
    for (const connection of connections.toReversed()) connection.close()
    unlock()
  }
  try {
    const version = versionOf(path)
    assertSupported(version, migrations.length)
    const file = openSqliteFile(path)
    const writer = connect(file, connections, ['journal_mode = wal', 'synchronous = full', 'secure_delete = on'])
    await run(writer, 'begin immediate')
    await migrate(writer, FLAVOUR, migrations)
    await run(writer, 'commit')
    // Neither is a reason not to start on a full disk. The log holds erased words if the last hub died as it erased them.
    if (version > 0 && version < FIRST_TO_ERASE) orUndefined(() => file.exec('vacuum'))
    orUndefined(() => emptyLog(file))

    const commits = new GroupCommit({ shared: false, now, connect: (use) => use(writer), begin, asStorageFailure })
    return {
      db: connect(openSqliteFile(path, { readonly: true }), connections, []),
      shared: false,
      search,
      now,
      write: (work) => commits.write(work),
      onCommit: (listener) => commits.onCommit(listener),
      purge: () => commits.between(() => purge(file)),
      close: () => commits.close().then(close),
    }
  } catch (error) {
    close()
    throw asStorageFailure(error) ?? error
  }
}

/** Stores of earlier versions left what they deleted in their free pages. */
const FIRST_TO_ERASE = 17

/** Looks without writing, so that a store which is refused stays as it was. */
export function versionOf(path: string): number {
  if (!existsSync(path)) return 0
  const file = openSqliteFile(path, { readonly: true })
  try {
    if (!file.prepare(`select 1 from sqlite_master where name = 'meta'`).get()) return 0
    return Number(file.prepare(`select value from meta where key = 'version'`).pluck().get() ?? 0)
  } catch (error) {
    if (systemCode(error) !== 'SQLITE_NOTADB') throw error
    throw new BullpenError('store_incompatible', `${path} is not a Bullpen store.`, 'Restore it, or move it away.')
  } finally {
    file.close()
  }
}

function connect(file: Database.Database, connections: Database.Database[], pragmas: string[]): Db {
  connections.push(file)
  for (const pragma of [...pragmas, 'foreign_keys = on', 'cache_size = -8000']) file.pragma(pragma)
  return new Kysely<Schema>({ dialect: new Dialect(file) })
}

async function begin(db: Db, knownSeq: number | undefined): Promise<number> {
  await run(db, 'begin immediate')
  return knownSeq ?? lastSeq(db)
}

export function asStorageFailure(error: unknown): BullpenError | undefined {
  const code = systemCode(error) ?? ''
  if (!/^SQLITE_(FULL|IOERR|READONLY|CANTOPEN|CORRUPT|NOMEM|BUSY)/.test(code)) return undefined
  const cause = code === 'SQLITE_FULL' ? 'the disk is full' : `${(error as Error).message} (${code})`
  const hint = 'Nothing of this request was saved. Check the free space on the disk of BULLPEN_HOME, then try again.'
  return new BullpenError('storage_failed', `The store could not be written: ${cause}.`, hint, { cause: error })
}
