// What is kept of a change besides its state: its description, and what its checks printed.

import { isoTime } from '../../../lib/time.ts'
import type { ChangeCheck, Setback } from '../../../protocol/features/changes/change.ts'
import type { CheckRound } from '../../../protocol/features/changes/details.ts'
import type { Parsed } from '../../../protocol/operations.ts'
import { TEAM } from '../../core/audience.ts'
import type { Caller, Scope, Tx } from '../../core/scope.ts'
import { changeId, drivenIn, step } from './records.ts'
import type { ChangeRow } from './tables.ts'

export interface Details {
  description: string
  /** The latest first. */
  rounds: CheckRound[]
  setback: Setback | null
}

const ROUNDS_KEPT = 5
const hasFailed = ({ exitCode, excused }: ChangeCheck) => exitCode !== 0 && !excused

export async function detailsOf({ db }: Scope, { id }: Pick<ChangeRow, 'id'>): Promise<Details> {
  const row = await db.selectFrom('change_details').select('details').where('change_id', '=', id).executeTakeFirst()
  return row ? (JSON.parse(row.details) as Details) : { description: '', rounds: [], setback: null }
}

export async function noteDetails(
  tx: Tx,
  row: ChangeRow,
  { description, stage, checks, setback }: Omit<Parsed<'changes.note'>, 'root'>,
): Promise<void> {
  if (!description && !checks && !setback) return
  const before = await detailsOf(tx, row)
  const failures = before.rounds.filter((round) => round.checks.some(hasFailed))
  const after: Details = {
    description: description || before.description,
    rounds: checks ? [{ stage, at: isoTime(tx.now), checks }, ...failures].slice(0, ROUNDS_KEPT) : before.rounds,
    setback: setback ?? (checks ? null : before.setback),
  }
  const details = JSON.stringify(after)
  await tx.db
    .insertInto('change_details')
    .values({ change_id: row.id, details })
    .onConflict((conflict) => conflict.column('change_id').doUpdateSet({ details }))
    .execute()
  tx.emit({ type: 'change.noted', changeId: changeId.format(row.id) }, TEAM)
  if (!checks) return
  const [passed, failed] = [checks.filter(({ exitCode }) => exitCode === 0).length, checks.filter(hasFailed).length]
  await step(tx, row, { type: 'checked', checks: { passed, failed, excused: checks.length - passed - failed } })
}

export async function note(tx: Tx, caller: Caller, { root, ...noted }: Parsed<'changes.note'>): Promise<void> {
  const row = await drivenIn(tx, caller, root)
  if (row) await noteDetails(tx, row, noted)
}
