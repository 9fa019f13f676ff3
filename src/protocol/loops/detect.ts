import { quote } from '../envelope.ts'
import { oneLine } from '../text.ts'
import { fingerprint, type LoopStep, type Print } from './fingerprint.ts'
import { LOOP_DEFAULTS, type LoopOptions } from './options.ts'
import { isPolling } from './polling.ts'

export type { LoopOptions, LoopStep }

export interface LoopFinding {
  rule: 'cycle' | 'same-error'
  /** How many different steps go round, and how often the last one has come. */
  length: number
  repeats: number
  /** One sentence, for the agent and for people. */
  text: string
}

const LONGEST_CYCLE = 6
/** The most steps that may lie between two sightings of one error. */
const ERROR_GAP = 3

/** The latest steps, counted back from the last, which is 0. Each is read only if a rule needs it. */
type Tail = (back: number) => Print | undefined

/** How many of the latest steps `detectLoop` can need. */
export function loopWindow({ repeats, rounds, errors }: LoopOptions): number {
  return Math.max(repeats * 3, rounds * LONGEST_CYCLE, (errors + 2) * (ERROR_GAP + 1) + 1)
}

/**
 * Whether the agent that took these steps, oldest first, is going round in circles now. It reads only the last few,
 * so call it after every step: a loop that the agent has left is no finding.
 *
 * @example
 * const step = { action: 'npm test', result: 'Error: Cannot find module "zod"' }
 * detectLoop([step, step, step]) // { rule: 'cycle', length: 1, repeats: 3, text: '…' }
 */
export function detectLoop(steps: readonly LoopStep[], given: Partial<LoopOptions> = {}): LoopFinding | null {
  const options = { ...LOOP_DEFAULTS, ...given }
  const tail: Tail = (back) => {
    const step = steps[steps.length - 1 - back]
    return step && fingerprint(step)
  }
  return cycle(tail, options) ?? sameError(tail, options) ?? shuffle(tail, options)
}

function cycle(tail: Tail, options: LoopOptions): LoopFinding | null {
  for (let length = 1; length <= LONGEST_CYCLE; length++) {
    const repeats = length > 1 || tail(0)?.failed ? options.rounds : options.repeats
    const prints = latest(
      tail,
      length * repeats,
      (print, back) => back < length || print.key === tail(back - length)?.key,
    )
    if (!prints) continue
    if (isPolling(prints, repeats, options)) return null
    const lap = prints.slice(-length)
    const what = length === 1 ? 'The same step gave the same result' : `The same ${length} steps gave the same results`
    return { rule: 'cycle', length, repeats, text: `${what} ${repeats} times in a row: ${titles(lap)}.` }
  }
  return null
}

/** A few steps, over and over in no fixed order. */
function shuffle(tail: Tail, options: LoopOptions): LoopFinding | null {
  const kinds = new Map<string, Print[]>()
  const prints = latest(tail, options.repeats * 3, (print) => {
    kinds.set(print.key, [...(kinds.get(print.key) ?? []), print])
    return kinds.size <= 4
  })
  const seen = [...kinds.values()]
  if (!prints || seen.some((alike) => alike.length < 2) || isPolling(prints, options.rounds, options)) return null
  const each = seen.flatMap((alike) => alike.slice(0, 1))
  const text = `The last ${prints.length} steps only repeated these, with the same results: ${titles(each)}.`
  return { rule: 'cycle', length: seen.length, repeats: seen[0]?.length ?? 0, text }
}

/** One error that keeps coming back, whatever is tried in between. */
function sameError(tail: Tail, options: LoopOptions): LoopFinding | null {
  const last = tail(0)
  if (!last?.error) return null
  const sightings = [last]
  const span = [last]
  let gap = 0
  let widestGap = 0
  for (let print = tail(1); print && gap <= ERROR_GAP; print = tail(span.length)) {
    span.push(print)
    if (print.error !== last.error) {
      // What gave this error has also given something else, so things are moving.
      if (sightings.some(({ action }) => action === print.action)) return null
      if (last.edits && print.edits && !print.failed) return null
      gap++
      continue
    }
    sightings.push(print)
    widestGap = Math.max(widestGap, gap)
    gap = 0
    // Reading around between two tries is how errors get fixed, and guessing at names is how files get found.
    const isGuessing = last.missing && new Set(sightings.map(({ action }) => action)).size === sightings.length
    const repeats = options.errors + (isGuessing ? 2 : widestGap > 1 ? 1 : 0)
    if (sightings.length < repeats) continue
    if (isPolling(span.reverse(), repeats, options)) return null
    const text = `The same error came back ${repeats} times: ${titles([last])} gives ${quote(oneLine(last.gist, 160))}.`
    return { rule: 'same-error', length: 1, repeats, text }
  }
  return null
}

/** That many of the latest steps, oldest first, if there are enough and each passes. */
function latest(tail: Tail, amount: number, passes: (print: Print, back: number) => boolean): Print[] | undefined {
  const prints: Print[] = []
  for (let back = 0; back < amount; back++) {
    const print = tail(back)
    if (!print || !passes(print, back)) return undefined
    prints.push(print)
  }
  return prints.reverse()
}

function titles(prints: Print[]): string {
  return prints.map(({ step }) => quote(oneLine((step.title ?? step.action).slice(0, 400), 80))).join(', ')
}
