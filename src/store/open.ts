import type { Settings } from '../protocol/settings.ts'
import type { Store } from './store.ts'

/** Opens PostgreSQL if the settings name it, and otherwise SQLite at `path`. Only that one's driver is loaded. */
export async function openStore(path: string, settings: Settings): Promise<Store> {
  const { databaseUrl: url, databaseTimeoutSeconds: timeoutSeconds, databaseConnections: connections } = settings
  if (url === undefined) return (await import('./sqlite.ts')).openSqlite(path)
  return (await import('./postgres/index.ts')).openPostgres({ url, timeoutSeconds, connections })
}
