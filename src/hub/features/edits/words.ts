import { looksRare, Quotations, wordsOf } from '../../../lib/quotations.ts'
import { findMember } from '../../core/members.ts'
import type { JoinedMessage } from '../../core/messages/records.ts'
import { holding } from '../../core/messages/search.ts'
import type { Scope } from '../../core/scope.ts'

/** A pasted log can have thousands of rare words, and each look-up is a search. */
const LOOK_UPS = 40
const PHRASES = 8
const PHRASE_WORDS = 4
const HITS_PER_SEARCH = 200

export interface ErasedWords {
  quotations: Quotations
  /** The other messages that may hold some of them. */
  holders: number[]
}

/** What leaves the record when a message is deleted, or given the text `kept`. The search index says where else it is. */
export async function erasedWords(scope: Scope, was: JoinedMessage, kept: string | undefined): Promise<ErasedWords> {
  const artifacts = JSON.parse(was.artifacts ?? '[]') as string[]
  const whole = [was.text, was.details, was.action, was.main_line ? was.title : null, artifacts.join('\n')]
  const parts = kept === undefined ? whole.filter((part) => part !== null) : [was.text]
  const staying = new Set(wordsOf(kept ?? ''))
  const words = parts.flatMap(wordsOf)
  const leaving = [...new Set(words)].filter((word) => !staying.has(word))
  if (leaving.length === 0) return { quotations: new Quotations({ parts: [] }), holders: [] }

  // Someone who sends one word alone may be sending a password of any shape.
  const odd = leaving.filter((word) => looksRare(word) || (words.length === 1 && word.length >= 8))
  const rare = odd.slice(LOOK_UPS)
  const holders: number[] = []
  for (const word of odd.slice(0, LOOK_UPS)) {
    if (/^[a-z]{1,2}\d+$/.test(word) || (await findMember(scope, word))) continue
    // A word that was said before, such as a commit's id, is not this message's to take away.
    const earlier = await holding(scope, word, '<', was.seq, 1)
    if (earlier.length === 0) rare.push(word)
    holders.push(...earlier, ...(await holding(scope, word, '>', was.seq, HITS_PER_SEARCH)))
  }
  for (let at = 0; at < Math.min(words.length, PHRASES * PHRASE_WORDS); at += PHRASE_WORDS) {
    const phrase = words.slice(at, at + PHRASE_WORDS).join(' ')
    holders.push(...(await holding(scope, phrase, '>', was.seq, HITS_PER_SEARCH)))
  }
  return { quotations: new Quotations({ parts, kept: kept ?? '', rare }), holders }
}
