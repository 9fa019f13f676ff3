import { oneLine } from '../lib/text.ts'
import { quote } from '../protocol/core/envelope.ts'
import { LOOP_DEFAULTS, type LoopOptions } from '../protocol/features/supervision/loop-options.ts'
import { fingerprint, type LoopStep, type Print } from './fingerprint.ts'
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
/** A step that moves on by more lines than this, and than it writes, is at another place in the file. */
const DRIFT_LINES = 8

/** The latest steps, counted back from the last, which is 0. Each is read only if a rule needs it. */
type Tail = (back: number) => Print | undefined

/** How many of the latest steps `detectLoop` can need. */
export function loopWindow({ repeats, rounds, errors }: LoopOptions): number {
  return Math.max(repeats * 6, (rounds + 1) * LONGEST_CYCLE, (errors + 2) * (ERROR_GAP + 1) + 1)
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
  return cycle(tail, options) ?? sameError(tail, options) ?? drift(tail, options) ?? shuffle(tail, options)
}

/**
 * Whether the agent, since it was told of a cycle, has only gone round it again. One more lap shows that, where a new cycle
 * takes three. `steps` are those since it was told.
 */
export function detectRelapse(steps: readonly LoopStep[], lap: readonly LoopStep[]): LoopFinding | null {
  const [known, prints] = [lap.map(fingerprint), steps.map(fingerprint)]
  const isAmong = (others: Print[]) => (print: Print) => others.some(({ key }) => key === print.key)
  if (lap.length < 2 || steps.length < Math.max(3, lap.length)) return null
  if (!prints.every(isAmong(known)) || !known.every(isAmong(prints))) return null
  const text = `The same ${lap.length} steps gave the same results once more: ${titles(known)}.`
  return { rule: 'cycle', length: lap.length, repeats: 1, text }
}

function cycle(tail: Tail, options: LoopOptions): LoopFinding | null {
  const laps = (length: number) => (length > 1 || tail(0)?.failed ? options.rounds : options.repeats)
  return goesRound(tail, options, laps, (print, earlier) => print.key === earlier.key)
}

/** A cycle that creeps down a file, or follows an id that each lap is given anew. Work can look so for a while. */
function drift(tail: Tail, options: LoopOptions): LoopFinding | null {
  const laps = (length: number) => (length > 1 ? options.rounds + 1 : options.repeats + 2)
  return goesRound(tail, options, laps, ({ shape, aim, action }, earlier, before) => {
    if (shape !== earlier.shape) return false
    const reach = Math.max(DRIFT_LINES, action.split('\n').length)
    const isNear = Math.abs((aim.line ?? 0) - (earlier.aim.line ?? 0)) <= reach
    const isGiven = (id: string) => before !== earlier && before?.said.includes(id)
    return isNear && aim.ids.every((id) => earlier.aim.ids.includes(id) || isGiven(id))
  })
}

function goesRound(
  tail: Tail,
  options: LoopOptions,
  laps: (length: number) => number,
  isAlike: (print: Print, lapEarlier: Print, stepBefore: Print | undefined) => boolean,
): LoopFinding | null {
  for (let length = 1; length <= LONGEST_CYCLE; length++) {
    const repeats = laps(length)
    const prints = latest(tail, length * repeats, (earlier, back) => {
      const print = back < length ? undefined : tail(back - length)
      return !print || isAlike(print, earlier, tail(back - length + 1))
    })
    if (!prints) continue
    if (isPolling(prints, repeats, options)) return null
    const lap = prints.slice(-length)
    const what = length === 1 ? 'The same step gave the same result' : `The same ${length} steps gave the same results`
    return { rule: 'cycle', length, repeats, text: `${what} ${repeats} times in a row: ${titles(lap)}.` }
  }
  return null
}

/** A long stretch with nothing new in it: a few steps in no fixed order, or a second lap of many. */
function shuffle(tail: Tail, options: LoopOptions): LoopFinding | null {
  const amount = options.repeats * 3
  const recent = Array.from({ length: amount * 2 }, (_, back) => tail(back)?.key)
  const prints = latest(tail, amount, ({ key }) => recent.indexOf(key) !== recent.lastIndexOf(key))
  if (!prints) return null
  const kinds = [...new Map(prints.map((print) => [print.key, print])).values()]
  const times = (key: string | undefined, steps: number) => recent.slice(0, steps).filter((one) => one === key).length
  const areFew = kinds.length <= 4 && kinds.every(({ key }) => times(key, amount) > 1)
  const areOld = kinds.every(({ key }) => recent.includes(key, amount))
  if (!(areFew || areOld) || isPolling(prints, options.rounds, options)) return null
  const text = `The last ${amount} steps only repeated these, with the same results: ${titles(kinds)}.`
  return { rule: 'cycle', length: kinds.length, repeats: times(recent[0], amount * 2), text }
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
  return prints.map(({ step }) => quote(oneLine((step.title ?? step.action ?? '').slice(0, 400), 80))).join(', ')
}
