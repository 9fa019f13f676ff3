import { join } from 'node:path'
import { expect, test } from 'vitest'
import { git } from '../../src/workspace/git/git.ts'
import { namesOf } from '../../src/workspace/git/renames.ts'
import { temporaryDirectory, writeFiles } from '../support/files.ts'

test('a file is followed back and forth through renames, committed or staged, from any directory', async () => {
  const root = temporaryDirectory()
  const commit = () =>
    git(root, '-c', 'user.name=a', '-c', 'user.email=a@b', '-c', 'commit.gpgsign=false', 'commit', '-qm', 'x')
  expect(await namesOf(root, 'a.ts')).toEqual([])
  await git(root, 'init', '--quiet')
  writeFiles(root, { 'src/a.ts': 'one\ntwo\nthree\n', 'src/other.ts': 'something else\n' })
  await git(root, 'add', '.')
  const names = ['src/a.ts', 'src/b é.ts', 'src/c[1].ts', 'src/d.ts']
  for (const [index, name] of names.slice(1).entries()) {
    await commit()
    await git(root, '--literal-pathspecs', 'mv', names[index], name)
  }

  for (const name of names) expect((await namesOf(root, name)).sort(), name).toEqual(names)
  for (const path of ['d.ts:12', 'src/d.ts', join(root, 'src/d.ts')]) {
    expect((await namesOf(join(root, 'src'), path)).sort(), path).toEqual(names)
  }
  expect(await namesOf(root, 'src/other.ts')).toEqual(['src/other.ts'])
  expect(await namesOf(root, '../outside.ts')).toEqual([])
})
