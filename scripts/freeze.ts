// Writes down what test/release/ then holds every later version to: this version's public surface or, with the
// argument `samples`, data as this version stores it.
import { mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { VERSION } from '../src/protocol/core/version.ts'

const [what = 'surface'] = process.argv.slice(2)
if (what !== 'surface' && what !== 'samples') throw new Error(`Freeze the "surface" or the "samples", not "${what}".`)

const directory = fileURLToPath(new URL(`../test/release/${VERSION}/`, import.meta.url))
mkdirSync(directory, { recursive: true })
if (what === 'samples') {
  const { writeSamples } = await import('./samples/write.ts')
  await writeSamples(directory)
} else {
  const { surface } = await import('./reference/surface.ts')
  writeFileSync(join(directory, 'surface.txt'), `${surface().join('\n')}\n`)
}
