import { lstatSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { writePrivateFile } from '../../src/lib/private-file.ts'
import { temporaryDirectory } from '../support/files.ts'

test('a file that others could read is replaced by one that they cannot, and no draft is left', () => {
  const directory = temporaryDirectory()
  const path = join(directory, 'token')
  writeFileSync(path, 'an older and longer text', { mode: 0o644 })
  writePrivateFile(path, 'né')
  expect([readFileSync(path, 'utf8'), lstatSync(path).mode & 0o777]).toEqual(['né', 0o600])
  expect(readdirSync(directory)).toEqual(['token'])
})

test('a link is replaced, and what it led to is left alone', () => {
  const directory = temporaryDirectory()
  const [path, other] = [join(directory, 'token'), join(directory, 'other')]
  writeFileSync(other, 'theirs')
  symlinkSync(other, path)
  writePrivateFile(path, 'ours')
  expect([readFileSync(path, 'utf8'), readFileSync(other, 'utf8')]).toEqual(['ours', 'theirs'])
})
