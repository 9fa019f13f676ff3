import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { clip, inert } from '../../src/lib/text.ts'
import { MemberName } from '../../src/protocol/core/fields.ts'
import { suggest, toName } from '../../src/protocol/core/names.ts'
import { VERSION } from '../../src/protocol/core/version.ts'
import { CHECKOUT } from '../support/files.ts'

test('the version is that of the package', () => {
  expect(VERSION).toBe(JSON.parse(readFileSync(join(CHECKOUT, 'package.json'), 'utf8')).version)
})

test('inert text keeps its lines and tabs and shows every other control character', () => {
  expect(inert('a\r\n\tb\u001b[2J\u009b\r\u202eé')).toBe('a\n\tb\\u001b[2J\\u009b\\u000d\\u202eé')
})

test('clipping never splits a character', () => {
  expect(clip('ab😀cd', 4)).toBe('ab…')
})

test('any user or directory name gives a valid member name', () => {
  expect(toName('José Núñez', 'owner')).toBe('jose-nunez')
  fc.assert(
    fc.property(fc.string({ unit: 'grapheme' }), (text) => MemberName.safeParse(toName(text, 'owner')).success),
    { seed: 1 },
  )
})

test('only a close name is suggested', () => {
  expect(suggest('alise', ['bob', 'alice'])).toBe('Did you mean "alice"?')
  expect(suggest('zebra', ['bob', 'alice'])).toBeNull()
})
