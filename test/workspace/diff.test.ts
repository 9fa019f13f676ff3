import { execFileSync } from 'node:child_process'
import { chmodSync, rmSync, symlinkSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { diffOf, patchWithin } from '../../src/workspace/diff/diff.ts'
import { diffPage } from '../../src/workspace/diff/page.ts'
import { patchIdOf } from '../../src/workspace/diff/patch-id.ts'
import { temporaryDirectory } from '../support/files.ts'
import { repositoryAt } from '../support/repository.ts'

const lines = (count: number, word = 'line') => Array.from({ length: count }, (_, at) => `${word} ${at}\n`).join('')

function setUp(files) {
  const repo = repositoryAt(temporaryDirectory(), files)
  const at = (name: string) => join(repo.root, name)
  const tree = () => {
    repo.git('add', '--all')
    return repo.git('write-tree')
  }
  /** The paths in which HEAD with this patch differs from a tree. */
  const missedBy = (patch: string, to: string) => {
    repo.git('read-tree', 'HEAD')
    execFileSync('git', ['apply', '--cached', '--whitespace=nowarn'], { cwd: repo.root, input: patch })
    return repo.git('diff-tree', '-r', '--name-only', repo.git('write-tree'), to).split('\n').filter(Boolean)
  }
  return { repo, at, tree, missedBy }
}

async function pagesOf(root: string, to: string, paths?: string[]) {
  const pages = []
  for (let skip = 0; skip !== null; skip = pages.at(-1).next)
    pages.push(await diffPage(root, 'HEAD', to, { skip, paths }))
  for (const page of pages) expect(Buffer.byteLength(JSON.stringify(page))).toBeLessThanOrEqual(700_000)
  return pages
}

test('a patch applies, whatever the names and kinds of its files', async () => {
  const before = {
    'a b.txt': 'a\n',
    gone: 'gone\n',
    link: 'file\n',
    mode: 'm\n',
    'old é': lines(20),
    dir: 'd\n',
    same: 's\n',
  }
  const { repo, at, tree, missedBy } = setUp({ ...before, 'latin.txt': Buffer.from('caf\xe9\na\n', 'latin1') })
  for (const name of ['gone', 'link', 'old é', 'dir', 'same']) rmSync(at(name))
  symlinkSync('a b.txt', at('link'))
  chmodSync(at('mode'), 0o755)
  const odd = ['new\nline', 'say "hi"', 'tab\tand\\', ':(top)*', 'dir/inside']
  repo.write({
    ...Object.fromEntries(odd.map((name) => [name, `-- ${name}\r\ndiff --git a/0 b/0\n@@ no end`])),
    ...{ 'a b.txt': 'A\n', 'new é': `${lines(20)}more\n`, empty: '', 'moved here': 's\n', 'b.bin': '\0' },
    'latin.txt': Buffer.from('caf\xe9\nth\xe9\n', 'latin1'),
  })
  writeFileSync(Buffer.concat([Buffer.from(at('caf')), Buffer.from([0xe9])]), 'x\n')
  const to = tree()
  const [page] = await pagesOf(repo.root, to)
  expect(missedBy(page.patch, to)).toEqual(['b.bin', 'latin.txt'])
  expect(page.patch).toContain('# +th\\xe9\n')
  expect(page.files.map(({ path }) => path)).toEqual(expect.arrayContaining(odd))
  expect(page.files).toContainEqual(
    expect.objectContaining({ path: 'new é', kind: 'renamed', from: 'old é', added: 1, removed: 0 }),
  )
  expect(page.files).toContainEqual(expect.objectContaining({ path: 'link', kind: 'modified', added: 1, removed: 1 }))
})

test('generated, binary and huge files take one line each, and keep their true counts', async () => {
  const attributes = 'made/** linguist-generated\n*.snap -diff\nCargo.lock -linguist-generated\n'
  const { repo, tree } = setUp({ '.gitattributes': attributes, 'edited.csv': lines(800_000), 'long.c': lines(100_000) })
  repo.write({
    ...{ 'made/a.ts': 'a\n', 'a.snap': 'a\n', 'package-lock.json': lines(5), 'Cargo.lock': 'shown\n' },
    ...{ 'bundle.js': 'x;'.repeat(20_000), 'data.csv': `${lines(900_000, 'row')}last`, 'big.bin': '\0'.repeat(9e6) },
    ...{ 'edited.csv': `${lines(799_999)}a\nb\n`, 'long.c': `${lines(100_000)}shown\n`, 'z.txt': 'shown\n' },
  })
  const to = tree()
  const [page, ...more] = await pagesOf(repo.root, to)
  expect(
    page.files.map((file) => `${file.path} +${file.added} -${file.removed} ${file.summarised ?? 'shown'}`),
  ).toEqual([
    'Cargo.lock +1 -0 shown',
    'a.snap +1 -0 generated',
    'big.bin +0 -0 binary',
    'bundle.js +1 -0 generated',
    'data.csv +900001 -0 large',
    'edited.csv +2 -1 large',
    'long.c +1 -0 shown',
    'made/a.ts +1 -0 generated',
    'package-lock.json +5 -0 generated',
    'z.txt +1 -0 shown',
  ])
  expect([more, page.patch.length < 1500, page.patch.match(/^\+shown$/gm).length]).toEqual([[], true, 3])
  const [asked] = await pagesOf(repo.root, to, ['./made/', 'package-lock.json', '*.txt', 'z'])
  expect(asked).toMatchObject({ total: 2, added: 6, patch: expect.stringMatching(/\+a\n.*\+line 4\n$/s) })
})

test("a change's own attributes hide none of its files", async () => {
  const { repo, tree } = setUp({ 'a.js': 'a\n', 'b.js': 'b\n' })
  repo.write({ '.gitattributes': '* binary\nb.js linguist-generated\n', 'a.js': 'seen a\n', 'b.js': 'seen b\n' })
  const page = await diffPage(repo.root, 'HEAD', tree())
  expect(page).toMatchObject({ added: 4, removed: 2, patch: expect.stringMatching(/\+seen a.*\+seen b/s) })
})

test('pages are bounded as JSON, and together are the whole patch', async () => {
  const { repo, tree, missedBy } = setUp({ 'a.txt': 'a\n' })
  const small = Array.from({ length: 1200 }, (_, at) => [`many/${at}.txt`, `${at}\n`])
  const escaped = Array.from({ length: 8 }, (_, at) => [
    `escaped/${at}.txt`,
    `${at}${'\x01"'.repeat(50)}\n`.repeat(500),
  ])
  repo.write({ ...Object.fromEntries([...small, ...escaped]), 'worst.txt': `${'\x01'.repeat(99)}\n`.repeat(9000) })
  const to = tree()
  const pages = await pagesOf(repo.root, to)
  expect([pages.length > 2, pages.flatMap(({ files }) => files).length, pages[0].total]).toEqual([true, 1209, 1209])
  expect(missedBy(pages.map(({ patch }) => patch).join(''), to)).toEqual(['worst.txt'])
  const [asked] = await pagesOf(repo.root, to, ['worst.txt'])
  expect(asked.patch).toMatch(/^\["worst.txt" is too large to show whole: added, \+9000 -0.\]\n# diff/)
  expect(asked.patch.length).toBeGreaterThan(80_000)
})

test('many generated files crowd no ordinary one out of a short patch', async () => {
  const { repo, tree } = setUp({ 'a.txt': 'a\n' })
  repo.write({
    ...Object.fromEntries(Array.from({ length: 250 }, (_, at) => [`${at}.min.js`, `${at}`])),
    'z.txt': 'last\n',
  })
  expect(patchWithin(await diffOf(repo.root, 'HEAD', tree()), 40_000)).toMatch(/\+last\n\[50 more files are left out/)
})

test("a patch keeps its id when the base moves cleanly, and whatever git's settings", async () => {
  const text = (edits: Record<number, string>) => lines(30).replace(/line (\d+)/g, (line, at) => edits[at] ?? line)
  const { repo, at, tree } = setUp({ 'a.txt': text({}) })
  const idWith = (base: Record<number, string>) => {
    rmSync(at('b.txt'), { force: true })
    repo.write({ 'a.txt': text(base), 'moved.txt': `${lines(9, 'moved')}${base[0]}` })
    const from = tree()
    repo.git('mv', 'moved.txt', 'b.txt')
    repo.write({ 'a.txt': text({ ...base, 10: 'ours' }) })
    return patchIdOf(repo.root, from, tree())
  }
  const id = await idWith({})
  expect(id).toMatch(/^[0-9a-f]{16}$/)
  expect(await idWith({ 0: 'function other() {\nmore', 8: 'theirs', 12: 'theirs' })).toBe(id)
  for (const setting of ['context 9', 'algorithm patience', 'noprefix true', 'renames false', 'renameLimit 1']) {
    repo.git('config', ...`diff.${setting}`.split(' '))
  }
  repo.write({ '.git/info/attributes': '* -diff\n' })
  expect(await idWith({})).toBe(id)
})

test('any other difference gives another id', async () => {
  const huge = lines(800_000)
  const { repo, at, tree } = setUp({
    'a.txt': 'a\nb\nc\n',
    'b.bin': '\0a',
    huge,
    '.gitmodules': '[submodule "s"]\npath=s\nignore=all\n',
  })
  const link = (target: string) => () => symlinkSync(target, at('link'))
  const written = (name: string, text: string) => () => repo.write({ [name]: Buffer.from(text, 'latin1') })
  const changes = [
    () => undefined,
    ...['B', 'B ', ' B', 'B\r', '\xe9', '\xe8', 'B\r@@ x', 'B\r@@ y'].map((line) =>
      written('a.txt', `a\n${line}\nc\n`),
    ),
    ...['a\nb\nc', 'B\na\nb\nc\n', 'a\nb\nc\nB\n'].map((text) => written('a.txt', text)),
    ...[written('b.bin', '\0b'), written('b.bin', '\0c'), written('huge', `${huge}a`), written('huge', `${huge}b`)],
    ...[written('link', 'a.txt'), link('a.txt'), link('b.bin'), written('new', ''), written('other', '')],
    ...[() => chmodSync(at('a.txt'), 0o755), () => rmSync(at('a.txt')), () => repo.git('mv', 'a.txt', 'c.txt')],
  ]
  const trees = changes.map((change) => {
    repo.git('reset', '--hard')
    change()
    return tree()
  })
  for (const digit of '12') {
    repo.git('update-index', '--add', '--cacheinfo', `160000,${digit.repeat(40)},s`)
    trees.push(repo.git('write-tree'))
  }
  const ids = []
  for (const to of trees) ids.push(await patchIdOf(repo.root, 'HEAD', to))
  expect(new Set(ids).size).toBe(trees.length)
  expect((await diffPage(repo.root, ...trees.slice(-2))).patch).toContain(`+Subproject commit ${'2'.repeat(40)}`)
})
