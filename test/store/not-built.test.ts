import { spawnSync } from 'node:child_process'
import { cpSync, mkdirSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { CHECKOUT, temporaryDirectory } from '../support/files.ts'

test('a SQLite whose install script was skipped is named, with its cure', () => {
  const copy = temporaryDirectory()
  const take = (path: string) => cpSync(join(CHECKOUT, path), join(copy, path), { recursive: true })
  for (const path of ['package.json', 'dist/store/sqlite-file.js', 'dist/protocol/core/errors.js']) take(path)
  for (const path of ['package.json', 'lib']) take(`node_modules/better-sqlite3/${path}`)
  mkdirSync(join(copy, 'node_modules'), { recursive: true })
  symlinkSync(join(CHECKOUT, 'node_modules/bindings'), join(copy, 'node_modules/bindings'))
  const open = "import('./dist/store/sqlite-file.js').then((one) => one.openSqliteFile(':memory:'))"
  expect(spawnSync(process.execPath, ['-e', open], { cwd: copy, encoding: 'utf8' }).stderr).toContain(
    'npm rebuild better-sqlite3',
  )
})
