import pg from 'pg'
import { BullpenError, systemCode } from '../../protocol/core/errors.ts'

/** The database failed, rather than one statement: the whole transaction is over. */
export class DatabaseFailure extends BullpenError {}

// SQLSTATE classes and codes.
const CANNOT_WRITE = /^(53100|53200|58|XX)/
const AWAY = /^(08|57|40|53|55P03|25P03|25006)/
const MISCONFIGURED = /^(28|3D000|3F000|42501)/

/** Where a URL points, without its password. */
export function placeOf(url: string): string {
  const { host, port, database } = new pg.Client({ connectionString: url })
  return `${host}:${port}/${database}`
}

export function assertDatabaseUrl(url: string): void {
  try {
    if (/^postgres(ql)?:\/\//.test(url) && placeOf(url)) return
  } catch (error) {
    // It names a certificate file that cannot be read. Other errors would repeat the URL, and so its password.
    if (/^E[A-Z]+$/.test(systemCode(error) ?? ''))
      throw new BullpenError('invalid_settings', `Cannot use BULLPEN_DATABASE_URL: ${(error as Error).message}.`)
  }
  const hint = 'One looks like postgres://USER:PASSWORD@HOST:5432/DATABASE. Leave it unset to use SQLite.'
  throw new BullpenError('invalid_settings', 'BULLPEN_DATABASE_URL is not a PostgreSQL URL.', hint)
}

/** Gives undefined for the failure of a single statement, after which the connection is still good. */
export function asFailure(error: unknown, place: string): DatabaseFailure | undefined {
  const cause = (error as Error).message || systemCode(error)
  const state = error instanceof pg.DatabaseError ? (error.code ?? '') : undefined
  if (state === undefined || (AWAY.test(state) && !CANNOT_WRITE.test(state))) {
    const hint = 'Check that it is running, then try again. A change that was being committed may have been saved.'
    return new DatabaseFailure('unavailable', `PostgreSQL at ${place} is not available: ${cause}.`, hint)
  }
  if (CANNOT_WRITE.test(state)) {
    const hint = "Nothing of this request was saved. Check the database's free space and its log, then try again."
    return new DatabaseFailure('storage_failed', `The store could not be written: ${cause}.`, hint)
  }
  if (!MISCONFIGURED.test(state)) return undefined
  const hint = 'Check BULLPEN_DATABASE_URL. The database must exist, and the user must be able to create tables in it.'
  return new DatabaseFailure('invalid_settings', `PostgreSQL at ${place} refused: ${cause}.`, hint)
}
