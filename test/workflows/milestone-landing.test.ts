import { existsSync, renameSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test, vi } from 'vitest'
import { gitIn, LIBRARY, USES_ONLY_WHAT_IT_HAS } from '../support/changes.ts'
import { writeFiles } from '../support/files.ts'
import { milestoneRig } from '../support/milestones.ts'

vi.setConfig({ testTimeout: 300_000 })

const rig = (more = {}) =>
  milestoneRig({
    files: { ...LIBRARY, 'check.sh': USES_ONLY_WHAT_IT_HAS },
    env: { BULLPEN_CHECKS: '["sh check.sh"]' },
    ...more,
  })

describe.each([
  ['the local forge', false],
  ['GitHub', true],
])('on %s', (_, onGitHub) => {
  test('an issue that passes alone and fails after another goes back to its worker, and the base stays green', async () => {
    const { begin, call, answer, asked, roles, turns, rested, repo, hosted } = await rig({ onGitHub })
    if (hosted) hosted.addIssue({ title: 'Second', body: 'Test it.', milestone: 'v1' })
    else repo.commit({ 'BACKLOG.md': '# v1\n\n## First\n\nDo it.\n\n## Second\n\nTest it.\n' })
    roles.propose = () => ({ issues: [{ number: 1 }, { number: 2 }] })
    roles.implement = ({ agent, cwd, write }) => {
      if (agent.endsWith('1')) renameSync(join(cwd, 'has/total'), join(cwd, 'has/sum'))
      else write({ 'uses/test': existsSync(join(cwd, 'has/sum')) ? 'sum\n' : 'total\n' })
    }
    await begin({ parallel: 2 })
    const merges = async () => (await call('approvals.list', {})).filter(({ judgement }) => judgement === 'merge')
    await expect.poll(merges, { timeout: 120_000 }).toHaveLength(2)
    const [first, second] = (await merges()).sort((a, b) => a.summary.localeCompare(b.summary))
    await answer(first)
    await expect.poll(async () => (await call('changes.list', {})).map(({ state }) => state)).toContain('landed')
    await answer(second)

    await answer(await asked('merge', second))
    expect(turns.findLast(({ step }) => step === 'implement').prompt).toContain('uses/test needs has/total')
    expect(await rested()).toMatchObject({ status: 'completed', detail: '2 of 2 merged' })
    expect(
      (hosted ?? repo).git('log', '--first-parent', '-m', '-p', '--format=', 'main', '--', 'uses/test'),
    ).not.toContain('+total')
  })

  test('an approval outlasts a base that moves cleanly, and brings back nothing that the base has dropped', async () => {
    const { begin, answer, asked, turns, rested, repo, hosted } = await rig({ onGitHub })
    const publish = () => hosted?.git('fetch', '--quiet', repo.root, '+main:main')
    repo.commit({ 'key.pem': 'secret\n' })
    publish()
    await begin()
    const merge = await asked('merge')
    repo.git('reset', '--quiet', '--hard', 'HEAD~')
    repo.commit({ 'other.txt': 'other\n' })
    publish()
    await answer(merge)

    expect(await rested()).toMatchObject({ status: 'completed', detail: '1 of 1 merged' })
    expect((hosted ?? repo).git('log', '--full-history', '--format=%s', 'main', '--', 'key.pem')).toBe('')
    expect((hosted ?? repo).git('show', 'main:a.txt', 'main:other.txt')).toMatch(/^turn \d+\nother$/)
    expect(turns.filter(({ step }) => step === 'review')).toHaveLength(1)
  })
})

test("a person's commit in an issue's worktree is checked, shown and included", async () => {
  const { begin, answer, asked, call, rested, repo } = await rig()
  await begin()
  const first = await asked('merge')
  const [{ worktree, id }] = await call('changes.list', {})
  writeFiles(worktree, { 'fix.txt': 'by hand\n' })
  gitIn(worktree, 'add', 'fix.txt')
  gitIn(worktree, 'commit', '--quiet', '--message', 'Fix it by hand')
  await answer(first)

  expect((await asked('merge', first)).detail).toContain('+by hand')
  expect((await call('changes.diff', { ref: 'app-worker-1' })).files).toMatchObject([
    { path: 'a.txt' },
    { path: 'fix.txt' },
  ])
  expect(await call('changes.land', { refs: [id] })).toMatchObject([{ state: 'landed', verified: true }])
  expect(await rested()).toMatchObject({ status: 'completed' })
  expect(repo.read('fix.txt')).toBe('by hand\n')
  expect(await call('approvals.list', {})).toEqual([])
})

test("an issue's change is sent back with words, or dropped", async () => {
  const { begin, asked, call, rested, turns, repo } = await rig()
  await begin()
  const first = await asked('merge')
  await call('changes.revise', { ref: 'app-worker-1', text: 'Say it in French' })
  await asked('merge', first)
  expect(turns.findLast(({ step }) => step === 'implement').prompt).toContain('Say it in French')

  await call('changes.drop', { ref: 'app-worker-1' })
  expect(await rested()).toMatchObject({ issues: [{ stage: 'dropped', detail: 'alice dropped it' }] })
  expect(repo.git('show', 'refs/bullpen/saved/app-issue-1:a.txt')).toMatch(/^turn/)
})
