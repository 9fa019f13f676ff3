import { cut } from '../engine/briefs.ts'

// What models and people write is cut to size before it enters the state, which has to fit into one request.

/** It leaves room in a request for notices. */
export const STATE_BYTES = 900_000
export const TEXT_CHARACTERS = 4000
export const DETAILS_CHARACTERS = 6000
const LIST_CHARACTERS = 4000

export const bytesOf = (value: unknown) => Buffer.byteLength(JSON.stringify(value))

/** Every issue's title and note are in the plan, which has to fit into one brief. */
export const titleCharacters = (issues: number) => Math.min(300, Math.floor(20_000 / issues))
export const noteCharacters = (issues: number) => Math.min(1000, Math.floor(60_000 / issues))

/** Adds to a list that keeps as many of its latest entries as fit. */
export function appended(list: string[], text: string): string[] {
  const all = [...list, cut(text, LIST_CHARACTERS)]
  while (all.join('').length > LIST_CHARACTERS) all.shift()
  return all
}

const ROUNDS_KEPT = 12
const ROUNDS_CHARACTERS = 12_000

/** Adds to a list in which the entries get shorter as they get more, so that the first is still there. */
export function withRound(rounds: string[], text: string): string[] {
  const all = [...rounds, text].slice(-ROUNDS_KEPT)
  return all.map((one) => cut(one, Math.floor(ROUNDS_CHARACTERS / all.length)))
}
