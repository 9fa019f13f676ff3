import { randomInt } from 'node:crypto'
import { isoTime } from '../../../lib/time.ts'
import { BullpenError } from '../../../protocol/core/errors.ts'
import type { Grant } from '../../../protocol/core/grant.ts'
import { HUB_NAME } from '../../../protocol/core/names.ts'
import { type Approval, Judgement, type Question } from '../../../protocol/features/approvals/approval.ts'
import { ID_CHARACTERS, ID_LETTERS } from '../../../protocol/features/approvals/ids.ts'
import type { MemberRow } from '../../../store/schema.ts'
import type { Scope } from '../../core/scope.ts'
import type { ApprovalRow } from './tables.ts'

export type JoinedApproval = ApprovalRow & {
  agent: string
  agent_kind: MemberRow['kind']
  overseer: string
  decider: string | null
}

export function selectApprovals({ db }: Scope) {
  return db
    .selectFrom('approvals')
    .innerJoin('members as agent', 'agent.id', 'approvals.member_id')
    .innerJoin('members as overseer', 'overseer.id', 'approvals.overseer_id')
    .leftJoin('members as decider', 'decider.id', 'approvals.decided_by')
    .selectAll('approvals')
    .select(['agent.name as agent', 'agent.kind as agent_kind', 'overseer.name as overseer', 'decider.name as decider'])
}

export function openApprovals(scope: Scope) {
  return selectApprovals(scope).where('state', '=', 'open').orderBy('seq')
}

export function openOffers(scope: Scope): Promise<JoinedApproval[]> {
  return openApprovals(scope).where('agent.name', '=', HUB_NAME).execute()
}

export function findApproval(scope: Scope, id: string): Promise<JoinedApproval | undefined> {
  return selectApprovals(scope).where('approvals.id', '=', id.toLowerCase()).executeTakeFirst()
}

export async function getApproval(scope: Scope, id: string): Promise<JoinedApproval> {
  const row = await findApproval(scope, id)
  if (row) return row
  throw new BullpenError('not_found', `No approval with the id "${id}".`, '`bullpen approvals` lists the open ones.')
}

/** Its overseer or an owner. Neither can be the agent that asked, or a guest. */
export function mayAnswer(member: MemberRow, approval: ApprovalRow): boolean {
  return member.role === 'owner' || member.id === approval.overseer_id
}

/** Only a workflow asks as a service, so no harness's tool can pass for one of these. */
export function judgementOf({ agent_kind, tool }: JoinedApproval): Judgement | null {
  return agent_kind === 'service' ? (Judgement.safeParse(tool).data ?? null) : null
}

/** The hub asks in its own name for nothing but grants. */
export function isOffer({ agent }: JoinedApproval): boolean {
  return agent === HUB_NAME
}

/** No turn waits for these, and no agent can answer them. */
export function isForPerson(approval: JoinedApproval): boolean {
  return isOffer(approval) || judgementOf(approval) !== null
}

export function grantsOf({ grants }: ApprovalRow): Grant[] {
  return JSON.parse(grants ?? '[]') as Grant[]
}

export function questionsOf({ questions }: ApprovalRow): Question[] | null {
  return questions === null ? null : (JSON.parse(questions) as Question[])
}

export function pathsOf({ paths }: Pick<ApprovalRow, 'paths'>): string[] {
  return JSON.parse(paths ?? '[]') as string[]
}

export function messagesOf({ messages }: ApprovalRow): number[] {
  return JSON.parse(messages) as number[]
}

export function toApproval(row: JoinedApproval): Approval {
  const { id, agent, overseer, tool, summary, detail, state, reason } = row
  const answers = row.answers === null ? null : (JSON.parse(row.answers) as string[][])
  const outcome = { state, answers, decidedBy: row.decider, reason }
  return {
    id,
    agent,
    overseer,
    tool,
    summary,
    detail,
    questions: questionsOf(row),
    judgement: judgementOf(row),
    grants: grantsOf(row),
    root: row.root,
    offer: isOffer(row),
    ...outcome,
    createdAt: isoTime(row.created_at),
  }
}

/** Ids are random and never reused, so a slip of the finger is unlikely to answer another request. */
export async function freeId(scope: Scope): Promise<string> {
  const pick = (from: string) => from[randomInt(from.length)]
  for (let length = 3; ; length++) {
    const id = pick(ID_LETTERS) + Array.from({ length }, () => pick(ID_CHARACTERS)).join('')
    if (!(await findApproval(scope, id))) return id
  }
}
