import { BullpenError } from '../../../protocol/core/errors.ts'
import { LIMITS } from '../../../protocol/core/limits.ts'
import { type Mention, parseMentions } from '../../../protocol/core/mentions.ts'
import { nameKey } from '../../../protocol/core/names.ts'
import type { ChannelRow, MemberRow } from '../../../store/schema.ts'
import { takesPart } from '../channels/conversations.ts'
import { findMember, isMachinery, suggestMember } from '../members.ts'
import type { Content } from '../message-types.ts'
import type { Scope } from '../scope.ts'

export interface Mentioned {
  members: MemberRow[]
  /** Whether the text addresses anyone, even by a name that reaches nobody. */
  addressed: boolean
  warnings: string[]
}

/** `details` is left out: it is where logs and quotations go. */
export function mentionsIn({ text, action }: Content): Mention[] {
  return parseMentions(action ? `${text}\n\n${action}` : text)
}

export function assertFewEnough(mentions: Mention[]): void {
  if (mentions.filter((mention) => mention.explicit).length <= LIMITS.mentions) return
  throw new BullpenError('limit_exceeded', `A message is limited to ${LIMITS.mentions} mentions.`)
}

export async function resolveMentions(scope: Scope, mentions: Mention[], channel: ChannelRow): Promise<Mentioned> {
  const result: Mentioned = { members: [], addressed: false, warnings: [] }
  for (const { spellings, explicit } of mentions) {
    const member = await firstMember(scope, spellings)
    if (!member && !explicit) continue
    result.addressed = true
    const name = spellings.at(-1) ?? ''
    if (!member) {
      const suggestion = await suggestMember(scope, name)
      result.warnings.push(
        `No member named "${name}", so that mention wakes nobody.${suggestion ? ` ${suggestion}` : ''}`,
      )
    } else if (member.archived_at !== null) {
      result.warnings.push(`${member.name} is archived, so that mention wakes nobody.`)
    } else if (!takesPart(member.id, channel)) {
      result.warnings.push(`${member.name} is not in this DM, so that mention wakes nobody.`)
    } else if (!isMachinery(member)) {
      result.members.push(member)
      const byFormerName = !spellings.some((spelling) => nameKey(spelling) === nameKey(member.name))
      if (byFormerName) result.warnings.push(`"${name}" is now called ${member.name}.`)
    }
  }
  return result
}

export async function firstMember(scope: Scope, names: string[]): Promise<MemberRow | undefined> {
  for (const name of names) {
    const member = await findMember(scope, name)
    if (member) return member
  }
  return undefined
}
