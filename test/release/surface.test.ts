import { spawnSync } from 'node:child_process'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { breaks, surface } from '../../scripts/reference/surface.ts'
import { CHECKOUT, temporaryDirectory, writeFiles } from '../support/files.ts'
import { VERSIONS } from '../support/released.ts'

const current = surface()

test.each(VERSIONS)('a program written against %s still works', (version) => {
  const frozen = readFileSync(join(import.meta.dirname, version, 'surface.txt'), 'utf8')
    .trimEnd()
    .split('\n')
  expect(breaks(frozen, current)).toEqual([])
})

test('a lost flag and a newly required field are breaks, and additions are not', () => {
  const flag = 'command send.--title: a value'
  const required = 'operation messages.send input.to is required'
  const added = [
    'operation novel input: object',
    'operation novel input.id is required',
    'command send.--loud: a switch',
  ]
  const later = [...current.filter((promise) => promise !== flag), required, ...added]
  expect(breaks(current, later)).toEqual([`no longer: ${flag}`, `now: ${required}`])
})

test.each([
  ['## 1.2.0\n\n- Something.\n', 0],
  ['## 1.2.0\n\n## 1.1.0\n\n- Something.\n', 1],
  ['## 1.2.01\n\n- Something.\n', 1],
])('packing 1.2.0 with the changelog %j exits %i', (changelog, code) => {
  const cwd = writeFiles(temporaryDirectory(), { 'package.json': '{"version": "1.2.0"}', 'CHANGELOG.md': changelog })
  expect(spawnSync(process.execPath, [join(CHECKOUT, 'scripts/check-changelog.mjs')], { cwd }).status).toBe(code)
})
