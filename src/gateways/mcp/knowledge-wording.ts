import { clip, inert } from '../../lib/text.ts'
import { addressOf } from '../../protocol/core/address.ts'
import { quote } from '../../protocol/core/envelope.ts'
import type { Decision } from '../../protocol/features/decisions/decision.ts'
import { statusOf } from '../../protocol/features/decisions/wording.ts'
import type { Expert } from '../../protocol/features/experts/index.ts'
import type { Notes } from '../../protocol/features/notes/index.ts'

const CHARACTERS_OF_A_DECISION = 1000

export function showDecision(viewer: string, decision: Decision): string {
  const { threadId, title, messageId, author, decidedBy, decidedAt, supersedes, text, channel, dm } = decision
  return (
    `Decision ${threadId} (${statusOf(decision)}) ${quote(title)} in ${addressOf({ channel, dm }, viewer)}, ` +
    `${messageId} by ${author}, decided by ${decidedBy} on ${decidedAt.slice(0, 10)}` +
    `${supersedes ? `, replacing ${supersedes}` : ''}: ${quote(clip(text, CHARACTERS_OF_A_DECISION))}`
  )
}

export function showExpert({ name, standing, subscribed, availability, evidence }: Expert): string {
  const standingOn = evidence.flatMap(({ threadId, status }) => (status === 'stands' ? threadId : [])).slice(0, 10)
  const facts = [`standing ${standing}`, subscribed ? availability : 'not subscribed', standingOn.join(' ')]
  return `${name} (${facts.filter(Boolean).join(', ')})`
}

/** The page is shown as written, so that it can be edited and written back. The random tag keeps it from closing itself. */
export function showNotes({ channel, version, text }: Notes): string {
  const tag = `notes-${crypto.randomUUID().slice(0, 8)}`
  return `<${tag} channel=${quote(channel)} version="${version}">\n${inert(text)}\n</${tag}>`
}
