import { type Grant, isSameGrant, type StoredGrant } from '../../../protocol/core/grant.ts'
import type { MemberRow } from '../../../store/schema.ts'
import { ALL_BUT_GUESTS } from '../../core/audience.ts'
import { noteAct } from '../../core/audit.ts'
import { numbered } from '../../core/ids.ts'
import type { Scope, Tx } from '../../core/scope.ts'

export const grantId = numbered('g', 'grant')

/** Every grant, or those that apply in one project. */
export async function listGrants({ db }: Scope, root?: string): Promise<StoredGrant[]> {
  const all = db
    .selectFrom('grants')
    .innerJoin('members', 'members.id', 'grants.created_by')
    .select(['grants.id', 'grants.kind', 'value', 'root', 'members.name as createdBy'])
    .orderBy('grants.id')
  const wanted = root === undefined ? all : all.where((eb) => eb('root', '=', root).or('root', 'is', null))
  return (await wanted.execute()).map((row) => ({ ...row, id: grantId.format(row.id) }))
}

export async function areStored(scope: Scope, root: string, grants: readonly Grant[]): Promise<boolean> {
  const stored = await listGrants(scope, root)
  return grants.every((grant) => stored.some((one) => isSameGrant(one, grant)))
}

export async function storeGrant(tx: Tx, author: MemberRow, root: string | null, grant: Grant): Promise<StoredGrant> {
  const known = (await listGrants(tx)).find((one) => one.root === root && isSameGrant(one, grant))
  if (known) return known
  const id = tx.nextSeq()
  await tx.db
    .insertInto('grants')
    .values({ id, root, ...grant, created_by: author.id, created_at: tx.now })
    .execute()
  tx.emit({ type: 'grant.changed', root }, ALL_BUT_GUESTS, id)
  noteAct(tx, author, `granted ${grant.kind} ${grant.value} in ${root ?? 'every project'}`)
  return { id: grantId.format(id), ...grant, root, createdBy: author.name }
}

export async function deleteGrant(tx: Tx, { id, root }: StoredGrant): Promise<void> {
  await tx.db.deleteFrom('grants').where('id', '=', grantId.parse(id)).execute()
  tx.emit({ type: 'grant.changed', root }, ALL_BUT_GUESTS)
}
