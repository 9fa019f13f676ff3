import { join } from 'node:path'
import { expect, test } from 'vitest'
import { createClient } from '../../src/client/index.ts'
import { accessibilityFindings, DESKTOP, PHONE, signIn } from '../support/browser.ts'
import { furnish } from '../support/furnished.ts'
import { createRepository } from '../support/story.ts'
import { startTeam } from '../support/team.ts'
import { visit } from '../support/visit.ts'

const GOAL = 'Make the discount test pass'
const FIXED = 'export const discounted = (cents, percent) => (cents * (100 - percent)) / 100\n'
const WIDER_THAN_THE_PAGE = `[...document.querySelectorAll('html, .page, .scroller, .bar, .composer, dialog')]
  .filter((box) => box.scrollWidth > box.clientWidth + 1)
  .map((box) => box.className || box.tagName)`

/** A worker that claims too much in its first turn and does the work in its second, and a supervisor that believes both. */
function runScript(root: string) {
  const plan = ['Find the fault', 'Scale by the percentage'].map((step) => ({
    step,
    status: 'completed',
    independent: false,
  }))
  const claim = { json: { summary: 'It is fixed.', plan, evidence: [], unresolved: [], completionClaim: true } }
  const approval = {
    json: { action: 'complete', rationale: 'That meets the goal.', nextInstruction: null, memoryAction: 'none' },
  }
  return ({ prompt, results }) => {
    if (prompt.includes('Review turn')) return approval
    if (prompt.includes('this is turn 1')) return claim
    const file = join(root, 'price.js')
    return (
      [
        { tool: 'Read', input: { file_path: file } },
        { write: file, content: FIXED },
      ][results.length] ?? claim
    )
  }
}

test('every view shows real work, passes axe in both themes, and fits a phone', { timeout: 300_000 }, async ({
  skip,
}) => {
  const team = await startTeam()
  const { page, goTo } = await visit(team.hub.url, skip)
  const main = page.getByRole('main')

  /** Set SCREENSHOTS to a directory to keep a picture of each view. */
  async function inspect(name: string) {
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

  await page.goto(team.hub.url)
  await page.getByText('Sign in to Bullpen').waitFor()
  await inspect('signed-out')
  await signIn(page, team.hub.url, team.owner)
  await main.getByText('The team has no agent so far').waitFor()
  await inspect('first-visit')

  const root = join(team.directory, 'shop')
  createRepository(root, team.env)
  team.script(runScript(root))
  await goTo('runs')
  await page.getByRole('button', { name: 'New run' }).click()
  await page.getByLabel('Goal').fill(GOAL)
  await page.getByLabel('Directory').fill(root)
  await page.getByLabel('Checks').fill('node --test')
  await page.getByRole('combobox', { name: 'Harness' }).selectOption('claude')
  await inspect('new-run')
  await page.getByRole('button', { name: 'Start', exact: true }).click()
  await main.getByText('overruled').waitFor({ timeout: 120_000 })
  await main.locator('.bar').getByText('completed', { exact: true }).waitFor({ timeout: 120_000 })
  await main.getByText('failed (exit 1) at the start').click()
  expect(await main.innerText()).toMatch(/2 of 2 done.*passed in.*price\.js.*Turn 2.*Turn 1.*The gate stayed shut/s)
  await inspect('run')

  const { decided } = await furnish(team.owner.client, (token) => createClient({ url: team.hub.url, token }), '#shop')
  const [{ settings }] = await team.owner.call('runs.list', {})
  await team.owner.call('budgets.set', { limits: { tokens: 1 } })
  await team.owner.send('#shop', `@${settings.worker.name} one more thing`)
  const views = {
    runs: GOAL,
    'channel/design': 'return Math.round',
    [`thread/${decided}`]: 'This is the decision',
    needs: 'Budget stop',
    agents: settings.worker.name,
    [`agents/${settings.worker.name}`]: 'Turn ended',
    board: 'Release the new checkout',
    decisions: 'may replace it',
    spend: "the team's daily budget",
    'search/floats': 'Floats',
  }
  for (const [path, text] of Object.entries(views)) {
    await goTo(path)
    await main.getByText(text).first().waitFor()
    await inspect(path)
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
  await inspect('palette')
  await page.keyboard.press('Escape')
  await page.getByRole('button', { name: 'Preferences' }).click()
  await inspect('preferences')
  await page.getByRole('radio', { name: 'dark' }).check()
  expect(await page.evaluate('getComputedStyle(document.body).colorScheme')).toBe('dark')
  await page.getByRole('radio', { name: 'system' }).check()
  await page.getByRole('button', { name: 'Keyboard shortcuts' }).click()
  await page.getByRole('dialog').getByText('Outside a text field').waitFor()
  await inspect('keys')
  await page.keyboard.press('Escape')

  await page.setViewportSize(PHONE)
  await page.getByRole('button', { name: 'Menu' }).click()
  await page.getByRole('dialog').getByRole('link', { name: 'Spend' }).click()
  await page.getByRole('dialog').waitFor({ state: 'hidden' })
  expect(await page.getByRole('slider').getAttribute('aria-valuetext')).toMatch(/: \d/)
})
