import { expect, test } from 'vitest'
import { draftFile } from '../../src/cli/tui/draft-file.ts'
import { temporaryDirectory } from '../support/files.ts'

test("two open terminal UIs keep each other's drafts, and bring back none that was sent", () => {
  const directory = temporaryDirectory()
  const open = (owner = 'alice app') => draftFile(directory, owner)
  const type = (ui, drafts) => {
    ui.write(JSON.stringify(drafts))
    expect(ui.flush()).toEqual([])
  }
  type(open(), { '#app': 'old' })
  const [one, other] = [open(), open()]
  type(one, { '@ann': 'hello' })
  type(other, { '#app': 'old', '@bob': 'hi' })

  expect(JSON.parse(open().read())).toEqual({ '@ann': 'hello', '@bob': 'hi' })
  expect(open('alice site').read()).toBe('{}')
})
