import { detectLoop, type LoopStep } from '../src/loops/detect.ts'
import { type Figure, timeRatio } from './figures.ts'

const ROUNDS = 15
const STEPS_PER_ROUND = 200

function stepAt(index: number): LoopStep {
  const log = Array.from(
    { length: 40 },
    (_, line) => `09:00:${10 + line} src/part${index}.ts:${line} case ${index} took 3 ms`,
  )
  return { action: `npm test -- part${index}`, result: `${log.join('\n')}\n${index} failed`, atMs: index * 1000 }
}

/** Adds steps to a turn, judging it after each. */
function timeSteps(steps: LoopStep[]): number {
  const more = Array.from({ length: STEPS_PER_ROUND }, (_, index) => stepAt(steps.length + index))
  const startedAt = performance.now()
  for (const step of more) {
    steps.push(step)
    if (detectLoop(steps)) throw new Error('The benchmark has no loop in it, and one was found.')
  }
  return performance.now() - startedAt
}

/** What the loop rules cost late in a very long turn, against early in one. */
export async function supervision(): Promise<Figure[]> {
  const long = Array.from({ length: 100_000 }, (_, index): LoopStep => ({ action: `cat part${index}`, result: 'text' }))
  const [late, early]: [number[], number[]] = [[], []]
  for (let round = 0; round < ROUNDS; round++) {
    early.push(timeSteps([]))
    late.push(timeSteps(long))
  }
  return [timeRatio(`Loop rules for ${STEPS_PER_ROUND} steps after 100,000, against a turn's first`, late, early, 1.5)]
}
