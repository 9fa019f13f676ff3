import { randomInt } from 'node:crypto'
import { BullpenError } from '../../protocol/errors.ts'
import type { Approval } from '../../protocol/records.ts'
import type { ApprovalRow } from '../../store/schema.ts'
import { audienceOf, OWNERS } from '../audience.ts'
import { assertSession } from '../credentials.ts'
import { holderOf } from '../hosts/holder.ts'
import { type Handlers, isoTime, reads, type Scope, type Tx, writes } from '../scope.ts'

export const approvalHandlers = {
  'approvals.request': writes(async (tx, caller, request) => {
    assertSession(caller)
    const known = await byKey(tx, caller.id, request.key)
    if (known) return toApproval(known)
    const seq = tx.nextSeq()
    const id = await freeId(tx)
    const undecided = { state: 'open', decided_by: null, reason: null } as const
    await tx.db
      .insertInto('approvals')
      .values({ id, seq, member_id: caller.id, ...request, ...undecided, created_at: tx.now })
      .execute()
    const approval = toApproval(await byId(tx, id))
    tx.emit({ type: 'approval.opened', memberId: caller.id, approval }, audienceOf(OWNERS, caller.id), seq)
    return approval
  }),

  'approvals.withdraw': writes(async (tx, caller, { key }) => {
    assertSession(caller)
    const row = await byKey(tx, caller.id, key)
    if (row?.state === 'open') await close(tx, row, { state: 'cancelled' })
    return {}
  }),

  'approvals.list': reads(async (scope, _caller, { closed }) => {
    const rows = await selectApprovals(scope)
      .where('state', closed ? '!=' : '=', 'open')
      .orderBy('seq', 'desc')
      .limit(closed ? 50 : 1000)
      .execute()
    return rows.reverse().map(toApproval)
  }),

  'approvals.answer': writes(async (tx, caller, { id, allow, reason }) => {
    const row = await byId(tx, id.toLowerCase())
    if (row.state !== 'open') {
      throw new BullpenError(
        'conflict',
        `Approval ${row.id} was already ${row.state}${row.decider ? ` by ${row.decider}` : ''}.`,
      )
    }
    return close(tx, row, { state: allow ? 'allowed' : 'denied', decided_by: caller.id, reason: reason ?? null })
  }),
} satisfies Partial<Handlers>

export async function cancelApprovals(tx: Tx, memberId: string): Promise<void> {
  const open = await selectApprovals(tx).where('state', '=', 'open').where('member_id', '=', memberId).execute()
  for (const row of open) await close(tx, row, { state: 'cancelled' })
}

async function close(tx: Tx, row: ApprovalRow, outcome: Partial<ApprovalRow>): Promise<Approval> {
  await tx.db.updateTable('approvals').set(outcome).where('id', '=', row.id).execute()
  const approval = toApproval(await byId(tx, row.id))
  const audience = audienceOf(OWNERS, row.member_id, await holderOf(tx, row.member_id))
  tx.emit({ type: 'approval.closed', memberId: row.member_id, approval }, audience)
  return approval
}

/** No look-alikes, and no vowels so that an id never reads as a word. */
const ID_CHARACTERS = 'bcdfghjkmnpqrstvwxz23456789'

/** Ids are random and never reused, so a slip of the finger is unlikely to answer another request. */
async function freeId({ db }: Scope): Promise<string> {
  for (let length = 4; ; length++) {
    const id = Array.from({ length }, () => ID_CHARACTERS[randomInt(ID_CHARACTERS.length)]).join('')
    if (!(await db.selectFrom('approvals').select('id').where('id', '=', id).executeTakeFirst())) return id
  }
}

function selectApprovals({ db }: Scope) {
  return db
    .selectFrom('approvals')
    .innerJoin('members as agent', 'agent.id', 'approvals.member_id')
    .leftJoin('members as decider', 'decider.id', 'approvals.decided_by')
    .selectAll('approvals')
    .select(['agent.name as agent', 'decider.name as decider'])
}

function byKey(scope: Scope, memberId: string, key: string) {
  return selectApprovals(scope).where('member_id', '=', memberId).where('key', '=', key).executeTakeFirst()
}

async function byId(scope: Scope, id: string) {
  const row = await selectApprovals(scope).where('approvals.id', '=', id).executeTakeFirst()
  if (row) return row
  throw new BullpenError('not_found', `No approval with the id "${id}".`, '`bullpen approvals` lists the open ones.')
}

function toApproval(row: ApprovalRow & { agent: string; decider: string | null }): Approval {
  const { id, agent, tool, summary, detail, state, reason } = row
  return { id, agent, tool, summary, detail, state, decidedBy: row.decider, reason, createdAt: isoTime(row.created_at) }
}
