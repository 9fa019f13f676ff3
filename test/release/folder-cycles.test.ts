import { spawnSync } from 'node:child_process'
import { expect, test } from 'vitest'
import { CHECKOUT, temporaryDirectory, writeFiles } from '../support/files.ts'

function check(files: Record<string, string>) {
  const root = writeFiles(temporaryDirectory(), files)
  const args = ['--import', 'tsx', 'scripts/folder-cycles.ts', root]
  const { status, stderr } = spawnSync(process.execPath, args, { cwd: CHECKOUT, encoding: 'utf8' })
  return { status, said: stderr.replaceAll(`${root}/`, '') }
}

const inOrder = { 'hub/a/one.ts': "import { b } from '../b/one.ts'", 'hub/b/one.ts': '', 'hub/a/two.ts': '' }

test('folders that have an order pass', () => {
  expect(check(inOrder)).toEqual({ status: 0, said: '' })
})

test('a cycle of folders fails with the imports that make it, though no file is in a cycle', () => {
  const { status, said } = check({ ...inOrder, 'hub/b/two.ts': "import type { A } from '../a/two.ts'" })
  expect(status).toBe(1)
  expect(said).toContain('hub/a/ is in a cycle:\n  hub/a/one.ts → hub/b/one.ts\n  hub/b/two.ts → hub/a/two.ts')
})
