import { expect, onTestFinished, test, vi } from 'vitest'
import { milestoneRig as rig } from '../support/milestones.ts'

vi.setConfig({ testTimeout: 240_000 })

const ownFile = ({ issue, write, prompt }) => write({ [`${issue}.txt`]: `${prompt.length}\n` }) && {}

test('issues that are added, edited and ticked meanwhile are taken up, and each brief has only its own text', async () => {
  const backlog = (more: string) => ({ 'BACKLOG.md': `# v1\n\n- [ ] 1. First\n${more}` })
  const { begin, asked, answer, rested, roles, repo, turns, said, get } = await rig({
    files: backlog('- [ ] 2. Second (after #1)\n- [ ] 3. Third (after #2)\n'),
  })
  roles.propose = () => ({ issues: [1, 2, 3].map((number) => ({ number, needsPlan: false })) })
  roles.implement = (turn) => ownFile({ ...turn, ...turns.at(-1) })
  const findings = ['Name it well', 'Test the edge']
  roles.review = () => {
    const text = findings.shift()
    return text ? { approved: false, findings: [{ severity: 'major', text }] } : {}
  }
  await begin({ parallel: 1 })
  const first = await asked('merge')
  const [worker, reviewer] = ['implement', 'review'].map((one) => turns.findLast(({ step }) => step === one).prompt)
  for (const text of [worker, reviewer, first.detail]) expect(text).toMatch(/Name it well[\s\S]*Test the edge/)
  expect(reviewer).not.toMatch(/Go on from it|app-worker-1, put|Back to the worker/)

  repo.commit(
    backlog('- [x] 2. Second (after #1)\n- [ ] 3. Third (after #1)\n  In blue.\n- [ ] 4. Fourth (after #3)\n'),
  )
  const admit = await asked('plan')
  expect(admit.summary).toBe('Take #4 (Fourth) into "v1"?')
  await said((await get()).threadId, '#3 was edited')
  await answer(admit, true, 'small')
  for (let merge = first, left = 3; left-- > 0; merge = left > 0 && (await asked('merge', merge))) await answer(merge)

  const { issues, status } = await rested()
  expect([status, ...issues.map(({ stage }) => stage)]).toEqual(['completed', 'merged', 'dropped', 'merged', 'merged'])
  expect(issues.slice(1).map(({ usage }) => usage.turns)).toEqual([0, 2, 2])
  expect(turns.find(({ issue }) => issue === 3).prompt).toContain('In blue.')
})

test('a project has a milestone and a single issue at once, and no issue is in both', async () => {
  const { begin, start, asked, answer, call, roles, repo, turns } = await rig({
    files: { 'BACKLOG.md': '## v1\n\n- [ ] 1. First\n\n## v2\n\n- [ ] 2. Second\n' },
  })
  roles.implement = (turn) => ownFile({ ...turn, issue: turn.agent })
  await begin()
  const first = await asked('merge')
  await expect(start({ name: 'issue 1', single: { number: 1 } })).rejects.toThrow('#1 belongs to the milestone "v1"')
  await expect(start({ name: 'issue 9', single: { number: 9 } })).rejects.toThrow('has no issue 9')
  const before = turns.length
  const { id, lead } = await start({ name: 'issue 2', single: { number: 2 } })
  const second = await asked('merge', first)
  await Promise.all([answer(first), answer(second)])

  await expect
    .poll(async () => (await call('milestones.list', {})).map(({ status }) => status))
    .toEqual(['completed', 'completed'])
  expect([lead, (await call('milestones.get', { id })).usage.turns]).toEqual(['app-lead-2', 2])
  expect(turns.slice(before).map(({ step }) => step)).toEqual(['implement', 'review', 'close'])
  expect(repo.git('ls-files')).toMatch(/app-worker-1.txt\napp-worker-2.txt/)
})

test('the wait for CI goes on from where it was after a restart', async () => {
  let isWaitStored = false
  const around = async (name, input, call) => {
    const result = await call()
    isWaitStored ||= name === 'workflows.checkpoint' && Boolean(input.state.issues[0].ciSince)
    return result
  }
  onTestFinished(() => void vi.useRealTimers())
  const { start, asked, hosted, runner } = await rig({
    onGitHub: true,
    around,
    env: { BULLPEN_MILESTONE_CI_MINUTES: '60' },
  })
  hosted.ci = () => ({ test: 'pending' })
  await start({ single: { number: 1 } })
  await vi.waitUntil(() => isWaitStored, { timeout: 60_000 })
  await runner.restart(() => vi.setSystemTime(Date.now() + 61 * 60_000))
  expect((await asked('help')).summary).toContain('CI has no result')
})
