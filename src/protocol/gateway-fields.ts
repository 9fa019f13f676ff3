import { z } from 'zod'
import { IrcForm } from './features/irc/form.ts'

/** What gateways keep with a message, each under its own name. The hub stores it and gives it back unread. */
export const GatewayFields = z.object({ irc: IrcForm.optional() })
export type GatewayFields = z.infer<typeof GatewayFields>

const NAMES = GatewayFields.keyof().options

export const NO_GATEWAY_FIELDS = Object.fromEntries(NAMES.map((name) => [name, null]))

/** Those that a message or a draft has, if it has any. */
export function gatewayFieldsOf(message: { text: string } & GatewayFields): GatewayFields | undefined {
  const given = NAMES.filter((name) => message[name])
  return given.length > 0 ? Object.fromEntries(given.map((name) => [name, message[name]])) : undefined
}
