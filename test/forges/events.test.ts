import { afterAll, expect, test } from 'vitest'
import { lookFor } from '../../src/workflows/schedules/events.ts'
import { giteaProgram, sharedGitea } from '../gitea/server.ts'
import { giteaWorld, gitHubWorld, localWorld } from '../support/forges.ts'

const gitea = sharedGitea()
afterAll(gitea.close)

test('on Gitea, a label and a red base branch are events', async ({ skip }) => {
  if (!giteaProgram()) skip('Gitea is not installed')
  const { forge, repo } = await giteaWorld(await gitea.started())
  const since = new Date().toISOString()
  expect(await lookFor(forge, 'label:agent', since)).toEqual({ found: [] })
  const { id } = await repo.api('POST', '/labels', { name: 'agent', color: '#000000' })
  await repo.api('POST', '/issues/2/labels', { labels: [id] })
  expect((await lookFor(forge, 'label:agent', since)).found).toEqual([
    {
      cause: expect.stringMatching(/^label \d+$/),
      news: expect.stringMatching(/issue 2,[\s\S]*outside text:[\s\S]*Second/),
    },
  ])
  expect(await lookFor(forge, 'label:agent', '2099-01-01T00:00:00Z')).toEqual({ found: [] })

  const head = repo.git('rev-parse', 'main')
  await repo.setCi(head, 'test', 'failure', '3 tests failed')
  expect(await lookFor(forge, 'ci-red', since)).toEqual({
    isRed: true,
    found: [{ cause: `ci ${head}`, news: expect.stringContaining('3 tests failed') }],
  })
  await repo.setCi(head, 'test', 'success')
  expect(await lookFor(forge, 'ci-red', since)).toEqual({ isRed: false, found: [] })
})

test('on GitHub, only a label from someone with write access counts, and none from before the schedule', async () => {
  const { forge, repo, advance } = await gitHubWorld()
  repo.addIssue({ title: 'Third' })
  repo.label(3, 'agent', 'maria')
  advance(60)
  const since = repo.time
  repo.label(1, 'agent', 'triager')
  repo.label(2, 'agent', 'maria')
  repo.label(3, 'other', 'maria')
  expect((await lookFor(forge, 'label:agent', since)).found).toMatchObject([
    { news: expect.stringContaining('issue 2,') },
  ])
  repo.setCi(repo.tip('main'), { test: 'failure' })
  expect(await lookFor(forge, 'ci-red', since)).toMatchObject({
    isRed: true,
    found: [{ cause: `ci ${repo.tip('main')}` }],
  })
})

test('the local forge says that it has no such events', async () => {
  await expect(lookFor((await localWorld()).forge, 'ci-red', '')).rejects.toThrow('GitHub or Gitea')
})
