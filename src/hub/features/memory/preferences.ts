import { isoTime } from '../../../lib/time.ts'
import type { Preference } from '../../../protocol/features/memory/memory.ts'
import { gistOf, sameStatement } from '../../../protocol/features/memory/statements.ts'
import { prepared } from '../../../store/prepared.ts'
import type { MemberRow } from '../../../store/schema.ts'
import { messageId } from '../../core/ids.ts'
import { isPerson } from '../../core/members.ts'
import type { Posted } from '../../core/message-types.ts'
import type { Caller, Scope, Tx } from '../../core/scope.ts'
import { lastingPreferences } from './lasting.ts'

/** A schedule says the same each time, which would bring back a preference that has been forgotten or reversed. */
type Speaker = MemberRow & Pick<Caller, 'viaSchedule'>

const allPreferences = prepared((db) =>
  db
    .selectFrom('preferences')
    .select((eb) => {
      const person = eb.selectFrom('members').whereRef('members.id', '=', 'member_id').where('archived_at', 'is', null)
      return [person.select('name').as('person'), person.select('role').as('role')]
    })
    .selectAll('preferences')
    .orderBy('id'),
)

/** The preferences of the owners, and of these other people, oldest first. */
export async function preferencesFor({ db }: Scope, people: string[] = []) {
  const rows = await allPreferences(db, {})
  const view = ({ id, person, text, source, created_at }: (typeof rows)[number]): Preference => {
    return { id: `p${id}`, person: person ?? '', text, source, createdAt: isoTime(created_at) }
  }
  const named = rows.filter(({ member_id, role }) => role !== null && people.includes(member_id))
  return {
    owners: rows.filter(({ role }) => role === 'owner').map(view),
    speakers: named.filter(({ role }) => role !== 'owner').map(view),
    named: named.map(view),
  }
}

export async function heldPreferences(scope: Scope, people: string[]) {
  const { owners, speakers } = await preferencesFor(scope, people)
  return { owners, speakers }
}

/** Says whether it is new. One that contradicts an earlier one takes its place. */
export async function addPreference(tx: Tx, person: MemberRow, text: string, source: string | null): Promise<boolean> {
  const { subject } = gistOf(text)
  const known = await tx.db
    .selectFrom('preferences')
    .select(['id', 'text'])
    .where('member_id', '=', person.id)
    .execute()
  const earlier = known.find((row) => gistOf(row.text).subject === subject)
  if (earlier && sameStatement(earlier.text, text)) return false
  if (earlier) await remove(tx, person, earlier.id)
  const id = tx.nextSeq()
  await tx.db.insertInto('preferences').values({ id, member_id: person.id, text, source, created_at: tx.now }).execute()
  tx.emit({ type: 'preference.changed', personId: person.id, preferenceId: `p${id}`, forgotten: false }, person.id, id)
  return true
}

export async function remove(tx: Tx, person: Pick<MemberRow, 'id'>, id: number): Promise<void> {
  await tx.db.deleteFrom('preferences').where('id', '=', id).execute()
  tx.emit({ type: 'preference.changed', personId: person.id, preferenceId: `p${id}`, forgotten: true }, person.id)
}

/** Keeps the lasting preferences in what someone has said to agents. */
export async function capturePreferences(tx: Tx, author: Speaker, text: string, source: string, to: string[] = []) {
  if (!tx.settings.capturePreferences || !isPerson(author) || author.viaSchedule) return
  for (const statement of lastingPreferences(text, to).slice(0, tx.settings.preferencesPerMessage))
    await addPreference(tx, author, statement, source)
}

/** What people say only to each other is none of their agents' business. */
export async function captureFromMessage(tx: Tx, author: Speaker, _input: unknown, posted: Posted): Promise<Posted> {
  const { message, wakes } = posted
  const agents = wakes.filter(({ member }) => member.kind === 'agent').map(({ member }) => member.name)
  if (agents.length > 0) await capturePreferences(tx, author, message.text, messageId.format(message.seq), agents)
  return posted
}
