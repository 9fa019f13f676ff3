import { z } from 'zod'
import { tryJson } from '../../lib/json.ts'
import { BullpenError } from '../../protocol/core/errors.ts'
import { VERSION } from '../../protocol/core/version.ts'
import { MIGRATIONS } from '../migrate.ts'
import { badExport } from './refusals.ts'
import { type Destination, ROWS_PER_BATCH, type Row, type Snapshot, type Table, type Transfers } from './tables.ts'

// JSON Lines: a header, then one line for each row, then the counts, without which the file is taken to be cut short.
const FORMAT = 'bullpen-export'
const FORMAT_VERSION = 1

const Header = z.object({ format: z.literal(FORMAT), version: z.int(), schema: z.int().positive() })
const Entry = z.union([
  z.object({ table: z.string(), row: z.record(z.string(), z.union([z.string(), z.number(), z.null()])) }),
  z.object({ end: z.record(z.string(), z.int()) }),
])

/** Rows by table. */
export type Counts = Record<string, number>

/** Gives the text of an export piece by piece, and keeps `counts` up to date. */
export async function* exportText(snapshot: Snapshot, counts: Counts): AsyncGenerator<string> {
  const header = { format: FORMAT, version: FORMAT_VERSION, schema: snapshot.version, bullpen: VERSION }
  yield `${JSON.stringify({ ...header, createdAt: new Date().toISOString() })}\n`
  for (const table of snapshot.tables) {
    counts[table] = 0
    for await (const rows of snapshot.rows(table)) {
      counts[table] += rows.length
      yield rows.map((row) => `${JSON.stringify({ table, row: withoutIndex(table, row) })}\n`).join('')
    }
  }
  yield `${JSON.stringify({ end: counts })}\n`
}

/** The search index is left behind, so the export says that nothing has been indexed. */
function withoutIndex(table: string, row: Row): Row {
  return table === 'meta' && row.key === 'indexed_seq' ? { ...row, value: 0 } : row
}

export async function importLines(transfers: Transfers, lines: AsyncIterable<string>, replace: boolean) {
  const values = numbered(lines)
  const counts: Counts = {}
  try {
    const version = schemaOf((await values.next()).value?.value)
    await transfers.load({ version, replace, fill: (destination) => fill(destination, values, counts) })
    return counts
  } finally {
    await values.return(undefined)
  }
}

async function* numbered(lines: AsyncIterable<string>): AsyncGenerator<{ number: number; value: unknown }, undefined> {
  let number = 0
  for await (const line of lines) {
    number++
    if (line.trim() === '') continue
    const value = tryJson(line)
    if (value === undefined) throw badExport(`line ${number} is not JSON`)
    yield { number, value }
  }
  return undefined
}

function schemaOf(first: unknown): number {
  const { data: header } = Header.safeParse(first)
  if (!header) throw badExport('it does not start as a Bullpen export does')
  if (header.version <= FORMAT_VERSION && header.schema <= MIGRATIONS.length) return header.schema
  throw new BullpenError('store_incompatible', 'The export was written by a newer Bullpen.', 'Upgrade Bullpen.')
}

async function fill(destination: Destination, values: ReturnType<typeof numbered>, counts: Counts): Promise<void> {
  const tables = new Map(destination.tables.map((table) => [table.name, table]))
  for (const name of tables.keys()) counts[name] = 0
  let batch: { table: Table; rows: Row[] } | undefined
  let declared: Counts | undefined

  for await (const { number, value } of values) {
    const { data: entry } = Entry.safeParse(value)
    if (!entry || declared) throw badExport(`line ${number} ${declared ? 'comes after the end' : 'is not a row'}`)
    if ('end' in entry) {
      declared = entry.end
      continue
    }
    const table = tables.get(entry.table)
    const fault = table ? faultOf(table, entry.row) : `there is no table "${entry.table}"`
    if (!table || fault) throw badExport(`on line ${number}, ${fault}`)
    if (batch?.table !== table || batch.rows.length === ROWS_PER_BATCH) {
      if (batch) await destination.insert(batch.table, batch.rows)
      batch = { table, rows: [] }
    }
    batch.rows.push(entry.row)
    counts[table.name] = (counts[table.name] ?? 0) + 1
  }
  assertComplete(counts, declared)
  if (batch) await destination.insert(batch.table, batch.rows)
}

/** SQLite would take anything for any column, and PostgreSQL would then refuse it at the next move. */
function faultOf({ name, columns }: Table, row: Row): string | undefined {
  const wrong = columns.find((column) => !fits(column.type, row[column.name]))
  if (wrong) return `${name}.${wrong.name} is missing or is not valid ${wrong.type}`
  return Object.keys(row).length > columns.length ? `the row has a column that ${name} does not` : undefined
}

function fits(type: Table['columns'][number]['type'], value: Row[string] | undefined): boolean {
  if (value === null) return true
  if (type === 'text') return typeof value === 'string' && value.isWellFormed() && !value.includes('\0')
  return type === 'integer' ? Number.isSafeInteger(value) : typeof value === 'number'
}

function assertComplete(counts: Counts, declared: Counts | undefined): void {
  if (!declared) throw badExport('it is cut short')
  for (const table of new Set([...Object.keys(counts), ...Object.keys(declared)])) {
    if (declared[table] === undefined) throw badExport(`the table ${table} is missing`)
    if (declared[table] !== counts[table])
      throw badExport(`it should hold ${declared[table]} rows of ${table}, and holds ${counts[table] ?? 0}`)
  }
}
