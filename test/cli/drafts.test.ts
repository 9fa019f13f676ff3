import { spawnSync } from 'node:child_process'
import { readdirSync } from 'node:fs'
import { expect, test } from 'vitest'
import { draftFile } from '../../src/cli/tui/draft-file.ts'
import { temporaryDirectory } from '../support/files.ts'

test('the next terminal UI has the drafts of all that have ended, and none of one that is still open', () => {
  const directory = temporaryDirectory()
  const ended = () => spawnSync('true').pid
  const typed = [
    [ended(), { '#app': 'one', '@ann': 'hello' }],
    [ended(), { '#app': 'two' }],
    [process.ppid, { '#app': 'still typing' }],
  ].map(([pid, drafts]) => ({ file: draftFile(directory, 'alice app', pid), drafts }))
  for (const { file, drafts } of typed) {
    file.write(JSON.stringify(drafts))
    expect(file.flush()).toEqual([])
  }

  const next = JSON.parse(draftFile(directory, 'alice app').read())
  expect({ ...next, '#app': next['#app'].split('\n').sort() }).toEqual({ '#app': ['one', 'two'], '@ann': 'hello' })
  expect(readdirSync(directory)).toHaveLength(2)
  expect(draftFile(directory, 'alice site').read()).toBe('{}')
})
