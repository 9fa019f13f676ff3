import { createDatabase, postgresPrograms, startCluster } from '../test/support/postgres.ts'
import type { Figure } from './figures.ts'

export interface Database {
  name: string
  /** The value of BULLPEN_DATABASE_URL for an empty store. */
  newUrl(): Promise<string | undefined>
}

export async function onEachDatabase(measure: (database: Database) => Promise<Figure[]>): Promise<Figure[]> {
  const figures = await measure({ name: 'SQLite', newUrl: async () => undefined })
  if (!postgresPrograms()) return [...figures, { measure: 'PostgreSQL', result: 'not measured: it is not installed' }]
  const cluster = await startCluster({ fsync: true })
  try {
    return [...figures, ...(await measure({ name: 'PostgreSQL', newUrl: () => createDatabase(cluster.url) }))]
  } finally {
    await cluster.remove()
  }
}
