import { z } from 'zod'
import { HARNESS_NAMES, INTENTS, WAKE_POLICIES } from './choices.ts'
import { LIMITS } from './limits.ts'
import { CHANNEL_NAME, MEMBER_NAME } from './names.ts'

/** Marks a check as one of the published limits, so that it is refused as `limit_exceeded`. */
export function limit(error: string) {
  return { error, params: { limit: true }, abort: true }
}

export const Text = z
  .string()
  .refine((text) => !text.includes('\0'), 'must not hold a NUL character')
  .refine((text) => text.isWellFormed(), 'must be valid Unicode')
export const Words = Text.refine((text) => text.trim() !== '', 'must not be empty')
export const Line = Text.max(400).regex(/^[^\r\n]*$/, 'must be one line')

const nameLimit = limit(`A name is over the limit of ${LIMITS.nameCharacters} characters.`)
const Name = Text.refine((name) => name.length <= LIMITS.nameCharacters, nameLimit)
export const MemberName = Name.regex(
  MEMBER_NAME,
  'must be a valid IRC nick: ASCII letters, digits, "-" and "_", not starting with a digit or "-"',
)
export const ChannelName = Name.regex(CHANNEL_NAME, 'must be "#" and a name with no spaces, commas or colons')
export const Tag = Name.regex(/^[^\s,]+$/, 'must be one word')

export const Id = Text.min(1).max(200)
export const MemberRef = Id.describe('A name, with or without "@", or a member id')
export const Address = Id.describe('#channel, @member or a thread id')
export const Limit = z
  .int()
  .min(1)
  .refine((items) => items <= LIMITS.listItems, limit('A list is limited to 1,000 items a call.'))
export const Time = z.string().describe('ISO 8601, UTC')

export const MemberKind = z.enum(['human', 'agent', 'service'])
export const Role = z.enum(['owner', 'member', 'guest', 'runner'])
export const Intent = z.enum(INTENTS)
export const Rights = z.enum(['write', 'read'])
export const WakePolicy = z.enum(WAKE_POLICIES)
export const Permissions = z.enum(['ask', 'edits', 'auto', 'full'])
export const HarnessName = z.enum(HARNESS_NAMES)

export type MemberKind = z.infer<typeof MemberKind>
export type Role = z.infer<typeof Role>
export type Intent = z.infer<typeof Intent>
export type Rights = z.infer<typeof Rights>
export type WakePolicy = z.infer<typeof WakePolicy>
export type Permissions = z.infer<typeof Permissions>
export type HarnessName = z.infer<typeof HarnessName>

/** A text as long as a message may be. */
export const page = (noun: string) =>
  Text.refine((text) => new Blob([text]).size <= LIMITS.messageBytes, limit(`${noun} is over the limit of 256 KiB.`))
