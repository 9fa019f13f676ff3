import type { OperationName, PublicOperationName } from '../protocol/operations.ts'
import { Client } from './client.ts'
import { type Connection, httpTransport } from './http-transport.ts'

export { detectLoop, type LoopFinding, type LoopOptions, type LoopStep } from '../loops/detect.ts'
export type { Agent, AgentSpec } from '../protocol/core/agent.ts'
export { BullpenError, type ErrorCode } from '../protocol/core/errors.ts'
export type { Intent, Permissions, Rights } from '../protocol/core/fields.ts'
export type { Channel, Delivery, Member, Message, Thread } from '../protocol/core/records.ts'
export type { HubEvent } from '../protocol/events.ts'
export type { Approval } from '../protocol/features/approvals/approval.ts'
export type { WebhookPayload } from '../protocol/features/webhooks/webhook.ts'
export type { Input, Output, PublicOperationName as OperationName } from '../protocol/operations.ts'
export { Client, type EventOptions, type Transport } from './client.ts'
export type { Connection } from './http-transport.ts'
export { redeemInvite } from './invite.ts'

/**
 * Makes a client that acts as the member whose credential is given.
 *
 * @example
 * const client = createClient({ url: 'http://127.0.0.1:7667', token })
 * const messages = await client.call('messages.list', { in: '#team' })
 */
export function createClient<Name extends OperationName = PublicOperationName>(connection: Connection): Client<Name> {
  return new Client(httpTransport(connection))
}
export { download, upload } from './attachments.ts'
