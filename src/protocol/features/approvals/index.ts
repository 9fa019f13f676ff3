import { z } from 'zod'
import { Overseers } from '../../core/agent.ts'
import { event } from '../../core/event.ts'
import { Id, Text } from '../../core/fields.ts'
import { Grants, ProjectRoot } from '../../core/grant.ts'
import { Done, internal, OWNERS, operation, quick, TEAM } from '../../core/operation.ts'
import { Approval, ApprovalRule, Question } from './approval.ts'

export const operations = {
  'approvals.request': internal.quick(
    "Ask on behalf of the calling session. A repeat with the same key gives that request's state",
    TEAM,
    {
      key: Id,
      tool: Id,
      summary: Text.max(400),
      detail: Text,
      paths: z.array(Text).max(1000).optional().describe('The files, if editing them is all that it would do'),
      questions: z.array(Question).min(1).max(10).optional(),
      terminal: z.boolean().default(false).describe('Whether a person can also answer it in the harness itself'),
      overseers: Overseers.optional().describe('For a session that no runner spawned'),
      grants: Grants.optional().describe('What `always` would store, in place of a rule'),
      root: ProjectRoot.optional().describe('The project that those grants are for'),
    },
    Approval,
  ),
  'approvals.withdraw': internal.quick("Cancel one of the calling session's requests", TEAM, { key: Id }, Done),
  'approvals.list': quick(
    'List the open approvals that you may answer, oldest first',
    TEAM,
    { closed: z.boolean().default(false).describe('List the latest closed ones instead') },
    z.array(Approval),
  ),
  'approvals.answer': operation(
    'Allow or deny a request, as its overseer or an owner. The first answer wins',
    TEAM,
    {
      id: Id,
      allow: z.boolean(),
      reason: Text.max(4000).optional(),
      always: z.boolean().default(false).describe('Also store its grants, or else a rule that allows the same again'),
      everywhere: z.boolean().default(false).describe('Store its grants for every project. For hosts only'),
      answer: Text.max(4000).optional().describe('For questions: option numbers or free text, ";" between questions'),
    },
    Approval,
  ),
  'rules.list': quick('List the rules that `always` has stored', OWNERS, {}, z.array(ApprovalRule)),
  'rules.remove': operation('Remove such a rule', OWNERS, { id: Id }, ApprovalRule),
}

export const events = [
  event('approval.opened', { memberId: z.string(), approval: Approval }),
  event('approval.closed', { memberId: z.string(), approval: Approval }),
  event('rule.changed', { ruleId: z.string() }),
]
