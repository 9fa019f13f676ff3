import { BullpenError } from '../../protocol/core/errors.ts'
import { Requirements } from './wire.ts'

/** From asking least to asking most. */
const POLICIES = ['never', 'on-request', 'untrusted']

interface Server {
  send(method: string, params: object | undefined): Promise<unknown>
}

/** What a company's managed settings allow. A Codex that is too old to say has none. */
export async function requirementsOf(server: Server): Promise<Requirements> {
  const answer = await server.send('configRequirements/read', undefined).catch(() => undefined)
  return Requirements.safeParse(answer).data?.requirements
}

/** Where they forbid a policy, the next one that asks more takes its place. Bullpen's rules then answer what it asks. */
export function allowedBy<Access extends { approvalPolicy: string; approvalsReviewer: string }>(
  requirements: Requirements,
  access: Access,
): Access {
  const { allowedApprovalPolicies: policies, allowedApprovalsReviewers: reviewers } = requirements ?? {}
  const approvalPolicy = POLICIES.slice(POLICIES.indexOf(access.approvalPolicy)).find((one) => policies?.includes(one))
  if (policies && !approvalPolicy) {
    const message = `Codex's managed settings allow no approval policy as strict as "${access.approvalPolicy}".`
    throw new BullpenError('harness_unavailable', message, 'Ask whoever manages this machine to allow it.')
  }
  const approvalsReviewer =
    !reviewers || reviewers.includes(access.approvalsReviewer) ? access.approvalsReviewer : 'user'
  return { ...access, approvalPolicy: approvalPolicy ?? access.approvalPolicy, approvalsReviewer }
}
