import { cut } from '../run/bounds.ts'

// What models and people write is cut to size before it enters the state, which has to fit into one request.

export const MOST_ISSUES = 50
export const NOTE_CHARACTERS = 1000
export const TEXT_CHARACTERS = 4000
export const DETAILS_CHARACTERS = 6000
const LIST_CHARACTERS = 4000

/** Adds to a list that keeps as many of its latest entries as fit. */
export function appended(list: string[], text: string): string[] {
  const all = [...list, cut(text, LIST_CHARACTERS)]
  while (all.join('').length > LIST_CHARACTERS) all.shift()
  return all
}
