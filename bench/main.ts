// Prints the table of docs/performance.md. Name benchmarks as arguments to run only those.
import { availableParallelism } from 'node:os'
import { asTableRow, type Figure } from './figures.ts'

/** Each is the export of that name from the file of that name. It is loaded late, so that it weighs on no other. */
const BENCHMARKS = [
  'wake',
  'sandbox',
  'footprint',
  'crowd',
  'irc',
  'parked',
  'scale',
  'supervision',
  'why',
  'runs',
  'changes',
  'worktrees',
  'recall',
  'watches',
  'tui',
  'web',
  'review',
  'milestone',
  'issue',
  'soak',
]

const chosen = process.argv.length > 2 ? process.argv.slice(2) : BENCHMARKS
const unknown = chosen.find((name) => !BENCHMARKS.includes(name))
if (unknown) throw new Error(`No benchmark named "${unknown}". There are: ${BENCHMARKS.join(', ')}.`)

console.log(`Node ${process.versions.node}, ${process.platform} ${process.arch}, ${availableParallelism()} cores\n`)
console.log('| Measure | Result | Target |\n|---|---|---|')
for (const name of chosen) {
  const benchmark: () => Promise<Figure[]> = (await import(`./${name}.ts`))[name]
  for (const figure of await benchmark()) console.log(asTableRow(figure))
}
