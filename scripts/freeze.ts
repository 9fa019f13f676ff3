// Writes down this version's public surface, which test/release/surface.test.ts then holds every later version to.
import { mkdirSync, writeFileSync } from 'node:fs'
import { VERSION } from '../src/protocol/version.ts'
import { surface } from './reference/surface.ts'

const directory = new URL(`../test/release/${VERSION}/`, import.meta.url)
mkdirSync(directory, { recursive: true })
writeFileSync(new URL('surface.txt', directory), `${surface().join('\n')}\n`)
