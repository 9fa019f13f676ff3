import { chmodSync, existsSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { changeRig } from '../support/changes.ts'
import { handoff } from '../support/repository.ts'
import { runRig } from '../support/runs.ts'

const commitAll = ({ git }, message: string) => git('add', '--all') || git('commit', '--quiet', '--message', message)

test('landing leaves the edits of a person who is in the middle of merging the same work', async () => {
  const { worker, land, repo } = await changeRig()
  commitAll(await worker('ann', { 'has/a': 'a\n', 'has/total': 'theirs\n' }), 'Add a')
  repo.git('merge', '--quiet', '--no-commit', '--no-ff', 'bullpen/ann')
  repo.write({ 'has/a': 'my edit\n', 'has/total': 'mine too\n' })
  expect(await land('ann')).toMatchObject([{ state: 'ready', detail: expect.stringContaining('Nothing was changed') }])
  expect([repo.read('has/a'), repo.read('has/total')]).toEqual(['my edit\n', 'mine too\n'])
})

test('a dropped commit stays dropped although the agent merged it by itself, and work that a person merged and undid is kept', async () => {
  const { worker, land, diff, repo } = await changeRig()
  const [ann, bob] = [await worker('ann', { 'has/a': 'a\n' }), await worker('bob', { 'has/b': 'b\n' })]
  commitAll(ann, 'Add a')
  commitAll(bob, 'Add b')
  repo.commit({ 'key.pem': 'secret\n' })
  ann.git('merge', '--quiet', '--no-edit', 'main')
  repo.git('reset', '--quiet', '--hard', 'HEAD~')
  repo.git('merge', '--quiet', 'bullpen/bob')
  repo.git('reset', '--quiet', '--hard', 'HEAD~')
  expect((await diff('bob')).files).toMatchObject([{ path: 'has/b' }])
  await land('ann', 'bob')
  expect(repo.git('ls-files', 'has/a', 'has/b', 'key.pem')).toBe('has/a\nhas/b')
})

test("the base's own checks decide, whichever branch is checked out and whatever the tags are called", async () => {
  const { worker, land, repo } = await changeRig({ env: { BULLPEN_CHECKS: undefined } })
  repo.git('branch', 'old')
  repo.commit({ Makefile: 'test:\n\tsh check.sh\n' })
  repo.git('tag', 'main')
  await worker('bob', { 'uses/it': 'nothing\n' })
  await worker('cat', { 'has/c': 'c\n' })
  expect(await land('cat')).toMatchObject([{ state: 'landed', base: 'main', verified: true }])
  repo.git('switch', '--quiet', 'old')
  expect(await land('bob')).toMatchObject([{ state: 'open', detail: expect.stringContaining('`make test` failed') }])
})

test.each([
  [
    'an install that fails',
    { 'package.json': '{"dependencies":{"gone":"file:./missing.tgz"}}' },
    '["node -e \\"require(\'gone\')\\""]',
    'could not run',
  ],
  ['a check that cannot start', {}, '["no-such-program"]', 'cannot start'],
])('%s excuses nothing', async (_, files, checks, words) => {
  const { worker, land } = await changeRig({ files, env: { BULLPEN_CHECKS: checks } })
  await worker('ann', { 'has/a': 'a\n' })
  expect(await land('ann')).toMatchObject([{ state: 'open', detail: expect.stringContaining(words) }])
})

test('a pass that leans on what an earlier check built does not count', async () => {
  const rig = await runRig({ files: { '.gitignore': 'out\n', 'src/a': 'a\n', 'src/b': 'b\n' } })
  rig.roles.worker = ({ cwd }) => rmSync(join(cwd, 'src/a'), { force: true }) ?? handoff()
  const run = await rig.run({
    isolation: 'worktree',
    maxTurns: 2,
    checks: ['mkdir -p out; cp src/* out/; test -f out/a'],
  })
  expect(run).toMatchObject({ status: 'blocked' })
  expect(rig.turns.worker[1].prompt).toContain('in a new checkout of the work')
})

test('a copied .env is neither shown nor committed when the work stops ignoring it', async () => {
  const { worker, land, diff, repo, told } = await changeRig({
    files: { '.gitignore': '.env\n', '.env': 'KEY=PLANTED\n' },
  })
  const ann = await worker('ann', { '.gitignore': 'dist\n' })
  await expect.poll(() => existsSync(join(ann.cwd, '.env'))).toBe(true)
  expect((await diff('ann')).patch).not.toContain('PLANTED')
  expect(await land('ann')).toMatchObject([{ state: 'open' }])
  await told('ann', 'is no longer ignored')
  expect(repo.git('log', '--all', '--format=%s', '--', '.env')).toBe('')
})

test("markers of the agent's own merge do not land", async () => {
  const { worker, land, repo } = await changeRig()
  const ann = await worker('ann', { 'has/total': 'by ann\n' })
  commitAll(ann, 'Change it')
  repo.commit({ 'has/total': 'by alice\n' })
  expect(() => ann.git('merge', 'main')).toThrow()
  commitAll(ann, 'Merge')
  expect(await land('ann')).toMatchObject([
    { state: 'open', detail: expect.stringContaining('conflict markers are left in has/total') },
  ])
})

test('what lands has the message of the last offer, as the commit-msg hook left it', async () => {
  const { worker, task, changeOf, land, repo, as } = await changeRig()
  repo.write({ '.git/hooks/commit-msg': '#!/bin/sh\ngrep -q "^feat: " "$1" && printf "\\nSeen-by: hook\\n" >> "$1"\n' })
  chmodSync(join(repo.root, '.git/hooks/commit-msg'), 0o755)
  commitAll(
    await worker('ann', { 'has/a': 'a\n' }).then((ann) => ({
      git: (...args) => ann.git('-c', 'core.hooksPath=/dev/null', ...args),
    })),
    'wip',
  )
  await task('ann', ({ token }) => as(token).call('changes.offer', { message: 'feat: add a' }))
  await expect.poll(() => changeOf('ann')).toMatchObject({ state: 'ready' })
  await land('ann')
  expect(repo.git('log', '-1', '--format=%B')).toMatch(/^feat: add a\s+Seen-by: hook$/)
})
