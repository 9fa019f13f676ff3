import type { Parsed } from '../../protocol/operations.ts'
import type { Transaction } from '../../store/store.ts'
import { mayAnswerApproval } from '../approvals/replies.ts'
import type { Caller } from '../scope.ts'
import { mentionsIn } from './mentioned.ts'
import type { Model } from './records.ts'

type Send = Parsed<'messages.send'>

const PLAIN_FIELDS = new Set(['to', 'text', 'intent', 'irc', 'pasted'])

/** A message to a channel that has only text, addresses nobody and cannot be the answer to an approval. */
export function isChatter(input: Send): boolean {
  for (const field in input) if (!PLAIN_FIELDS.has(field) && input[field as keyof Send] !== undefined) return false
  return input.to?.startsWith('#') === true && mentionsIn(input).length === 0 && !mayAnswerApproval(input.text)
}

/** Whether the rules would treat two pieces of one member's chatter alike. */
export function onSameTerms(a: Send, b: Send): boolean {
  return a.to === b.to && a.intent === b.intent && a.pasted === b.pasted
}

/**
 * A stretch of the record in which nothing was written but chatter that woke nobody. Such chatter changes nothing that
 * the rules look at, and time alone gives no new reason to wake anyone, so their verdicts stand while it lasts.
 */
export class Lull {
  /** The last chatter that the rules judged, by its author's credential. */
  readonly #judged = new Map<string, { send: Send; model: Model }>()

  static before({ handed }: Transaction): Lull | undefined {
    return handed instanceof Lull ? handed : undefined
  }

  note({ credentialHash }: Caller, send: Send, model: Model): void {
    this.#judged.set(credentialHash, { send, model })
  }

  /** Revoking a credential is a write, and so ends a lull. */
  vouchesFor({ credentialHash }: Caller): boolean {
    return this.#judged.has(credentialHash)
  }

  modelFor({ credentialHash }: Caller, send: Send): Model | undefined {
    const judged = this.#judged.get(credentialHash)
    return judged && onSameTerms(judged.send, send) ? judged.model : undefined
  }
}
