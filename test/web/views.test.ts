import { join } from 'node:path'
import type { Page } from 'playwright-core'
import { expect, test } from 'vitest'
import { accessibilityFindings, DESKTOP, PHONE, signIn } from '../support/browser.ts'
import { controlRig } from '../support/controls.ts'
import { handoff } from '../support/repository.ts'
import { CHECK, fix } from '../support/runs.ts'
import { addSampleWork } from '../support/sample-work.ts'
import { visit } from '../support/visit.ts'

const GOAL = 'Make the state good'
/** Where the test hub's clock stands. Spend is drawn by the browser's. */
const HUB_TIME = '2027-01-04T09:00:00Z'
const LONG_WAIT = { timeout: 120_000 }
const WIDER_THAN_THE_PAGE = `[...document.querySelectorAll('html, .page, .scroller, .bar, .composer, dialog')]
  .filter((box) => box.scrollWidth > box.clientWidth + 1)
  .map((box) => box.className || box.tagName)`

/** Set SCREENSHOTS to a directory to keep a picture of each view. */
async function inspect(page: Page, name: string) {
  const looks = { light: ['light', DESKTOP], dark: ['dark', DESKTOP], phone: ['light', PHONE] } as const
  for (const [look, [colorScheme, viewport]] of Object.entries(looks)) {
    await page.emulateMedia({ colorScheme })
    await page.setViewportSize(viewport)
    if (look === 'phone') expect.soft(await page.evaluate(WIDER_THAN_THE_PAGE), name).toEqual([])
    else
      expect
        .soft(await accessibilityFindings(page, look === 'dark' ? ['color-contrast'] : undefined), `${name}, ${look}`)
        .toEqual([])
    const directory = process.env.SCREENSHOTS
    if (directory) await page.screenshot({ path: join(directory, `${look}-${name.replaceAll('/', '-')}.png`) })
  }
  await page.setViewportSize(DESKTOP)
}

test('every view shows real work, passes axe in both themes, and fits a phone', async ({ skip }) => {
  const { alice, as, call, listen, repo, roles } = await controlRig()
  const { url } = await listen()
  const { page, context, goTo } = await visit(url, skip)
  await context.clock.setFixedTime(HUB_TIME)
  const main = page.getByRole('main')

  await page.goto(url)
  await page.getByText('Sign in to Bullpen').waitFor()
  await inspect(page, 'signed-out')
  await signIn(page, url, alice)
  await main.getByText('The team has no agent so far').waitFor()
  await inspect(page, 'first-visit')

  // The worker claims too much in its first turn, and the supervisor believes it.
  roles.worker = (turn, number) => (number === 1 ? handoff() : fix(turn))
  await goTo('runs')
  await page.getByRole('button', { name: 'New run' }).click()
  await page.getByLabel('Goal').fill(GOAL)
  await page.getByRole('combobox', { name: 'Directory' }).fill(repo.root)
  await page.getByLabel('Checks').fill(CHECK)
  await page.getByRole('combobox', { name: 'Harness' }).selectOption('claude')
  await inspect(page, 'new-run')
  await page.getByRole('button', { name: 'Start', exact: true }).click()
  await main.getByText('overruled').waitFor(LONG_WAIT)
  await main.locator('.bar').getByText('completed', { exact: true }).waitFor(LONG_WAIT)
  await main.getByText('failed (exit 1) at the start').click()
  expect(await main.innerText()).toMatch(/1 of 1 done.*passed in.*state\.txt.*Turn 2.*Turn 1.*The gate stayed shut/s)
  await inspect(page, 'run')

  const { decided } = await addSampleWork(alice.client, (token) => as(token).client, '#app')
  const [{ settings }] = await call('runs.list', {})
  await call('budgets.set', { limits: { tokens: 1 } })
  await alice.send('#app', `@${settings.worker.name} one more thing`)
  const views = {
    runs: ['Runs', GOAL],
    'channel/design': ['#design', 'return Math.round'],
    [`thread/${decided}`]: ['How we store money', 'This is the decision'],
    needs: ['Needs you', 'Budget stop'],
    agents: ['Agents', settings.worker.name],
    [`agents/${settings.worker.name}`]: [settings.worker.name, 'Turn ended'],
    board: ['Board', 'Release the new checkout'],
    decisions: ['Decisions', 'may replace it'],
    spend: ['Spend', "the team's daily budget"],
    'search/floats': ['Search', 'Floats'],
  }
  for (const [path, [heading, text]] of Object.entries(views)) {
    await goTo(path)
    await main.getByRole('heading', { level: 1, name: heading }).waitFor()
    await main.getByText(text).first().waitFor()
    await inspect(page, path)
  }

  await goTo('board')
  const graph = page.getByRole('region', { name: 'Task graph' })
  await expect.poll(() => graph.locator('g').count()).toBe(7)
  expect(await graph.locator('g[data-pending=false]').count()).toBe(3)
  await graph.getByRole('button', { name: 'Read the VAT rate' }).click()
  await page.getByRole('button', { name: 'Mark as done' }).click()
  await expect.poll(() => graph.locator('g[data-pending=false]').count()).toBe(4)
  await page.keyboard.press('Escape')

  await page.keyboard.press('Control+k')
  await page.getByRole('option').first().waitFor()
  await inspect(page, 'palette')
  await page.keyboard.press('Escape')
  await page.getByRole('button', { name: 'Preferences' }).click()
  await inspect(page, 'preferences')
  await page.getByRole('radio', { name: 'dark' }).check()
  expect(await page.evaluate('getComputedStyle(document.body).colorScheme')).toBe('dark')
  await page.getByRole('radio', { name: 'system' }).check()
  await page.getByRole('button', { name: 'Keyboard shortcuts' }).click()
  await page.getByRole('dialog').getByText('Outside a text field').waitFor()
  await inspect(page, 'keys')
  await page.keyboard.press('Escape')

  await page.setViewportSize(PHONE)
  await page.getByRole('button', { name: 'Menu' }).click()
  await page.getByRole('dialog').getByRole('link', { name: 'Spend' }).click()
  await page.getByRole('dialog').waitFor({ state: 'hidden' })
  await page.mouse.move(0, 0)
  await expect.poll(() => page.getByRole('slider').getAttribute('aria-valuetext')).toMatch(/: [1-9]/)
})

test("a milestone's plan is approved, and a pull request read and merged, from its board", async ({ skip }) => {
  const { alice, listen, repo, smoothMilestone } = await controlRig()
  await smoothMilestone()
  const { url } = await listen()
  const { page, goTo } = await visit(url, skip)
  await signIn(page, url, alice)
  await goTo('board')
  await page.getByRole('main').getByRole('link', { name: 'v1' }).click()
  await page.getByRole('button', { name: 'Start the work' }).click(LONG_WAIT)

  const graph = page.getByRole('region', { name: 'Issue graph' })
  const review = page.getByRole('article', { name: 'Review' })
  await review.getByRole('link', { name: 'Open the change' }).click(LONG_WAIT)
  await page.getByRole('link', { name: 'Files 1' }).click()
  await page.locator('.diff-code-insert', { hasText: 'It is done.' }).waitFor()
  await page.goBack()
  await page.goBack()
  await graph.getByText('approval').waitFor()
  expect(await graph.locator('g').getAttribute('data-pending')).toBe('true')
  await inspect(page, 'milestone')

  await review.getByRole('button', { name: 'Merge' }).click()
  await graph.locator('g[data-pending=false]').waitFor({ ...LONG_WAIT, state: 'attached' })
  expect(repo.read('issue-1.txt')).toBe('It is done.\n')
  await page.getByRole('button', { name: 'Stop' }).click()
  await page.getByRole('button', { name: 'Stop it' }).click()
  await page.locator('.bar').getByText('stopped').waitFor(LONG_WAIT)
})
