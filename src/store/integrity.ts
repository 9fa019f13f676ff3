import { openSqliteFile } from './sqlite-file.ts'

const FAULTS_REPORTED = 5

/** What SQLite finds wrong with a file. It only reads, so a hub may be running. */
export function damageIn(path: string): string[] {
  const file = openSqliteFile(path, { readonly: true })
  try {
    const pages = file.prepare<[], string>(`pragma integrity_check(${FAULTS_REPORTED})`).pluck().all()
    const references = file.prepare<[], string>('select distinct "table" from pragma_foreign_key_check').pluck().all()
    return [
      ...pages.filter((fault) => fault !== 'ok'),
      ...references.map((table) => `${table} refers to rows that are gone`),
    ]
  } finally {
    file.close()
  }
}
