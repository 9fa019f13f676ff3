import type { MessageRow, Millis } from '../../store/schema.ts'

/** Words that must leave the record: those of a deleted message, those that an edit replaced, or a forgotten memory. */
export interface Erasure {
  /** Where in the log the words were first said, and when. No copy is older. */
  since: { seq: number; at: Millis }
  /** The message as it was, if they were a message's. */
  message?: MessageRow | undefined
  /** Whether the whole message goes, and with it whatever belongs to it. */
  deleted: boolean
  /** The ids of the agents that had been given them. */
  readers: string[]
  /** Gives a text without what it quotes of the words, or the same text if it quotes none. */
  scrub(text: string): string
  /** The same for the strings under these keys, at any depth. Name prose only, never what a program reads back. */
  scrubJson(json: string, keys: readonly string[]): string
}
