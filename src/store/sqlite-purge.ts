import { appendFileSync, statSync } from 'node:fs'
import type Database from 'better-sqlite3'
import { orUndefined } from '../lib/or-undefined.ts'
import { explain } from '../protocol/core/errors.ts'

/** About the size at which SQLite starts the write-ahead log over: 1,000 pages and their headers. */
const LOG_BYTES = 4 * 1024 * 1024
/** Up to this size, writing the store afresh holds the hub up for a fraction of a second. */
const REWRITTEN_BYTES = 32 * 1024 * 1024

/**
 * `secure_delete` zeroes rows and pages as they are freed. That leaves the log, and the old places of rows that SQLite
 * has moved within a page, which only writing the whole file afresh clears.
 */
export function purge(file: Database.Database): string[] {
  const pragma = (name: string) => Number(file.pragma(name, { simple: true }))
  const isSmall = pragma('page_count') * pragma('page_size') <= REWRITTEN_BYTES
  try {
    if (isSmall) file.exec('vacuum')
    return [
      ...(emptyLog(file) ? [] : ["Another program is reading the store, so SQLite's log may hold it. Do this again."]),
      ...(isSmall ? [] : [STRAY_PIECES]),
    ]
  } catch (error) {
    return [`SQLite's files could not be cleared: ${explain(error)}. Do this again.`]
  }
}

const STRAY_PIECES =
  'In a store of this size, a stray piece can stay in the unused part of a page. A backup and restore clears that.'

/** Moves the log into the store and cuts it off. False if a reader kept it from doing so. */
export function emptyLog(file: Database.Database): boolean {
  const isBusy = file.pragma('wal_checkpoint(truncate)', { simple: true }) !== 0
  growLog(`${file.name}-wal`)
  return !isBusy
}

/**
 * A commit that makes the log longer takes twice as long to sync as one that overwrites it, so the log is given its
 * usual size at once. SQLite reads no further than the last frame whose checksum holds, so the zeros mean nothing to it.
 */
function growLog(path: string): void {
  // On a full disk it grows as it is needed.
  orUndefined(() => appendFileSync(path, Buffer.alloc(Math.max(0, LOG_BYTES - statSync(path).size)), { flush: true }))
}
