import type { z } from 'zod'
import type { Operation } from './core/operation.ts'
import { agentOperations } from './core/operations/agents.ts'
import { channelOperations } from './core/operations/channels.ts'
import { deliveryOperations } from './core/operations/deliveries.ts'
import { hostOperations } from './core/operations/hosts.ts'
import { machineOperations } from './core/operations/machines.ts'
import { memberOperations } from './core/operations/members.ts'
import { messageOperations, sendOperations } from './core/operations/messages.ts'
import type { Member } from './core/records.ts'
import { FEATURES } from './features.ts'
import { GatewayFields } from './gateway-fields.ts'
import { hostingOperations } from './hosting.ts'

const core = {
  ...memberOperations,
  ...channelOperations,
  ...sendOperations(GatewayFields.shape),
  ...messageOperations,
  ...deliveryOperations,
  ...hostOperations,
  ...hostingOperations,
  ...agentOperations,
  ...machineOperations,
}

type Merged<Union> = (Union extends unknown ? (part: Union) => void : never) extends (all: infer All) => void
  ? All
  : never
type Operations = typeof core & Merged<(typeof FEATURES)[number]['operations']>

/** The one table of operations. The HTTP routes, the OpenAPI document and the typed client derive from it. */
export const operations: Operations = Object.assign({}, core, ...FEATURES.map((feature) => feature.operations))

export const publicOperations = Object.entries<Operation>(operations).filter(([, { internal }]) => !internal)

export type CoreOperationName = keyof typeof core
export type OperationName = keyof Operations
export type PublicOperationName = {
  [N in OperationName]: Operations[N]['internal'] extends true ? never : N
}[OperationName]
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

/** A host of another build may ask for an operation of hosts that this one lacks. */
export function isInternal(name: string): boolean {
  return isOperation(name) ? operations[name].internal : name.startsWith('hosts.')
}
