// Prints the table of docs/performance.md. Name benchmarks as arguments to run only those.

import { availableParallelism } from 'node:os'
import { asTableRow, type Figure } from './figures.ts'
import { footprint } from './footprint.ts'
import { irc } from './irc.ts'
import { parked } from './parked.ts'
import { recall } from './recall.ts'
import { scale } from './scale.ts'
import { wake } from './wake.ts'
import { web } from './web.ts'
import { why } from './why.ts'

const BENCHMARKS: Record<string, () => Promise<Figure[]>> = { wake, footprint, irc, parked, scale, why, recall, web }

const chosen = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(BENCHMARKS)
console.log(`Node ${process.versions.node}, ${process.platform} ${process.arch}, ${availableParallelism()} cores\n`)
console.log('| Measure | Result | Target |\n|---|---|---|')
for (const name of chosen) {
  const benchmark = BENCHMARKS[name]
  if (!benchmark) throw new Error(`No benchmark named "${name}". There are: ${Object.keys(BENCHMARKS).join(', ')}.`)
  for (const figure of await benchmark()) console.log(asTableRow(figure))
}
