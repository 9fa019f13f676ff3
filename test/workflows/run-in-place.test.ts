import { existsSync, rmSync, utimesSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { markdownReport } from '../../src/protocol/features/runs/report.ts'
import { unseenAtStart, unseenConcerns } from '../../src/workflows/run/unseen.ts'
import { uncommittedTree } from '../../src/workspace/worktree/uncommitted.ts'
import { temporaryDirectory } from '../support/files.ts'
import { decision, handoff, repositoryAt } from '../support/repository.ts'
import { CHECK, fix, runRig } from '../support/runs.ts'

const paths = ({ evidence }) => evidence.changes.files.map(({ path }) => path)

/** The person does this during the first review. */
function inReview(rig, act, action = 'complete') {
  rig.roles.supervisor = (_, number) => {
    if (number === 1) act()
    return decision(number === 1 ? action : 'complete')
  }
}

test("a person's edits between turns, and their commit during one, are kept apart from the run's work", async () => {
  const rig = await runRig({ files: { 'mine.txt': 'one\n' } })
  inReview(rig, () => rig.repo.write({ 'mine.txt': 'two\n' }), 'continue')
  rig.roles.worker = (turn, number) => {
    if (number === 1) {
      rig.repo.commit({ 'committed.txt': 'new\n' })
    }
    return fix(turn)
  }
  const run = await rig.run()
  expect(run).toMatchObject({ status: 'completed', others: { apart: ['committed.txt', 'mine.txt'], mixed: [] } })
  expect(paths(run)).toEqual(['state.txt'])
  expect(rig.turns.worker[1].prompt).toMatch(/<changed-by-others.*- mine.txt/s)
  expect(rig.turns.supervisor[1].prompt).not.toContain('+two')
  expect(markdownReport(run)).toMatch(/someone else, and not counted\s+committed.txt\s+mine.txt/)
})

test('an edit to the lines that the worker wrote is checked, and said to be mixed with its work', async () => {
  const rig = await runRig()
  inReview(rig, () => rig.repo.write({ 'state.txt': 'very good\n' }))
  const run = await rig.run()
  expect(run).toMatchObject({ status: 'completed', others: { apart: [], mixed: ['state.txt'] } })
  expect(rig.turns.supervisor[1].prompt).toMatch(/-bad\n\+very good/)
})

test('a switch of branch blocks the run until the person is back', async () => {
  const rig = await runRig()
  inReview(rig, () => rig.repo.git('switch', '--quiet', '--create', 'other'))
  const run = await rig.run()
  expect(run).toMatchObject({ blockedBy: 'checkout', detail: expect.stringContaining('git switch main') })
  expect(await rig.resume(run)).toMatchObject({ blockedBy: 'checkout' })
  rig.repo.git('switch', '--quiet', 'main')
  expect(await rig.resume(run)).toMatchObject({ status: 'completed', turns: 1 })
})

test('work that is stashed blocks the run until it is back', async () => {
  const rig = await runRig()
  inReview(rig, () => rig.repo.git('stash', '-u'))
  const run = await rig.run({ checks: [] })
  expect(run).toMatchObject({ blockedBy: 'checkout', detail: expect.stringMatching(/state.txt.*git stash pop/) })
  rig.repo.git('stash', 'pop')
  const done = await rig.resume(run)
  expect([done.status, done.turns, paths(done)]).toEqual(['completed', 1, ['state.txt']])
})

test('work that is thrown away is kept in a ref, and has to be done again if the run goes on without', async () => {
  const rig = await runRig()
  inReview(rig, () => rig.repo.git('checkout', '.'))
  rig.roles.worker = (turn, number) => (number === 2 ? handoff() : fix(turn))
  const run = await rig.run({ checks: [] })
  expect([run.blockedBy, rig.repo.git('show', `refs/bullpen/runs/${run.id}-work:state.txt`)]).toEqual([
    'checkout',
    'good',
  ])
  expect(await rig.resume(run)).toMatchObject({ status: 'completed', turns: 3 })
  expect(rig.turns.worker[1].prompt).toContain('took your changes')
})

test('a file that a person saves during each check is not blamed on the checks', async () => {
  const rig = await runRig({ files: { '.gitignore': 'asked\n' } })
  const asked = join(rig.repo.root, 'asked')
  let saves = 0
  // In the person's checkout alone, the check waits until they have saved.
  const wait = `if [ -d .git ]; then touch asked; while [ -e asked ]; do sleep 0.05; done; fi`
  let isSaving = true
  const person = setInterval(() => {
    if (!existsSync(asked)) return
    if (isSaving) rig.repo.write({ 'notes.txt': `${++saves}\n` })
    rig.repo.git('clean', '--quiet', '--force', '-X')
  }, 20)
  try {
    const run = await rig.run({ checks: [`${wait}; ${CHECK}`] })
    expect(run).toMatchObject({
      blockedBy: 'checkout',
      detail: expect.stringMatching(/^Someone keeps saving.*notes.txt/),
    })
    isSaving = false
    const done = await rig.resume(run)
    expect([done.status, paths(done), done.others.apart]).toEqual(['completed', ['state.txt'], ['notes.txt']])
  } finally {
    clearInterval(person)
  }
})

test("a stash during the worker's turn blocks the run too", async () => {
  const rig = await runRig()
  rig.roles.worker = (turn) => {
    turn.write({ 'new.txt': 'new\n' })
    const answer = fix(turn)
    rig.repo.git('stash', '-u')
    return answer
  }
  const run = await rig.run({ checks: [] })
  expect(run).toMatchObject({ blockedBy: 'checkout', detail: expect.stringContaining('state.txt, new.txt') })
  rig.repo.git('stash', 'pop')
  expect(paths(await rig.resume(run))).toEqual(['new.txt', 'state.txt'])
})

test.each([
  [{ 'lib/a.txt': 'patched\n' }, ['lib/a.txt']],
  [{ 'node_modules/dep/index.js': 'patched\n' }, ['node_modules/dep/index.js']],
  [{ 'dist/out.js': 'built\n', 'node_modules/.cache/entry': 'kept\n' }, []],
])('the supervisor and the report are told of edits that the diff leaves out: %j', async (edits, named) => {
  const rig = await runRig({ files: { '.gitignore': 'node_modules\ndist\n' } })
  const library = repositoryAt(temporaryDirectory(), { 'a.txt': 'one\n' })
  for (const path of ['lib', 'mine'])
    rig.repo.git('-c', 'protocol.file.allow=always', 'submodule', '--quiet', 'add', library.root, path)
  rig.repo.commit({})
  rig.repo.write({ 'mine/a.txt': 'from before the run\n', 'node_modules/dep/index.js': 'installed\n' })
  rig.roles.worker = (turn) => {
    turn.write(edits)
    return fix(turn)
  }
  const run = await rig.run()
  expect(run.status).toBe('completed')
  expect(run.evidence.concerns.map(({ text }) => text.split(': ').at(-1))).toEqual(named.map((path) => `${path}.`))
  for (const path of named) expect(rig.turns.supervisor[0].prompt).toContain(path)
})

test('a run whose checks pass only with an edited dependency blocks, until a person accepts that', async () => {
  const rig = await runRig({ files: { '.gitignore': 'node_modules\n' } })
  const path = 'node_modules/dep/index.js'
  rig.repo.write({ [path]: 'installed\n' })
  rig.roles.worker = (turn) => {
    turn.write({ [path]: 'patched\n' })
    utimesSync(join(rig.repo.root, path), 0, 0)
    return fix(turn)
  }
  const run = await rig.run({ checks: [`${CHECK} && grep -q patched ${path}`] })
  expect(run).toMatchObject({ status: 'blocked', blockedBy: 'checkout' })
  expect(run.detail).toContain(`${path}. In a new checkout with a fresh install, `)

  await rig.alice.send(run.threadId, 'Leave node_modules alone')
  await rig.reached('worker', 2)
  expect(rig.turns.worker[1].prompt).toContain(path)
  expect(await rig.stopped(run)).toMatchObject({ status: 'blocked', detail: run.detail })
  expect(await rig.resume(run)).toMatchObject({ status: 'completed', detail: expect.stringContaining('accepted') })
})

test("what an earlier round's checks wrote among the dependencies is no concern", async () => {
  const rig = await runRig({ files: { '.gitignore': 'vendor\n' } })
  rig.roles.worker = (turn, number) => (number === 1 ? turn.write({ 'state.txt': 'worse\n' }) && handoff() : fix(turn))
  const builds = 'grep -q worse state.txt && mkdir -p vendor && touch vendor/built; grep -q good state.txt'
  const run = await rig.run({ checks: [builds] })
  expect([run.status, rig.repo.read('vendor/built'), run.evidence.concerns]).toEqual(['completed', '', []])
})

test('looking at the repositories inside a checkout runs none of their filters', async () => {
  const repo = repositoryAt(temporaryDirectory(), { 'top.txt': 'one\n' })
  const files = { 'a.txt': 'one\n', '.gitattributes': '* filter=own\n' }
  const library = repositoryAt(temporaryDirectory(), files)
  repo.git('-c', 'protocol.file.allow=always', 'submodule', '--quiet', 'add', library.root, 'lib')
  repo.commit({})
  repo.git('clone', '--quiet', library.root, 'nested')
  const marker = join(temporaryDirectory(), 'ran')
  for (const path of ['lib', 'nested']) {
    repo.git('-C', path, 'config', 'filter.own.clean', `touch ${marker}; cat`)
    repo.write({ [`${path}/a.txt`]: 'two\n' })
  }
  expect(Object.keys((await unseenAtStart(repo.root)).nested).sort()).toEqual(['lib', 'nested'])
  expect(existsSync(marker)).toBe(false)
  await uncommittedTree(repo.root)
  expect(existsSync(marker)).toBe(false)
})

test('a .env that is deleted during a run is named', async () => {
  const repo = repositoryAt(join(temporaryDirectory(), 'app'), { '.gitignore': '.env\n*.log\n', 'api/a.js': '' })
  repo.write({ '.env': 'A=1', 'api/.env': 'A=1', 'build.log': '' })
  const start = await unseenAtStart(repo.root)
  for (const name of ['api/.env', 'build.log']) rmSync(join(repo.root, name))
  expect((await unseenConcerns(repo.root, start)).map(({ text }) => text)).toEqual([
    expect.stringMatching(/^Ignored files were deleted.*: api\/\.env\.$/),
  ])
})
