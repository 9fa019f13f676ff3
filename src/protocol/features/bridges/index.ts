import { z } from 'zod'
import { event } from '../../core/event.ts'
import { Address, Id, Time } from '../../core/fields.ts'
import { Done, OWNERS, operation, quick, TEAM } from '../../core/operation.ts'

export const ChatService = z.enum(['slack', 'telegram'])
const Token = z
  .string()
  .trim()
  .regex(/^[!-~]{1,500}$/, 'must be a token, with no spaces')

export const BridgeSecrets = z.object({
  token: Token.describe("The bot's"),
  appToken: Token.optional().describe("Slack's app-level token, for Socket Mode"),
  apiUrl: z.url().optional().describe("By default the service's own"),
})

export const Bridge = z.object({
  service: ChatService,
  bot: z.string().nullable(),
  links: z.array(z.object({ conversation: z.string(), chat: z.string() })),
  members: z.array(z.string()).describe('Those who have linked an account'),
  waiting: z.int().describe('What has yet to be sent there'),
  lastError: z.string().nullable(),
})

export type ChatService = z.infer<typeof ChatService>
export type BridgeSecrets = z.infer<typeof BridgeSecrets>
export type Bridge = z.infer<typeof Bridge>

const service = ChatService

export const operations = {
  'bridges.add': operation(
    'Connect a chat service, or give it new tokens. It fails if the service refuses them',
    OWNERS,
    { service, ...BridgeSecrets.shape },
    Bridge,
  ),
  'bridges.list': quick('List the bridges', TEAM, {}, z.array(Bridge)),
  'bridges.remove': operation('Remove a bridge with its links and accounts', OWNERS, { service }, Done),
  'bridges.code': operation(
    'Make a single-use code with which an account on that service becomes you. For people',
    TEAM,
    { service },
    z.object({ code: z.string(), bot: z.string().nullable(), expiresAt: Time }),
  ),
  'bridges.link': operation(
    'Mirror a channel to a chat there, as an owner; or a DM of yours to your chat with the bot',
    TEAM,
    { service, conversation: Address, chat: Id.optional().describe("For a channel: the chat's id or name") },
    Bridge,
  ),
  'bridges.unlink': operation(
    'End that, or with no conversation unlink your account',
    TEAM,
    { service, conversation: Address.optional() },
    Bridge,
  ),
}

export const events = [event('bridge.changed', { service })]
