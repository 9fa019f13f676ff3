import Database from 'better-sqlite3'
import { BullpenError, explain } from '../protocol/core/errors.ts'

/** SQLite's native part is made by an install script, and for one version of Node. It is loaded at the first open. */
export function openSqliteFile(path: string, options?: Database.Options): Database.Database {
  try {
    return new Database(path, options)
  } catch (error) {
    if (!/Could not locate the bindings file|NODE_MODULE_VERSION/.test(explain(error))) throw error
    throw new BullpenError(
      'invalid_settings',
      'SQLite is not built for this Node. npm has skipped its install script, or Node has changed since.',
      'Run `npm rebuild better-sqlite3 --ignore-scripts=false` where Bullpen is installed, with `-g` for a global install.',
    )
  }
}
