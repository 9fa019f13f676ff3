import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { inject, onTestFinished } from 'vitest'
import { openPostgres } from '../../src/store/postgres/index.ts'
import { openSqlite } from '../../src/store/sqlite.ts'
import { temporaryDirectory } from './files.ts'
import { createDatabase, query } from './postgres.ts'

export const newSqlitePath = () => join(temporaryDirectory(), 'bullpen.db')

/** A database in the `postgres` project's cluster. By default it holds an empty store. */
export async function newDatabase(options = 'template migrated strategy file_copy') {
  const url = await createDatabase(inject('cluster'), options)
  onTestFinished(async () => {
    await query(inject('cluster'), `drop database ${new URL(url).pathname.slice(1)} with (force)`)
  })
  return url
}

export async function newStorePlace() {
  return inject('cluster') ? newDatabase() : newSqlitePath()
}

/** Everything that a closed store holds, to look for text in. */
export async function contentsOf(place: string): Promise<string> {
  if (!place.startsWith('postgres://')) return readFileSync(place, 'latin1')
  return (await query(place, `select schema_to_xml('public', true, false, '')::text as text`))[0].text
}

export function openAt(place: string, options = {}) {
  if (!place.startsWith('postgres://')) return openSqlite(place, options)
  return openPostgres({ url: place, timeoutSeconds: 30, connections: 4, ...options })
}
