import type { Message } from '../../../protocol/core/records.ts'
import type { Query } from '../live.ts'

export interface Found {
  /** The words that were looked for, without the filters. */
  words: string[]
  /** Newest first. */
  messages: Message[]
  hasMore: boolean
}

export const SEARCH_PAGE = 40

/** Takes `in:#channel` and `from:@member` out of what was typed. */
export function parseSearch(typed: string) {
  const all = typed.split(/\s+/).filter((word) => word !== '')
  const isFilter = (word: string) => /^(in|from):./.test(word)
  const filter = (name: string) => all.findLast((word) => isFilter(word) && word.startsWith(name))?.slice(name.length)
  return { words: all.filter((word) => !isFilter(word)), in: filter('in:'), author: filter('from:') }
}

/** The messages that hold every word, from before a message if one is given. Results stay put while they are read. */
export function searchFor(typed: string, before?: string): Query<Found> {
  const { words, ...filters } = parseSearch(typed)
  return {
    staleOn: () => false,
    async load(client, _, signal) {
      if (typed.trim() === '') return { words, messages: [], hasMore: false }
      const input = { ...filters, query: words.join(' '), before, limit: SEARCH_PAGE + 1 }
      const found = await client.call('messages.search', input, signal)
      return { words, messages: found.slice(0, SEARCH_PAGE), hasMore: found.length > SEARCH_PAGE }
    },
  }
}

/** A part of a text around the first of the words, in pieces of which every second is one of them. */
export function excerpt(text: string, words: string[], characters: number): string[] {
  const line = text.replace(/\s+/g, ' ').trim()
  const terms = words.flatMap((word) => word.match(/[\p{L}\p{N}]+/gu) ?? [])
  const anyTerm = new RegExp(`(${terms.join('|') || '$.'})`, 'iu')
  const start = Math.max(0, Math.min(line.search(anyTerm) - Math.floor(characters / 3), line.length - characters))
  const end = start + characters
  return `${start > 0 ? '…' : ''}${line.slice(start, end).toWellFormed()}${end < line.length ? '…' : ''}`.split(anyTerm)
}

export function messageWithId(id: string): Query<Message> {
  return { staleOn: () => false, load: (client, _, signal) => client.call('messages.get', { id }, signal) }
}
