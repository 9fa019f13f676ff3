import { sql } from 'kysely'
import { BullpenError } from '../protocol/core/errors.ts'
import { team } from './migrations/001-team.ts'
import { standingTeam } from './migrations/002-standing-team.ts'
import { machines } from './migrations/003-machines.ts'
import { supervision } from './migrations/004-supervision.ts'
import { spend } from './migrations/005-spend.ts'
import { knowledge } from './migrations/006-knowledge.ts'
import { runs } from './migrations/007-runs.ts'
import { watches } from './migrations/008-watches.ts'
import { learning } from './migrations/009-learning.ts'
import { grants } from './migrations/010-grants.ts'
import { plainNames } from './migrations/011-plain-names.ts'
import { changes } from './migrations/012-changes.ts'
import { viewed } from './migrations/013-viewed.ts'
import { comments } from './migrations/014-comments.ts'
import { turnRecords } from './migrations/015-turn-records.ts'
import { attachments } from './migrations/016-attachments.ts'
import { edits } from './migrations/017-edits.ts'
import { search } from './migrations/018-search.ts'
import { requestKeys } from './migrations/019-request-keys.ts'
import { usageByWorkflow } from './migrations/020-usage-by-workflow.ts'
import { accounts } from './migrations/021-accounts.ts'
import { reach } from './migrations/022-reach.ts'
import { moves } from './migrations/023-moves.ts'
import type { Flavour, Migration } from './migrations/migration.ts'
import type { Db } from './schema.ts'

/** A store's version is the number of these that it has run. A released one is never edited. */
export const MIGRATIONS: readonly Migration[] = [
  team,
  standingTeam,
  machines,
  supervision,
  spend,
  knowledge,
  runs,
  watches,
  learning,
  grants,
  plainNames,
  changes,
  viewed,
  comments,
  turnRecords,
  attachments,
  edits,
  search,
  requestKeys,
  usageByWorkflow,
  accounts,
  reach,
  moves,
]

export function assertSupported(version: number, supported: number): void {
  if (version <= supported) return
  throw new BullpenError(
    'store_incompatible',
    `The store was written by a newer Bullpen (format ${version}; this one reads up to ${supported}).`,
    'Upgrade Bullpen. The store has not been changed.',
  )
}

/** Brings a store up to date, inside the caller's transaction. */
export async function migrate(db: Db, flavour: Flavour, migrations: readonly Migration[]): Promise<void> {
  await sql.raw(`create table if not exists meta (key text primary key, value ${flavour.integer} not null)`).execute(db)
  const found = await db.selectFrom('meta').select('value').where('key', '=', 'version').executeTakeFirst()
  const version = found?.value ?? 0
  assertSupported(version, migrations.length)
  if (version === migrations.length) return

  const statements = migrations.slice(version).flatMap((migration) => migration(flavour).split(/;$/m))
  for (const statement of statements.filter((text) => text.trim() !== '')) await sql.raw(statement).execute(db)
  await db
    .insertInto('meta')
    .values({ key: 'version', value: migrations.length })
    .onConflict((conflict) => conflict.column('key').doUpdateSet({ value: migrations.length }))
    .execute()
}
