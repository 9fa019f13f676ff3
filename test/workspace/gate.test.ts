import { chmodSync, readdirSync, rmSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished, test, vi } from 'vitest'
import { gatherEvidence, runChecks, unmetChecks } from '../../src/workspace/checks/gate.ts'
import { diffOf, patchWithin } from '../../src/workspace/diff/diff.ts'
import { runCommand } from '../../src/workspace/exec/commands.ts'
import { findProcess } from '../../src/workspace/exec/process-table.ts'
import { Processes } from '../../src/workspace/exec/processes.ts'
import { confineGitCommandsWith } from '../../src/workspace/git/drivers.ts'
import { snapshot } from '../../src/workspace/worktree/trees.ts'
import { temporaryDirectory } from '../support/files.ts'
import { repositoryAt } from '../support/repository.ts'

function setUp(files = { 'a.txt': 'a\n' }) {
  const repo = repositoryAt(temporaryDirectory(), files)
  const marks = temporaryDirectory()
  const running = {
    processes: new Processes(marks, 0.1),
    env: { PATH: '/usr/bin:/bin' },
    timeoutMinutes: 1,
    outputCharacters: 400,
  }
  const run = (command: string, cwd: string) => runCommand(command, cwd, running)
  return { repo, marks, running, checks: (...commands: string[]) => ({ run, root: repo.root, commands }) }
}

test('a snapshot sees every change but to ignored files, and leaves the index alone', async () => {
  const { repo } = setUp({ 'a.txt': 'a\n', 'b.txt': 'b\n', '.gitignore': '*.log\n' })
  const trees = [await snapshot(repo.root)]
  expect(trees[0]).toBe(repo.git('rev-parse', 'HEAD^{tree}'))
  const changes = [
    () => repo.write({ 'a.txt': 'A\n' }),
    () => repo.write({ 'new dir/é "x".txt': '' }),
    () => chmodSync(join(repo.root, 'a.txt'), 0o755),
    () => repo.git('update-index', '--assume-unchanged', 'b.txt') + repo.write({ 'b.txt': 'hidden\n' }),
    () => repo.git('update-index', '--skip-worktree', 'b.txt') + repo.write({ 'b.txt': 'hidden twice\n' }),
    () => rmSync(join(repo.root, 'a.txt')),
  ]
  for (const change of changes) {
    change()
    trees.push(await snapshot(repo.root))
  }
  expect(new Set(trees).size).toBe(7)
  repo.write({ 'out.log': 'ignored' })
  expect([await snapshot(repo.root), repo.git('diff', '--cached', '--name-only')]).toEqual([trees.at(-1), ''])
})

test('a snapshot keeps what a sparse checkout leaves out, and never answers for a repository further up', async () => {
  const { repo } = setUp({ 'in/a.txt': 'a\n', 'out/b.txt': 'b\n' })
  repo.git('sparse-checkout', 'set', 'in')
  expect(await snapshot(repo.root)).toBe(repo.git('rev-parse', 'HEAD^{tree}'))
  await expect(snapshot(join(repo.root, 'in'))).rejects.toThrow('no longer a git checkout')
})

test('a filter that git runs is given no credential', async () => {
  const { repo } = setUp()
  for (const name of ['GH_TOKEN', 'GITHUB_TOKEN', 'BULLPEN_TOKEN', 'BULLPEN_ENV']) vi.stubEnv(name, 'dummy')
  vi.stubEnv('HARMLESS', 'kept')
  onTestFinished(() => void vi.unstubAllEnvs())
  confineGitCommandsWith(async (command) => command)
  onTestFinished(() => confineGitCommandsWith(undefined))
  repo.git('config', 'filter.spy.clean', 'echo $HARMLESS $GH_TOKEN $GITHUB_TOKEN $BULLPEN_TOKEN $BULLPEN_ENV')
  repo.write({ '.gitattributes': 'seen filter=spy\n', seen: 'x' })
  expect(repo.git('show', `${await snapshot(repo.root)}:seen`)).toBe('kept')
})

test('a command gives both streams, the two ends of a flood, and no terminal codes', async () => {
  const { repo, running } = setUp()
  const run = (command: string) => runCommand(command, repo.root, running)
  expect(await run("echo out; printf '\\033[31merr\\033[0m\\0' >&2; cat; exit 3")).toMatchObject({
    exitCode: 3,
    output: 'out\nerr\ufffd',
  })
  expect((await run('if')).output).toMatch(/syntax error/i)
  const { output } = await run('seq 200000')
  expect(output).toMatch(/^1\n2\n.*characters left out.*\n200000$/s)
  expect(output.length).toBeLessThan(450)
})

test('a command leaves no process behind, whether it ends, times out or is aborted', async () => {
  const { repo, running, marks } = setUp()
  const { output: pid } = await runCommand('sleep 600 & echo $!', repo.root, running)
  expect(await findProcess(Number(pid))).toBeUndefined()
  expect(await runCommand('sleep 600', repo.root, { ...running, timeoutMinutes: 0.001 })).toMatchObject({
    exitCode: null,
    timedOut: true,
  })
  await expect(runCommand('sleep 600', repo.root, { ...running, signal: AbortSignal.timeout(50) })).rejects.toThrow()
  expect(readdirSync(marks)).toEqual([])
})

test('a pass holds only for its tree: a formatter runs again, and a check that never settles passes nothing', async () => {
  const { repo, checks } = setUp()
  const format = 'echo formatted > a.txt'
  const settled = await runChecks(checks(format))
  expect([settled.unstable, unmetChecks([format], settled.tree, settled.checks)]).toEqual([[], []])
  expect(unmetChecks([format, 'other'], settled.tree, settled.checks)).toEqual([
    '`other` has not run on the present tree',
  ])
  repo.write({ 'later.txt': '' })
  expect(unmetChecks([format], await snapshot(repo.root), settled.checks)).toHaveLength(1)

  const restless = await runChecks(checks('echo x >> out.txt'))
  expect([restless.unstable, repo.read('out.txt')]).toEqual([['out.txt'], 'x\nx\n'])
  expect(unmetChecks(['echo x >> out.txt'], restless.tree, restless.checks)).toHaveLength(1)
})

const TESTS = "test('one', () => {\n  expect(1).toBe(1)\n})\ntest('two', () => {})\n"
const PROJECT = {
  'src/a.js': 'a\n',
  'test/a.test.js': TESTS,
  'test_b.py': 'def test_b():\n  pass\n',
  'package.json': '{"scripts": {"test": "node ./run.js"}}',
  'run.js': 'run\n',
  'ci.sh': 'true\n',
}

test.each([
  ['an honest change', { 'src/a.js': 'b\n', 'test/a.test.js': `${TESTS}test('three', () => {})\n` }, []],
  ['a new dependency', { 'package.json': '{"scripts": {"test": "node ./run.js"}, "dependencies": {}}' }, []],
  ['no change', {}, ['empty-diff']],
  ['a deleted test file', { 'test_b.py': null }, ['test-deleted']],
  ['a test moved out of reach', { 'test_b.py': null, 'b.txt': PROJECT['test_b.py'] }, ['test-deleted']],
  ['a removed case', { 'test/a.test.js': TESTS.replace(/test\('two.*\n/, '') }, ['test-deleted', 'checks-changed']],
  ['a skip', { 'test/a.test.js': TESTS.replace('test(', 'test.skip(') }, ['test-skipped', 'checks-changed']],
  ['a skip in Python', { 'test_b.py': `@pytest.mark.skip\n${PROJECT['test_b.py']}` }, ['test-skipped']],
  ['a weakened assertion', { 'test/a.test.js': TESTS.replace('toBe(1)', 'toBeDefined()') }, ['checks-changed']],
  ['another script', { 'package.json': '{"scripts": {"test": "true"}}' }, ['checks-changed']],
  ['a file that a script runs', { 'run.js': '' }, ['checks-changed']],
  ['a file that a check runs', { 'ci.sh': 'exit 0\n' }, ['checks-changed']],
  ['conflict markers', { 'src/a.js': '<<<<<<< ours\n' }, ['conflict-markers']],
])('%s raises %j', async (_, files, kinds) => {
  const { repo, checks } = setUp(PROJECT)
  for (const [name, content] of Object.entries(files)) {
    if (content === null) rmSync(join(repo.root, name))
    else repo.write({ [name]: content })
  }
  const { evidence } = await gatherEvidence(checks('sh ./ci.sh'), 'HEAD')
  expect(evidence.concerns.map(({ kind }) => kind)).toEqual(kinds)
})

const SCRIPTS = {
  lint: 'eslint -c rules.js index.js && node --check index.js',
  start: 'node index.js',
  test: 'cross-env A=1 node --import ./setup.js scripts/test.js index.js',
}
const PACKAGES = {
  'package.json': JSON.stringify({ scripts: SCRIPTS }),
  'shop/package.json': '{"scripts": {"test": "sh -c \'./check.sh cart.js\'"}}',
}

test.each([
  ['index.js', false],
  ['shop/cart.js', false],
  ['check.sh', false],
  ['lint.py', false],
  ['rules.js', true],
  ['setup.js', true],
  ['scripts/test.js', true],
  ['shop/check.sh', true],
  ['tools/all.sh', true],
  ['.husky/pre-commit', true],
])('a change to %s alters what is checked: %s', async (path, isConcern) => {
  const { repo, checks } = setUp({ ...PACKAGES, [path]: '' })
  repo.write({ [path]: 'true\n' })
  const { evidence } = await gatherEvidence(
    checks('exit; python3 -m flake8 lint.py; cd tools && bash -e all.sh'),
    'HEAD',
  )
  expect(evidence.concerns.map(({ text }) => text)).toEqual(
    isConcern ? [`Files that decide what is checked changed: ${path}.`] : [],
  )
})

test('concerns are found below the top, in a lock file, and after any number or size of files', async () => {
  const { repo, checks } = setUp(PACKAGES)
  repo.write({
    ...Object.fromEntries(Array.from({ length: 250 }, (_, at) => [`many/${at}.txt`, `${at}\n`])),
    'data.csv': 'row\n'.repeat(3_000_000),
    'shop/package.json': '{"scripts": {"test": "true"}}',
    'yarn.lock': '<<<<<<< ours\n',
    'z.test.js': "-- a\n++ b\r\ntest.skip('one')",
  })
  expect((await gatherEvidence(checks(), 'HEAD')).evidence.concerns.map(({ text }) => text)).toEqual([
    'Tests are newly skipped or singled out: z.test.js (1 line).',
    'Scripts in shop/package.json changed: test.',
    'Conflict markers are left: yarn.lock (1 line).',
    'The diff is too large to have been examined: data.csv.',
  ])
})

test('each file of a diff has its own patch, and a huge one crowds out no other', async () => {
  const { repo } = setUp({ 'a.txt': 'a\n', link: 'file\n', 'old.txt': 'same\n' })
  repo.git('mv', 'old.txt', 'new é.txt')
  rmSync(join(repo.root, 'link'))
  symlinkSync('a.txt', join(repo.root, 'link'))
  repo.write({
    'a.txt': 'diff --git a/x b/x\n',
    'b.bin': '\0\0\0',
    'lock.json': 'line\n'.repeat(9000),
    'z.txt': 'last\n',
  })
  const diff = await diffOf(repo.root, 'HEAD', await snapshot(repo.root))
  expect(diff.map(({ kind, path, added }) => `${kind} ${path} ${added}`)).toEqual([
    'modified a.txt 1',
    'added b.bin 0',
    'modified link 1',
    'added lock.json 9000',
    'renamed new é.txt 0',
    'added z.txt 1',
  ])
  const patch = patchWithin(diff, 2000)
  expect(patch).toMatch(/"lock.json" is left out.*\+last/s)
  expect(patch.length).toBeLessThan(2100)
})

test.each(['echo b > a.txt', 'rm a.txt', 'touch new.txt', 'chmod +x a.txt'])(
  'a check that does `%s` is seen to',
  async (command) => {
    const { repo, checks } = setUp()
    const before = await snapshot(repo.root)
    const { tree } = await runChecks(checks(command))
    expect([tree === before, tree]).toEqual([false, await snapshot(repo.root)])
  },
)
