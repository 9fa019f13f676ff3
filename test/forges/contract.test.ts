import { afterAll, beforeEach, describe, expect, test } from 'vitest'
import { getPull, only, reviewVerdict } from '../../src/forges/rules.ts'
import { giteaProgram, sharedGitea } from '../gitea/server.ts'
import { approvalIn, giteaWorld, gitHubWorld, localWorld, mergeOn, propose } from '../support/forges.ts'

const gitea = sharedGitea()
afterAll(gitea.close)

const FORGES = [
  { name: 'the local forge', start: localWorld },
  { name: 'GitHub', start: gitHubWorld },
  { name: 'Gitea', start: async () => giteaWorld(await gitea.started()), isMissing: !giteaProgram() },
]

const approved = ({ head }) => ({ head, base: 'main', approvedBy: 'alice' })
const ciBecomes = (forge, { number }, state: string) =>
  expect.poll(async () => (await getPull(forge, number)).ci.state, { interval: 100 }).toBe(state)

describe.each(FORGES)('$name', ({ start, isMissing = false }) => {
  beforeEach(({ skip }) => skip(isMissing, 'Gitea is not installed'))

  test("lists a milestone's issues with their dependencies, files follow-ups once, and closes issues", async () => {
    const { forge, restart, root } = await start()
    expect(await forge.baseBranch()).toBe('main')
    expect(await forge.checkout()).toBe(root)
    expect(await forge.preflight('main')).toEqual([])
    expect(await forge.issue(2)).toMatchObject({ issues: [{ title: 'Second' }], others: [{ title: 'First' }] })
    expect((await forge.milestone('v1')).issues).toMatchObject([
      { number: 1, title: 'First', body: 'Do it.', state: 'open', dependsOn: [], trusted: true },
      { number: 2, title: 'Second', dependsOn: [1] },
    ])
    await expect(forge.milestone('v2')).rejects.toMatchObject({ code: 'not_found', hint: 'Did you mean "v1"?' })
    expect(await forge.issues([2, 99, 1])).toMatchObject([{ title: 'Second' }, { code: 'not_found' }, { number: 1 }])

    expect(await forge.opened('issue', null)).toEqual({ latest: 2, items: [] })
    const followUp = { key: 'm1 tidy', title: 'Tidy up', body: 'Later.\n\n## Not an issue\n- [ ] nor this' }
    expect(await forge.fileIssue(followUp)).toMatchObject({ number: 3 })
    expect(await (await restart().open(root)).fileIssue(followUp)).toMatchObject({ number: 3 })
    expect(await forge.opened('issue', 2)).toMatchObject({ latest: 3, items: [{ title: 'Tidy up', own: true }] })

    await forge.closeIssue(2)
    await forge.closeIssue(2)
    expect((await forge.milestone('v1')).issues.map(({ state }) => state)).toEqual(['open', 'closed'])
  })

  test('takes a change from a red draft to a merge, and does no step twice', async () => {
    const world = await start()
    const { forge, commit, git, restart, root } = world
    await forge.milestone('v1')
    expect(await forge.findPull('bullpen/one')).toBeNull()
    const draft = await propose(world, { 'a.txt': 'red\n' })
    const { number, branch } = draft
    const item = { kind: 'pr', number }
    expect(draft).toMatchObject({ state: 'open', draft: true, base: 'main', closes: [1], conflicts: false })
    await ciBecomes(forge, draft, 'failed')
    expect(await forge.merge(number, approved(draft))).toMatchObject({ obstacle: 'draft' })
    await forge.markReady(number)
    expect(await forge.merge(number, approved(draft))).toMatchObject({ obstacle: 'ci' })

    const head = commit(draft.head, { 'a.txt': 'green\n' })
    const steps = async (one) => {
      await one.push(branch, head)
      const pull = await one.openPull({ branch, base: 'main', title: 'A change', body: 'Why.', closes: 1 })
      await one.comment(item, { key: 'plan', by: 'app-worker-1', text: 'The plan' })
      await one.verdict(number, {
        key: `verdict ${head}`,
        by: 'app-reviewer-1',
        text: 'Good',
        commit: head,
        approved: true,
      })
      await one.markReady(number)
      return pull
    }
    const pushed = await steps(forge)
    expect(pushed).toMatchObject({ number, head })
    expect(pushed.ci.state).not.toBe('failed')
    await ciBecomes(forge, draft, 'passed')
    expect(await steps(await restart().open(root))).toMatchObject({ number, head, draft: false })
    const remarks = await forge.remarks(item)
    expect(remarks).toMatchObject([
      { own: true, review: null, body: expect.stringContaining('**app-worker-1**:\n\nThe plan') },
      { own: true, review: 'commented', commit: head, body: expect.stringContaining('approves') },
    ])
    expect(reviewVerdict(remarks, head, ['bot', 'app-reviewer-1'])).toEqual({ state: 'none' })

    expect(await forge.merge(number, approved(draft))).toMatchObject({ obstacle: 'moved' })
    expect(await forge.merge(number, { ...approved(pushed), base: 'release' })).toMatchObject({ obstacle: 'base' })
    expect(only(await forge.issues([1])).state).toBe('open')
    const merged = await mergeOn(forge, number, approvalIn(world, pushed))
    expect(merged).toEqual({ merged: true, commit: await forge.fetch('main') })
    expect(git('show', `${merged.commit}:a.txt`)).toBe('green')
    expect(git('log', '-1', '--format=%B', merged.commit)).toContain(`Approved-by: alice\nApproved-commit: ${head}`)
    expect(await forge.merge(number, approved(pushed))).toEqual(merged)
    expect(await forge.openPull({ branch, base: 'main', title: 'x', body: '', closes: 1 })).toMatchObject({
      number,
      state: 'merged',
    })
    expect(only(await forge.issues([1])).state).toBe('closed')
    expect((await forge.opened('pr', 0)).items).toHaveLength(1)
  })

  test('notices a merge by hand, the conflict that it causes, and a close', async () => {
    const world = await start()
    const { forge } = world
    const before = await forge.commits('main', null, null)
    const first = await propose(world, { 'a.txt': 'left\n' })
    const second = await propose(world, { 'a.txt': 'right\n' }, 'bullpen/two', 2)
    for (const { number } of [first, second]) await forge.markReady(number)
    await world.mergeByHand(first)
    expect(await forge.pulls([first.number, 99, second.number])).toMatchObject([
      { state: 'merged' },
      { code: 'not_found' },
      { state: 'open', conflicts: true },
    ])
    expect(await forge.merge(second.number, approved(second))).toMatchObject({ obstacle: 'conflict' })
    await world.closeByHand(second)
    expect(await forge.merge(second.number, approved(second))).toMatchObject({ obstacle: 'closed' })
    expect(await forge.findPull('bullpen/two')).toMatchObject({ state: 'closed' })

    expect((await forge.commits('main', null, before.tip)).commits).toHaveLength(2)
    expect((await forge.commits('main', 'a.txt', before.tip)).commits).toEqual([
      { id: first.head, subject: 'Change', author: 'Ann' },
    ])
    expect((await forge.commits('main', 'docs', before.tip)).commits).toEqual([])
    await expect(forge.commits('nope', null, null)).rejects.toMatchObject({ code: 'not_found' })
  })

  test('drops no pushed commit unless told which, and opens nothing for no work', async () => {
    const world = await start()
    const { forge, commit } = world
    const { head, branch, number } = await propose(world, { 'b.txt': 'first\n' })
    const other = commit('main', { 'b.txt': 'second\n' })
    await expect(forge.push(branch, other)).rejects.toThrow('has commits that this push would drop')
    await expect(forge.push(branch, other, await forge.fetch('main'))).rejects.toThrow('would drop')
    await forge.push(branch, other, head)
    await forge.push(branch, other, head)
    expect((await getPull(forge, number)).head).toBe(other)
    await expect(forge.push('a b', other)).rejects.toThrow('not a valid name')

    await forge.push('bullpen/empty', 'main')
    const empty = { branch: 'bullpen/empty', base: 'main', title: 'Nothing', body: '', closes: 2 }
    await expect(forge.openPull(empty)).rejects.toThrow('No commits between')
  })
})

test.skipIf(!giteaProgram())(
  "Gitea's branch protection, reviews, statuses, links and rights are respected",
  async () => {
    const approvers = ['maria', 'bot']
    const world = await giteaWorld(await gitea.started(), { approvers })
    const { repo, forge, commit, git } = world
    const rule = {
      rule_name: 'main',
      required_approvals: 1,
      enable_status_check: true,
      status_check_contexts: ['ci/*'],
    }
    await repo.api('POST', '/branch_protections', { ...rule, block_on_outdated_branch: true })
    await repo.api('PATCH', '', { has_pull_requests: true, allow_merge_commits: false })
    expect(await forge.preflight('main')).toEqual([expect.stringContaining('also needs approval')])

    await repo.addIssue({ title: 'Third' }, 'stranger')
    await repo.api('PATCH', '/issues/3', { milestone: (await repo.api('GET', '/milestones'))[0].id })
    await repo.api('POST', '/issues/3/dependencies', { owner: 'maria', repo: repo.name.split('/')[1], index: 2 })
    for (let number = 4; number <= 12; number++) await repo.addIssue({ title: `More ${number}` })
    const { issues } = await forge.milestone('V1')
    expect([issues.length, issues[1].trusted, issues[2]]).toMatchObject([12, true, { trusted: false, dependsOn: [2] }])

    const { name } = (await giteaWorld(await gitea.started())).repo
    await repo.api('POST', '/issues/4/dependencies', { owner: 'maria', repo: name.split('/')[1], index: 1 })
    expect((await forge.milestone('V1')).leftOut).toMatchObject([{ reason: `It is blocked by ${name}#1.` }])

    const pull = await propose(world, { 'a.txt': 'red\n' })
    const { number, head } = pull
    expect((await forge.markReady(number)).warnings).toEqual([expect.stringContaining('bot is the author')])
    expect((await getPull(forge, number)).ci).toMatchObject({
      state: 'pending',
      optional: [{ name: 'test', state: 'failed' }],
    })
    for (let job = 0; job < 12; job++) await repo.setCi(head, `ci/job (${job})`, job === 0 ? 'pending' : 'success')
    expect((await getPull(forge, number)).ci).toMatchObject({ state: 'pending', checks: { length: 12 } })
    await repo.setCi(head, 'ci/job (0)', 'success')
    expect(await mergeOn(forge, number, approved(pull))).toMatchObject({
      obstacle: 'protected',
      explanation: expect.stringContaining('approvals'),
    })

    const lines = [{ path: 'a.txt', line: 1, side: 'new', text: 'Why red?' }]
    await forge.verdict(number, { key: 'v', by: 'reviewer', text: 'So', commit: head, approved: true, lines })
    const review = (event: string, as: string, comments = []) =>
      repo.api('POST', `/pulls/${number}/reviews`, { event, body: 'Hm', comments }, as)
    await review('APPROVED', 'stranger')
    await review('REQUEST_CHANGES', 'maria', [{ path: 'a.txt', new_position: 1, body: 'Blue' }])
    const remarks = () => forge.remarks({ kind: 'pr', number })
    expect((await remarks()).filter(({ place }) => place)).toMatchObject([
      { own: true, place: 'a.txt:1' },
      { own: false, trusted: true, place: 'a.txt:1', body: 'Blue' },
    ])
    expect(reviewVerdict(await remarks(), head, approvers)).toEqual({ state: 'changes-requested', by: 'maria' })
    await review('APPROVED', 'maria')
    expect(reviewVerdict(await remarks(), head, approvers)).toEqual({ state: 'approved', by: 'maria' })

    await expect(forge.push('main', commit('main', { 'c.txt': 'c' }))).rejects.toThrow('protected branch')
    const { commit: merged } = await mergeOn(forge, number, { ...approved(pull), messages: 'Paint it\n\nIt was dull.' })
    expect(await forge.fetch('main')).toBe(merged)
    expect(git('log', '--format=%b', merged)).toMatch(/^Paint it\n\nIt was dull.\n\nApproved-by: alice/)
  },
)
