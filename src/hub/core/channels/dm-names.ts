import type { SelectQueryBuilder } from 'kysely'
import type { Schema } from '../../../store/schema.ts'

/** The present names of a DM's two members. Both are null for a named channel. */
export interface DmNames {
  a: string | null
  b: string | null
}

/** For `$call`, on a query that has joined `channels`. */
export function withDmNames<Tables, Joined extends keyof Tables, Row>(
  query: SelectQueryBuilder<Tables, Joined, Row>,
): SelectQueryBuilder<Tables, Joined, Row & DmNames> {
  // Kysely cannot check a join against tables that are a type parameter.
  const named = (query as unknown as SelectQueryBuilder<Schema, 'channels', object>)
    .leftJoin('members as a', 'a.id', 'channels.dm_a')
    .leftJoin('members as b', 'b.id', 'channels.dm_b')
    .select(['a.name as a', 'b.name as b'])
  return named as unknown as SelectQueryBuilder<Tables, Joined, Row & DmNames>
}

export function dmOf({ a, b }: DmNames): [string, string] | null {
  return a && b ? [a, b] : null
}
