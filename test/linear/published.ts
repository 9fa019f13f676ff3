// Checks a query against the types that Linear publishes in its SDK, which are generated from its schema.
import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { CHECKOUT } from '../support/files.ts'

const DIST = join(CHECKOUT, 'node_modules/@linear/sdk/dist')
const source = readdirSync(DIST)
  .filter((name) => name.endsWith('.d.mts'))
  .map((name) => readFileSync(join(DIST, name), 'utf8'))
  .join('\n')
  .replace(/\/\*\*.*?\*\//gs, '')
const TYPES = new Map(
  [...source.matchAll(/^type (\w+) = (?:\w+ & )*\{(.*?)^\};/gms)].map(([, name, body]) => [name, body]),
)

/** The field's named type, and whether it may be absent. */
export function fieldOf(type: string, field: string) {
  const [, mark, written] = new RegExp(`\\b${field}(\\??): ([^;]+);`).exec(TYPES.get(type) ?? '') ?? []
  if (!written) throw new Error(`Linear's ${type} has no field "${field}".`)
  return { type: written.replace(/\b(InputMaybe|Maybe|Array)<|>/g, ''), isOptional: mark === '?' }
}

export const isObject = (type: string) => TYPES.has(type)

export function checkInput(type: string, value: object): void {
  for (const [, name] of TYPES.get(type)?.matchAll(/\b(\w+): /g) ?? [])
    if (value[name] == null) throw new Error(`${type} needs "${name}".`)
  for (const [name, given] of Object.entries(value).filter(([, one]) => one != null)) {
    const inner = fieldOf(type, name).type
    const expected = {
      'Scalars["String"]': 'string',
      'Scalars["ID"]': 'string',
      'Scalars["Float"]': 'number',
      'Scalars["Int"]': 'number',
    }[inner]
    for (const one of [given].flat()) {
      if (isObject(inner)) checkInput(inner, one)
      else if (expected && typeof one !== expected) throw new Error(`${type}.${name} is no ${expected}.`)
    }
  }
}
