import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { backlogStory, createShop, MILESTONE } from '../../src/demo/story-backlog.ts'
import { accessibilityFindings, signIn } from '../support/browser.ts'
import { startTeam } from '../support/team.ts'
import { visit } from '../support/visit.ts'

const PATIENT = { timeout: 200_000 }

test("a milestone's plan is approved, and a pull request read and merged, from its board", {
  timeout: 400_000,
}, async ({ skip }) => {
  const team = await startTeam({ env: { BULLPEN_KEEP_AWAKE: 'false', BULLPEN_LOCAL_POLL_SECONDS: '0.5' } })
  const cwd = join(team.directory, 'shop')
  createShop(cwd, team.env)
  team.script(backlogStory(async () => {}))
  await team.owner.call('milestones.start', { name: MILESTONE, cwd, harness: 'claude', reviewerHarness: 'claude' })
  const { page, goTo } = await visit(team.hub.url, skip)
  await signIn(page, team.hub.url, team.owner)
  await goTo('board')
  await page.getByRole('main').getByRole('link', { name: MILESTONE }).click()
  await page.getByRole('button', { name: 'Start the work' }).click(PATIENT)

  const graph = page.getByRole('region', { name: 'Issue graph' })
  const review = page.getByRole('article', { name: 'Review' })
  await review.locator('[data-line=added]', { hasText: 'Math.round' }).waitFor(PATIENT)
  await graph.getByText('approval').waitFor()
  expect(await graph.locator('g').getAttribute('data-pending')).toBe('true')
  expect(await accessibilityFindings(page)).toEqual([])
  if (process.env.SCREENSHOTS) await page.screenshot({ path: join(process.env.SCREENSHOTS, 'light-milestone.png') })

  await review.getByRole('button', { name: 'Merge' }).click()
  await graph.locator('g[data-pending=false]').waitFor({ ...PATIENT, state: 'attached' })
  expect(existsSync(join(cwd, 'discount.js'))).toBe(true)
  await page.getByRole('button', { name: 'Stop' }).click()
  await page.getByRole('button', { name: 'Stop it' }).click()
  await page.locator('.bar').getByText('stopped').waitFor(PATIENT)
})
