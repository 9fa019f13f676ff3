// What each person has seen of a change, so that they can be shown what is new, and the same patch from file to file.

import { BullpenError } from '../../../protocol/core/errors.ts'
import type { Trees } from '../../../protocol/features/changes/change.ts'
import { Content, FilePatch } from '../../../protocol/features/changes/change.ts'
import type { Parsed } from '../../../protocol/operations.ts'
import type { MemberRow } from '../../../store/schema.ts'
import type { Call, Caller, Scope, Tx } from '../../core/scope.ts'
import { getMeant } from './find.ts'
import { askRunner, nameOf } from './records.ts'
import type { ChangeRow } from './tables.ts'

interface Look {
  patchId: string
  trees: Trees
}

interface Seen {
  /** The last few patches, the latest first. */
  looks: Look[]
  /** The version of each file that is marked as viewed. */
  viewed: Map<string, string>
}

const LOOKS_KEPT = 4
const VIEWED_KEPT = 10_000

export async function seenBy({ db }: Scope, row: ChangeRow, member: MemberRow): Promise<Seen> {
  const found = await db
    .selectFrom('change_looks')
    .selectAll()
    .where('change_id', '=', row.id)
    .where('member_id', '=', member.id)
    .executeTakeFirst()
  return {
    looks: JSON.parse(found?.looks ?? '[]') as Look[],
    viewed: new Map(JSON.parse(found?.viewed ?? '[]') as [string, string][]),
  }
}

async function save({ db }: Tx, row: ChangeRow, member: MemberRow, seen: Seen): Promise<void> {
  const columns = {
    looks: JSON.stringify(seen.looks.slice(0, LOOKS_KEPT)),
    viewed: JSON.stringify([...seen.viewed].slice(-VIEWED_KEPT)),
  }
  await db
    .insertInto('change_looks')
    .values({ change_id: row.id, member_id: member.id, ...columns })
    .onConflict((conflict) => conflict.columns(['change_id', 'member_id']).doUpdateSet(columns))
    .execute()
}

export async function recordLook(tx: Tx, row: ChangeRow, member: MemberRow, look: Look): Promise<Seen> {
  const { looks, viewed } = await seenBy(tx, row, member)
  const seen = { looks: [look, ...looks.filter(({ patchId }) => patchId !== look.patchId)], viewed }
  await save(tx, row, member, seen)
  return seen
}

export async function markViewed(
  tx: Tx,
  caller: Caller,
  { ref, path, version }: Parsed<'changes.viewed'>,
): Promise<void> {
  const row = await getMeant(tx, ref)
  const seen = await seenBy(tx, row, caller)
  if (version) seen.viewed.set(path, version)
  else seen.viewed.delete(path)
  await save(tx, row, caller, seen)
}

/** The trees of a patch that the caller has listed, and of the one that they listed before it. */
export async function listedBy(
  scope: Scope,
  row: ChangeRow,
  caller: Caller,
  patchId: string,
): Promise<{ trees: Trees; earlier: Trees | undefined }> {
  const { looks } = await seenBy(scope, row, caller)
  const at = looks.findIndex((look) => look.patchId === patchId)
  const look = looks[at]
  if (look) return { trees: look.trees, earlier: looks[at + 1]?.trees }
  throw new BullpenError('conflict', `${nameOf(row)} has changed since you were shown it.`, 'Look at it again.')
}

async function reading(call: Call, { ref, patchId, onlyNew }: { ref: string; patchId: string; onlyNew: boolean }) {
  const row = await call.write((tx) => getMeant(tx, ref))
  const { trees, earlier } = await listedBy(call.read(), row, call.caller, patchId)
  return { row, patch: { origin: row.origin, trees, earlier: onlyNew ? earlier : undefined } }
}

export async function patches(call: Call, { paths, whole, ...input }: Parsed<'changes.patches'>): Promise<FilePatch[]> {
  const { row, patch } = await reading(call, input)
  return FilePatch.array().parse(await askRunner(call, row, { kind: 'patches', ...patch, paths, whole }))
}

export async function content(call: Call, { path, side, skip, ...input }: Parsed<'changes.content'>): Promise<Content> {
  const { row, patch } = await reading(call, input)
  return Content.parse(await askRunner(call, row, { kind: 'content', ...patch, path, side, skip }))
}
