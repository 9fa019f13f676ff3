import { execFileSync } from 'node:child_process'
import { createHash } from 'node:crypto'
import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { gunzipSync } from 'node:zlib'
import { expect, onTestFinished, test } from 'vitest'
import { awaitRequest, openHub } from '../../scripts/samples/machine.ts'
import { Shell } from '../../src/cli/shell/shell.ts'
import { importFrom } from '../../src/cli/store/transfer.ts'
import { homePaths } from '../../src/config/home.ts'
import { cueIn } from '../../src/demo/story-cues.ts'
import { fetchedRef } from '../../src/workspace/change/footing.ts'
import { gitIn } from '../support/changes.ts'
import { CHECKOUT, temporaryDirectory, writeFiles } from '../support/files.ts'
import { type PuppetTurn, puppetRunner } from '../support/puppet.ts'
import { decision, handoff } from '../support/repository.ts'

// The README beside the sample says what is in it.
const SAMPLE = join(CHECKOUT, 'test/release/unfinished-0.1.0/files.json.gz')
const RUNS = { completed: 'fb3e15', capped: '98c42e', inPlace: '590293' }
const MERGE_REQUEST = 'pcp8'

function unpack(directory: string) {
  const digest = createHash('sha256').update(join(directory, 'app')).digest('hex').slice(0, 8)
  // Some of the files are binary, so each character stands for one byte.
  const home = Buffer.from(directory).toString('latin1')
  const placed = (text: string) => text.replaceAll('{{HOME}}', home).replaceAll('{{DIGEST}}', digest)
  const files: Record<string, string> = JSON.parse(String(gunzipSync(readFileSync(SAMPLE))))
  for (const [name, bytes] of Object.entries(files))
    writeFiles(directory, { [placed(name)]: Buffer.from(placed(bytes), 'latin1') })
}

/** Today's hub and runner on what 0.1.0 left. A worker writes the files in `work`. */
async function upgraded({ work = {}, checkedOut = 'main' } = {}) {
  const directory = temporaryDirectory()
  unpack(directory)
  const root = join(directory, 'app')
  const git = (...args: string[]) => execFileSync('git', args, { cwd: root, encoding: 'utf8' }).trimEnd()
  git('switch', '--quiet', checkedOut)
  const shell = Object.assign(new Shell({ HOME: directory }, false, []), { say() {} })
  await importFrom(shell, join(directory, 'export.jsonl'), false)
  const team = await openHub(homePaths({ HOME: directory }).store)
  onTestFinished(team.close)
  const alice = team.as(await team.hub.localCredential({ role: 'owner', name: 'alice', token: undefined }))
  const { call } = alice

  function play({ agent, prompt, cwd, write }: PuppetTurn) {
    const step = cueIn(prompt)?.step
    if (step === 'implement' && agent === 'app-worker-2')
      write({ 'receipt.txt': `${readFileSync(join(cwd, 'receipt.txt'), 'utf8')}the rest\n` })
    if (agent === 'app-worker') write(work)
    if (step) return { summary: 'As the issue asks.', approved: true, done: true }
    return agent.includes('supervisor') ? decision() : handoff()
  }
  const env = { BULLPEN_LOCAL_POLL_SECONDS: '0.3', BULLPEN_CHECKS: '["test -s notes.txt"]' }
  const runner = await puppetRunner({ ...team, directory, env, play })
  onTestFinished(runner.stop)

  return {
    ...{ alice, call, git, read: (name: string) => readFileSync(join(root, name), 'utf8') },
    changedOn: (branch: string, since: string) => git('diff', '--name-only', since, branch).split('\n'),
    async diff(ref: string) {
      const { base, files } = await call('changes.diff', { ref })
      return { base, paths: files.map(({ path }) => path) }
    },
    async stopped(id: string) {
      await expect.poll(async () => (await call('runs.get', { id })).active).toBe(false)
      return call('runs.get', { id })
    },
  }
}

/** The person's edit and the interrupted run's file, which no landing may touch. */
const UNCOMMITTED = ' M mine.txt\n?? in-place.txt'

test("an agent's commits and uncommitted work land, and a run that was interrupted in place goes on beside them", async () => {
  const { call, git, read, diff, stopped, changedOn } = await upgraded({ work: { 'in-place.txt': 'good\n' } })
  const start = git('rev-parse', 'main')
  const paths = ['ann.txt', 'draft.txt', 'notes.txt']
  const listed = async () => (await call('changes.list', {})).map(({ title, base }) => `${title}, for ${base}`).sort()
  await expect
    .poll(listed)
    .toEqual([
      '#1 Add discounts, for main',
      '#2 Print a receipt, for main',
      'Add the file of ann, for main',
      'Write capped.txt, for main',
      'Write completed.txt, for wip',
    ])
  expect(await diff('ann')).toEqual({ base: 'main', paths })
  expect(await call('changes.land', { refs: ['ann'] })).toMatchObject([{ state: 'landed', verified: true }])
  expect(changedOn('main', start)).toEqual(paths)

  await call('runs.resume', { id: RUNS.inPlace })
  expect(await stopped(RUNS.inPlace)).toMatchObject({ status: 'completed', verified: true })
  expect(git('status', '--porcelain')).toBe(UNCOMMITTED)
  expect([read('in-place.txt'), read('mine.txt')]).toEqual(['good\n', 'edited by alice\n'])
})

test('a completed run is applied to the branch that it began on, and goes on from there', async () => {
  const { call, git, diff, stopped, changedOn } = await upgraded({ work: { 'more.txt': 'asked for\n' } })
  const [main, wip] = git('rev-parse', 'main', 'wip').split('\n')
  expect(await diff(RUNS.completed)).toEqual({ base: 'wip', paths: ['completed.txt'] })
  const { applied, workspace } = await call('runs.apply', { id: RUNS.completed })
  expect([applied, existsSync(workspace.root)]).toEqual([true, false])
  expect(changedOn('wip', wip)).toEqual(['completed.txt'])
  expect(git('rev-parse', 'main')).toBe(main)

  await call('changes.revise', { ref: RUNS.completed, text: 'Add a file' })
  expect(await stopped(RUNS.completed)).toMatchObject({ status: 'completed', verified: true })
  expect(await diff(RUNS.completed)).toEqual({ base: 'wip', paths: ['more.txt'] })
})

test('a completed run takes a change request before it has landed', async () => {
  const { call, git, stopped, changedOn } = await upgraded({ work: { 'more.txt': 'asked for\n' } })
  const wip = git('rev-parse', 'wip')
  const id = RUNS.completed
  await call('changes.revise', { ref: id, text: 'Add a file' })
  const run = await stopped(id)
  expect(run, run.detail).toMatchObject({ status: 'completed', verified: true, turns: 2 })
  await call('runs.apply', { id })
  expect(changedOn('wip', wip)).toEqual(['completed.txt', 'more.txt'])
})

test('a run at its turn cap is resumed and landed', async () => {
  const { call, git, diff, stopped, changedOn } = await upgraded({ work: { 'capped.txt': 'good\n' } })
  const start = git('rev-parse', 'main')
  const id = RUNS.capped
  await call('runs.resume', { id, maxTurns: 2 })
  expect(await stopped(id)).toMatchObject({ status: 'completed', verified: true })
  expect(await diff(id)).toEqual({ base: 'main', paths: ['capped.txt'] })
  expect(await call('changes.land', { refs: [id] })).toMatchObject([{ state: 'landed', verified: true }])
  expect(changedOn('main', start)).toEqual(['capped.txt'])
  expect(git('show', 'main:capped.txt')).toBe('good')
})

test("a milestone's issues keep their base whatever is checked out, and are merged once approved", async () => {
  const { alice, call, git, diff, changedOn } = await upgraded({ checkedOut: 'wip' })
  const [main, wip] = git('rev-parse', 'main', 'wip').split('\n')
  await expect.poll(() => diff('app-worker-1')).toEqual({ base: 'main', paths: ['discounts.txt'] })
  await call('approvals.answer', { id: MERGE_REQUEST, allow: true })
  const second = await awaitRequest(alice, 'merge')
  expect(second.summary).toContain('#2')
  await call('approvals.answer', { id: second.id, allow: true })
  await expect.poll(() => call('milestones.get', { id: 'v1' })).toMatchObject({ status: 'completed' })
  expect(changedOn('main', main)).toEqual(['discounts.txt', 'receipt.txt'])
  expect(git('show', 'main:receipt.txt')).toBe('half\nthe rest')
  expect([git('rev-parse', 'wip'), git('status', '--porcelain')]).toEqual([wip, UNCOMMITTED])
})

test("a repository that has had a local milestone has room for a hosted forge's base", () => {
  const directory = temporaryDirectory()
  unpack(directory)
  const git = (...args: string[]) => gitIn(join(directory, 'app'), ...args)
  git('update-ref', fetchedRef('main'), 'main')
  expect(git('rev-parse', fetchedRef('main'))).toBe(git('rev-parse', 'main'))
})
