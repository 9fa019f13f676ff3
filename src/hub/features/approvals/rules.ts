import { BullpenError } from '../../../protocol/core/errors.ts'
import type { ApprovalRule } from '../../../protocol/features/approvals/approval.ts'
import type { MemberRow } from '../../../store/schema.ts'
import { OWNERS } from '../../core/audience.ts'
import { numbered } from '../../core/ids.ts'
import type { Scope, Tx } from '../../core/scope.ts'
import { pathsOf } from './records.ts'
import type { ApprovalRow } from './tables.ts'

export const ruleId = numbered('r', 'rule')

const SUBJECT_CHARACTERS = 2000

type Request = Pick<ApprovalRow, 'member_id' | 'tool' | 'detail' | 'paths' | 'questions' | 'grants'>

/** A rule is narrow: one agent, one tool, and these very files or this very command. No patterns. */
function subjectOf(request: Request): string {
  return pathsOf(request).length > 0 ? pathsOf(request).join('\n') : request.detail
}

export async function ruleFor(
  { db }: Scope,
  request: Request,
): Promise<{ id: number; created_by: string } | undefined> {
  // A rule allowed a command, not its leaving the sandbox.
  if (request.questions !== null || request.grants !== null) return undefined
  return db
    .selectFrom('approval_rules')
    .select(['id', 'created_by'])
    .where('member_id', '=', request.member_id)
    .where('tool', '=', request.tool)
    .where('subject', '=', subjectOf(request))
    .executeTakeFirst()
}

export function assertRuleIsPossible(author: MemberRow, request: Request): void {
  const hint = 'Allow it this once instead.'
  if (author.kind !== 'human') throw new BullpenError('forbidden', 'Only a person can store a rule.', hint)
  if (request.questions === null && subjectOf(request).length <= SUBJECT_CHARACTERS) return
  throw new BullpenError('invalid_input', 'No rule can be made of a question or of so long a request.', hint)
}

export async function storeRule(tx: Tx, author: MemberRow, request: Request): Promise<void> {
  if (await ruleFor(tx, request)) return
  const { member_id, tool } = request
  const id = tx.nextSeq()
  await tx.db
    .insertInto('approval_rules')
    .values({ id, member_id, tool, subject: subjectOf(request), created_by: author.id })
    .execute()
  tx.emit({ type: 'rule.changed', ruleId: ruleId.format(id) }, OWNERS, id)
}

export async function listRules({ db }: Scope): Promise<ApprovalRule[]> {
  const rows = await db
    .selectFrom('approval_rules')
    .innerJoin('members as agent', 'agent.id', 'approval_rules.member_id')
    .innerJoin('members as author', 'author.id', 'approval_rules.created_by')
    .select(['approval_rules.id', 'agent.name as agent', 'tool', 'subject', 'author.name as createdBy'])
    .orderBy('approval_rules.id')
    .execute()
  return rows.map((row) => ({ ...row, id: ruleId.format(row.id) }))
}

export async function removeRule(tx: Tx, id: string): Promise<ApprovalRule> {
  const rule = (await listRules(tx)).find((one) => one.id === id)
  if (!rule) throw ruleId.missing(id)
  await tx.db.deleteFrom('approval_rules').where('id', '=', ruleId.parse(id)).execute()
  tx.emit({ type: 'rule.changed', ruleId: id }, OWNERS)
  return rule
}
