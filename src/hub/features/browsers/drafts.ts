import { BullpenError } from '../../../protocol/core/errors.ts'
import { secretIn } from '../../../protocol/core/secrets.ts'
import type { Parsed } from '../../../protocol/operations.ts'
import type { Caller, Scope, Tx } from '../../core/scope.ts'

// A browser's own storage does not outlast a restart of the hub, which gives the page a new origin.

const DRAFTS_KEPT = 500

declare module '../../../store/schema.ts' {
  interface Schema {
    drafts: { member_id: string; name: string; text: string }
  }
}

export async function listDrafts({ db }: Scope, caller: Caller): Promise<Record<string, string>> {
  const rows = await db.selectFrom('drafts').selectAll().where('member_id', '=', caller.id).execute()
  return Object.fromEntries(rows.map(({ name, text }) => [name, text]))
}

/** One that holds a secret stays in the browser alone. */
export async function setDrafts({ db }: Tx, caller: Caller, { drafts }: Parsed<'drafts.set'>): Promise<void> {
  for (const [name, text] of Object.entries(drafts)) {
    await db.deleteFrom('drafts').where('member_id', '=', caller.id).where('name', '=', name).execute()
    if (text !== '' && !secretIn(text))
      await db.insertInto('drafts').values({ member_id: caller.id, name, text }).execute()
  }
  const kept = await db.selectFrom('drafts').select('name').where('member_id', '=', caller.id).execute()
  if (kept.length > DRAFTS_KEPT)
    throw new BullpenError('limit_exceeded', `A member is limited to ${DRAFTS_KEPT} drafts.`)
}
