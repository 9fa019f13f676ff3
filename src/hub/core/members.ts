import { BullpenError } from '../../protocol/core/errors.ts'
import { HUB_NAME, nameKey, suggest } from '../../protocol/core/names.ts'
import type { Member } from '../../protocol/core/records.ts'
import { prepared } from '../../store/prepared.ts'
import type { MemberRow } from '../../store/schema.ts'
import { TEAM } from './audience.ts'
import { hooks } from './feature.ts'
import { randomId } from './ids.ts'
import type { Scope, Tx } from './scope.ts'

const withId = prepared((db, { id }: { id: string }) => db.selectFrom('members').selectAll().where('id', '=', id))

const withName = prepared((db, { key }: { key: string }) =>
  db
    .selectFrom('members')
    .innerJoin('names', 'names.member_id', 'members.id')
    .selectAll('members')
    .where('names.key', '=', key),
)

/** Finds a member by id, by name, or by a former name that nobody has taken since. */
export async function findMember({ db }: Scope, ref: string): Promise<MemberRow | undefined> {
  const bare = ref.replace(/^@/, '')
  return (await (bare.includes('.') ? withId(db, { id: bare }) : withName(db, { key: nameKey(bare) })))[0]
}

/** The member who has this name now, if any. */
export async function currentHolder(scope: Scope, name: string): Promise<MemberRow | undefined> {
  const member = await findMember(scope, name)
  return member && nameKey(member.name) === nameKey(name) ? member : undefined
}

export async function getMember(scope: Scope, ref: string): Promise<MemberRow> {
  const member = await findMember(scope, ref)
  if (member) return member
  const name = ref.replace(/^@/, '')
  const hints = [...hooks(scope, 'hintForName').map((hintFor) => hintFor(name)), await suggestMember(scope, name)]
  const hint = hints.filter(Boolean).join(' ') || '`bullpen member list` shows who is on the team.'
  throw new BullpenError('not_found', `No member named "${name}".`, hint)
}

export async function getActiveMember(scope: Scope, ref: string): Promise<MemberRow> {
  const member = await getMember(scope, ref)
  if (member.archived_at === null) return member
  const hint = `An owner can bring it back with \`bullpen member adopt ${member.name}\`.`
  throw new BullpenError('conflict', `${member.name} is archived.`, hint)
}

/** The owners who have not left, the first of them first. */
export function selectOwners({ db }: Scope) {
  const owners = db.selectFrom('members').selectAll().where('role', '=', 'owner')
  return owners.where('archived_at', 'is', null).orderBy('created_at')
}

export async function suggestMember({ db }: Scope, name: string): Promise<string | null> {
  const rows = await db.selectFrom('members').select('name').where('archived_at', 'is', null).execute()
  const names = rows.map((row) => row.name)
  return suggest(name, names)
}

export function isPerson({ kind, role }: MemberRow): boolean {
  return kind === 'human' && role !== 'guest'
}

/** The hub's own member and runners: they carry out the team's work but take no part in its talk. */
export function isMachinery(member: Pick<MemberRow, 'name' | 'role'>): boolean {
  return member.role === 'runner' || member.name === HUB_NAME
}

export async function addMember(tx: Tx, fields: Pick<MemberRow, 'name' | 'kind' | 'role'>): Promise<MemberRow> {
  await assertNameFree(tx, fields.name)
  const member: MemberRow = { id: randomId('u'), ...fields, created_at: tx.now, archived_at: null }
  await tx.db.insertInto('members').values(member).execute()
  await pointName(tx, member.name, member.id)
  tx.emit({ type: 'member.created', memberId: member.id, member: member.name }, TEAM)
  return member
}

/** A guest that nobody can sign in as, so that every surface and every briefing shows its words as outside text. */
export async function outsider(tx: Tx, wanted: string): Promise<MemberRow> {
  for (let number = 1; ; number++) {
    const name = `${wanted}${number === 1 ? '' : `-${number}`}`
    const holder = await findMember(tx, name)
    if (!holder) return addMember(tx, { name, kind: 'service', role: 'guest' })
    if (holder.role === 'guest' && holder.kind === 'service') return holder
  }
}

export async function assertNameFree(scope: Scope, name: string): Promise<void> {
  const holder = await currentHolder(scope, name)
  if (!holder) return
  const adopt = `Pick another, or take over its name and inbox with \`bullpen member adopt ${holder.name}\`.`
  throw new BullpenError(
    'conflict',
    `The name "${holder.name}" is taken.`,
    isMachinery(holder) ? 'Pick another.' : adopt,
  )
}

/** A member's name is not free while they are away or archived, and neither is a former one that still reaches them. */
export async function assertFreeForGuest(scope: Scope, name: string, self?: MemberRow): Promise<void> {
  const holder = await findMember(scope, name)
  if (holder && holder.id !== self?.id) throw new BullpenError('conflict', `The name "${name}" is taken.`)
}

export async function pointName(tx: Tx, name: string, memberId: string): Promise<void> {
  await tx.db
    .insertInto('names')
    .values({ key: nameKey(name), member_id: memberId })
    .onConflict((conflict) => conflict.column('key').doUpdateSet({ member_id: memberId }))
    .execute()
}

/** Members, each with the time until which a host holds it. */
export function selectMembers({ db }: Scope) {
  return db
    .selectFrom('members')
    .leftJoin('leases', 'leases.member_id', 'members.id')
    .leftJoin('hosts', 'hosts.id', 'leases.host_id')
    .selectAll('members')
    .select('hosts.live_until')
}

export function toMember(row: MemberRow & { live_until: number | null }, now: number): Member {
  const { id, name, kind, role } = row
  if (row.archived_at !== null) return { id, name, kind, role, presence: 'archived' }
  return { id, name, kind, role, presence: (row.live_until ?? 0) > now ? 'live' : 'dormant' }
}

export async function viewMember(scope: Scope, id: string): Promise<Member> {
  return toMember(await selectMembers(scope).where('members.id', '=', id).executeTakeFirstOrThrow(), scope.now)
}
