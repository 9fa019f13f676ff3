import { BullpenError } from '../../../protocol/core/errors.ts'
import { type Erasure, mapProse, rewriteEvents, scrubbed } from '../../core/erasure.ts'
import type { Tx } from '../../core/scope.ts'
import { closeApproval } from './close.ts'
import { messagesOf } from './records.ts'
import { removeRule, ruleId } from './rules.ts'

const ASKED = ['summary', 'detail', 'question', 'label', 'description']
const ANSWERED = ['reason', 'answers']

/** What was asked is the record of what was allowed, so it loses only secrets, unless an owner deletes the request itself. */
export async function eraseFromApprovals(tx: Tx, erasure: Erasure): Promise<string[]> {
  const { message, by, since, readers, scrub } = erasure
  if (!by) return []
  const rows = await tx.db
    .selectFrom('approvals')
    .selectAll()
    .where('member_id', 'in', [...readers, message?.author_id ?? by.id])
    .where((eb) => eb('closed_at', 'is', null).or('closed_at', '>=', since.at))
    .execute()
  for (const row of rows) {
    const isCarrier = messagesOf(row).includes(message?.seq ?? 0)
    if (isCarrier && !(erasure.deleted && by.role === 'owner'))
      throw new BullpenError(
        'forbidden',
        `That is the request ${row.id}. It cannot be edited, and only an owner can erase it.`,
      )
    const asked = isCarrier ? scrub : erasure.scrubRare
    const request = scrubbed(row, { summary: asked, detail: asked, questions: asked, paths: asked })
    const changes = { ...request, ...scrubbed(row, { reason: scrub, answers: scrub }) }
    if (!isCarrier && Object.keys(changes).length === 0) continue
    await tx.db
      .updateTable('approvals')
      .set({ ...changes, id: row.id })
      .where('id', '=', row.id)
      .execute()
    await rewriteEvents(tx, { types: ['approval.opened', 'approval.closed'], seq: row.seq, ids: [row.id] }, (data) =>
      erasure.scrubJson(mapProse(data, ASKED, asked), ANSWERED),
    )
    // Nobody can judge a request of which a part is missing.
    if (row.state === 'open')
      await closeApproval(tx, row, { state: 'cancelled', reason: `${by.name} erased words of it` })
  }
  await dropRules(tx, erasure)
  return []
}

async function dropRules(tx: Tx, { readers, since, scrubRare }: Erasure): Promise<void> {
  if (readers.length === 0) return
  const rules = tx.db.selectFrom('approval_rules').selectAll().where('member_id', 'in', readers)
  for (const { id, subject } of await rules.where('id', '>', since.seq).execute()) {
    if (scrubRare(subject) !== subject) await removeRule(tx, ruleId.format(id))
  }
}
