import type { TestProject } from 'vitest/node'
import { openPostgres } from '../../src/store/postgres/index.ts'
import { postgresPrograms, query, startCluster } from './postgres.ts'

/** Starts the cluster that the `postgres` project's tests share. Each test copies a store that is already migrated. */
export default async function setup(project: TestProject) {
  if (!postgresPrograms()) return undefined
  const cluster = await startCluster()
  try {
    await query(cluster.url, 'create database migrated')
    await (
      await openPostgres({ url: new URL('migrated', cluster.url).href, timeoutSeconds: 30, connections: 1 })
    ).close()
  } catch (error) {
    await cluster.remove()
    throw error
  }
  project.provide('cluster', cluster.url)
  return cluster.remove
}
