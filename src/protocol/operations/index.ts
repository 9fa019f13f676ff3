import type { z } from 'zod'
import type { Member } from '../records.ts'
import { agentOperations } from './agents.ts'
import { approvalOperations } from './approvals.ts'
import { browserOperations } from './browsers.ts'
import { channelOperations } from './channels.ts'
import { deliveryOperations } from './deliveries.ts'
import { grantOperations } from './grants.ts'
import { hostOperations } from './hosts.ts'
import { knowledgeOperations } from './knowledge.ts'
import { learningOperations } from './learning.ts'
import { machineOperations } from './machines.ts'
import { memberOperations } from './members.ts'
import { messageOperations } from './messages.ts'
import { milestoneOperations } from './milestones.ts'
import type { Operation } from './operation.ts'
import { presenceOperations } from './presence.ts'
import { runOperations } from './runs.ts'
import { spendOperations } from './spend.ts'
import { supervisionOperations } from './supervision.ts'
import { watchOperations } from './watches.ts'

/** The one table of operations. The HTTP routes, the OpenAPI document and the typed client derive from it. */
export const operations = {
  ...memberOperations,
  ...channelOperations,
  ...messageOperations,
  ...deliveryOperations,
  ...hostOperations,
  ...agentOperations,
  ...machineOperations,
  ...approvalOperations,
  ...grantOperations,
  ...presenceOperations,
  ...browserOperations,
  ...supervisionOperations,
  ...spendOperations,
  ...knowledgeOperations,
  ...runOperations,
  ...milestoneOperations,
  ...watchOperations,
  ...learningOperations,
}

type Operations = typeof operations

export type OperationName = keyof Operations
/** What a caller gives. */
export type Input<N extends OperationName> = z.input<Operations[N]['input']>
/** What a handler gets: checked, with defaults filled in. */
export type Parsed<N extends OperationName> = z.output<Operations[N]['input']>
export type Output<N extends OperationName> = z.output<Operations[N]['output']>

/** Those that a member may call, as far as that does not depend on the input. */
export function operationsOf({ kind, role }: Pick<Member, 'kind' | 'role'>): string[] {
  return Object.entries<Operation>(operations)
    .filter(([, { callers, people = callers }]) => (kind === 'human' ? people : callers).includes(role))
    .map(([name]) => name)
}

export function isOperation(name: string): name is OperationName {
  return Object.hasOwn(operations, name)
}
