import type { Settings } from '../../protocol/settings.ts'
import { MIGRATIONS } from '../migrate.ts'

export type Row = Record<string, string | number | null>

/** A table as the database's own catalogue describes it, so that one added by a migration cannot be forgotten. */
export interface Table {
  name: string
  columns: { name: string; type: 'integer' | 'real' | 'text' }[]
}

/** One consistent view of a store that may be in use. */
export interface Snapshot {
  version: number
  tables: string[]
  /** In batches, in the order of the primary key. */
  rows(table: string): AsyncIterable<Row[]>
}

/** The empty tables of a store at some version. References are checked at the end, so rows may come in any order. */
export interface Destination {
  tables: Table[]
  insert(table: Table, rows: Row[]): Promise<void>
}

export interface Loading {
  version: number
  /** Whether a team that is there already may be replaced. */
  replace: boolean
  fill(destination: Destination): Promise<void>
}

/** A store as a whole. */
export interface Transfers {
  read<T>(use: (snapshot: Snapshot) => Promise<T>): Promise<T>
  /** Puts a new store in place, migrated to the present version; or fails, and changes nothing. */
  load(loading: Loading): Promise<void>
}

export const ROWS_PER_BATCH = 200

/** The search index differs by database, and the hub builds it again from the messages. */
export function isDerived(table: string): boolean {
  return /^search(_(config|content|data|docsize|idx))?$/.test(table)
}

/** Whether a table is someone else's. Those of a newer Bullpen cannot be told apart, so there none is. */
export function isForeign(table: string, version: number): boolean {
  if (table === 'meta' || isDerived(table) || version > MIGRATIONS.length) return false
  const statements = MIGRATIONS.slice(0, version).map((migration) => migration({ integer: '', searchTables: '' }))
  const made = statements.join('\n').matchAll(/(?:create table(?: if not exists)?|rename to)\s+"?(\w+)/gi)
  return ![...made].some(([, name]) => name === table)
}

export function quoted(name: string): string {
  return `"${name.replaceAll('"', '""')}"`
}

export async function transfersOf(path: string, settings: Settings): Promise<Transfers> {
  const { databaseUrl: url, databaseTimeoutSeconds: timeoutSeconds } = settings
  if (url === undefined) return (await import('./sqlite.ts')).sqliteTransfers(path)
  return (await import('./postgres.ts')).postgresTransfers({ url, timeoutSeconds })
}
