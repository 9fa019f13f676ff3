import { Client } from './client.ts'
import { type Connection, httpTransport } from './http-transport.ts'

export type { Agent, AgentSpec } from '../protocol/agent.ts'
export { BullpenError, type ErrorCode } from '../protocol/errors.ts'
export type { HubEvent } from '../protocol/events.ts'
export type { Intent, Permissions, Rights } from '../protocol/fields.ts'
export { detectLoop, type LoopFinding, type LoopOptions, type LoopStep } from '../protocol/loops/detect.ts'
export type { Input, OperationName, Output } from '../protocol/operations/index.ts'
export type { Approval, Channel, Delivery, Member, Message, Thread } from '../protocol/records.ts'
export type { WebhookPayload } from '../protocol/webhooks.ts'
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
export function createClient(connection: Connection): Client {
  return new Client(httpTransport(connection))
}
