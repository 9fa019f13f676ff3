import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { visitInFirefox } from '../support/firefox.ts'
import { steps } from '../support/offline.ts'
import { repositoryAt } from '../support/repository.ts'
import { startTeam } from '../support/team.ts'

const OFFER = { hub: 'team', input: { action: 'offer', text: 'Raise the price' } }
const setPrice = (cents: number) => `echo 'export const price = ${cents}' > cart.js`

test('in Firefox, a person signs in, mentions an agent, allows its command, comments on a line and lands', async ({
  skip,
}) => {
  const team = await startTeam()
  const repo = repositoryAt(team.repo, { 'cart.js': 'export const price = 40\n' })
  await team.spawn('bob', { harness: 'claude' }, '--worktree')
  const [link] = /http\S+#sign-in=\S+/.exec((await team.run(['web'], { env: { BROWSER: 'true' } })).stdout)
  const { page, find, click } = await visitInFirefox(new URL(link).origin, skip)
  const { keyboard } = page

  await page.goto(link)
  await click('nav a', 'app')
  team.script(steps({ shell: setPrice(400), escalate: true }, OFFER, { say: 'It is **raised**.' }))
  await click('[placeholder^="Message #app"]')
  await keyboard.type('@b')
  await find('[role=option]', '@bob')
  await keyboard.press('Tab')
  await keyboard.type('raise the price')
  await keyboard.press('Enter')

  await find('[aria-label="Needs you"] code', setPrice(400))
  for (const key of ['Escape', 'g', 'n']) await keyboard.press(key)
  await find('.page article:focus button:not([aria-disabled=true]) kbd')
  await keyboard.press('y')
  await click('nav a', 'app')
  await find('[role=log] strong', 'raised')

  await click('nav a', 'Changes')
  await click('main a', 'Raise the price')
  await click('main a', 'Files')
  await find('.diff-code-insert', '400')
  await click('.diff-gutter-insert button', 'Comment on line 1')
  await find('textarea:focus')
  await keyboard.type('Make it 45.')
  await keyboard.down('Control')
  await keyboard.press('Enter')
  await keyboard.up('Control')
  team.script(steps({ shell: setPrice(45) }, OFFER))
  await click('button', 'Review (1)')
  await click('button', 'Send the review')
  await click('button', 'Show what is new')
  await find('.diff-code-insert', '45')
  expect(team.requests.at(-1).prompt).toMatch(/1 \| export const price = 400.*Make it 45\./s)

  await find('.bar', 'ready')
  await click('button:not([aria-disabled=true])', 'Land')
  await find('.bar', 'landed')
  expect(readFileSync(join(repo.root, 'cart.js'), 'utf8')).toBe('export const price = 45\n')
})
