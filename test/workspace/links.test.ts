import { execFileSync } from 'node:child_process'
import { symlinkSync } from 'node:fs'
import { join, relative } from 'node:path'
import fc from 'fast-check'
import { expect, onTestFinished, test, vi } from 'vitest'
import { assertNotDiverted, readerAvoiding } from '../../src/workspace/opened.ts'
import { isWithin, leadsAstray, linksOnTheWay, realPath } from '../../src/workspace/paths.ts'
import { temporaryDirectory, writeFiles } from '../support/files.ts'

function linked(links: Record<string, string>, files: string[] = []) {
  const top = writeFiles(temporaryDirectory(), Object.fromEntries(files.map((name) => [name, ''])))
  for (const [link, target] of Object.entries(links)) symlinkSync(target, join(top, link))
  return (path: string) => join(top, path)
}

const chain = (length: number) =>
  Object.fromEntries(Array.from({ length }, (_, at) => [`l${at}`, at + 1 < length ? `l${at + 1}` : 'missing']))

test('a chain of links is followed as far as the system would, and a longer one is not trusted', () => {
  const at = linked(chain(39))
  expect([realPath(at('l0')), linksOnTheWay(at('l0')).length, leadsAstray(at('l0'))]).toEqual([
    at('missing'),
    39,
    false,
  ])
  expect(leadsAstray(linked(chain(60))('l0'))).toBe(true)
})

test('a link that names itself many times over is given up on', () => {
  const at = linked({ y: Array(200).fill('y').join('/../') })
  expect([linksOnTheWay(at('y')).length, leadsAstray(at('y'))]).toEqual([40, true])
})

test('a named pipe is refused, and not waited for', () => {
  const pipe = join(temporaryDirectory(), 'SKILL.md')
  execFileSync('mkfifo', [pipe])
  expect(() => readerAvoiding([])(pipe)).toThrow('is not a regular file')
})

test("a write follows the person's links above a project, and none that leads out of one", () => {
  const links = {
    'home/code': '../data',
    'data/app/out': '../../home',
    'data/plain/out': '..',
    'data/app/in': 'docs',
    'home/own/out': '..',
  }
  const at = linked(links, [
    'home/.git/HEAD',
    'home/own/.git/HEAD',
    'data/app/.git/HEAD',
    'data/app/docs/a',
    'data/plain/a',
  ])
  vi.stubEnv('HOME', at('home'))
  onTestFinished(() => void vi.unstubAllEnvs())
  for (const path of ['home/code/app/report.md', 'home/code/app/in/report.md'])
    assertNotDiverted(at(path), at('data/app'))
  assertNotDiverted(at('home/code/report.md'), at('home'))
  for (const [path, root] of [
    ['home/code/app/out/report.md', 'data/app'],
    ['data/app/out/report.md', 'data/plain'],
    ['data/plain/out/report.md', 'data/plain'],
    ['home/own/out/report.md', 'home'],
  ])
    expect(() => assertNotDiverted(at(path), at(root)), path).toThrow('by a link that an agent could have made')
})

test('a path lies within another exactly if the way to it never goes up', () => {
  const path = fc
    .array(fc.constantFrom('', '.', '..', 'a', 'ab', '.a', '..a'), { maxLength: 5 })
    .map((names) => names.join('/'))
  const goesUp = (root: string, other: string) => relative(root, other).split('/')[0] === '..'
  fc.assert(
    fc.property(path, path, (root, other) => isWithin(root, other) !== goesUp(root, other)),
    { seed: 1, numRuns: 5000 },
  )
})
