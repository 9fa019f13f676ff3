import { existsSync, readFileSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { expect, test } from 'vitest'
import { untilAnswerable } from '../support/browser.ts'
import { writeFiles } from '../support/files.ts'
import { texts } from '../support/hub.ts'
import { gate } from '../support/offline.ts'
import { startTeam } from '../support/team.ts'
import { visit } from '../support/visit.ts'

const RISKY = `node -e "fs.writeFileSync('made', '')"`

test('a person signs in, spawns Claude Code, mentions it, allows its command and reads its answer', async ({
  skip,
}) => {
  const team = await startTeam()

  // The opener is given a private file, since anyone on the machine can read a command line.
  const opener = join(writeFiles(team.directory, { opener: '#!/bin/sh\nprintf %s "$*" > "$0.args"\n' }), 'opener')
  const { stdout } = await team.run(['web'], { env: { BROWSER: opener } })
  const [link, code] = /http\S+#sign-in=(\S+)/.exec(stdout)
  const { origin } = new URL(link)
  const { page, context, composer, messages, sidebar, excuse, goTo } = await visit(origin, skip)
  const file = join(team.home, 'credentials', 'sign-in.html')
  await expect.poll(() => existsSync(`${opener}.args`) && readFileSync(`${opener}.args`, 'utf8')).toBe(file)
  expect(statSync(file).mode & 0o777).toBe(0o600)
  excuse(pathToFileURL(file).href)
  await page.goto(pathToFileURL(file).href, { waitUntil: 'commit' })
  await composer.waitFor()
  expect(page.url()).toBe(`${origin}/#/channel/team`)
  expect(origin).toMatch(/^http:\/\/bullpen-[0-9a-f]{12}\.localhost:\d+$/)
  expect(await context.cookies()).toMatchObject([{ httpOnly: true, sameSite: 'Strict' }])

  const latecomer = await visit(origin, skip)
  await latecomer.page.goto(link)
  await latecomer.page.getByText('That sign-in link has been used').waitFor()

  await page.getByRole('button', { name: 'Spawn an agent' }).click()
  await page.getByLabel('Name').fill('bob')
  await page.getByLabel('Directory').fill(join(team.repo, 'nowhere'))
  await page.getByRole('combobox', { name: 'Harness' }).selectOption('claude')
  await page.getByRole('button', { name: 'Spawn', exact: true }).click()
  await page.getByRole('alert').getByText('nowhere').waitFor()
  await page.getByLabel('Directory').fill(team.repo)
  await page.getByLabel('Directory').press('Enter')
  await page.getByRole('dialog').waitFor({ state: 'hidden' })
  await sidebar.getByRole('link', { name: 'app' }).waitFor()

  const answering = gate()
  team.script(({ results }) =>
    results.length === 0 ? { shell: RISKY, escalate: true } : answering.opened.then(() => ({ say: 'It is **made**.' })),
  )
  await page.keyboard.press('Control+k')
  await page.keyboard.type('#app')
  await page.keyboard.press('Enter')
  await page.getByPlaceholder('Message #app').pressSequentially('@b')
  await page.getByRole('option', { name: '@bob' }).waitFor()
  await page.keyboard.press('Tab')
  await page.keyboard.type('make it')
  await page.keyboard.press('Shift+Enter')
  await page.keyboard.type('please')
  await page.keyboard.press('Enter')

  await page.getByRole('region', { name: 'Needs you' }).getByRole('code').getByText(RISKY).waitFor()
  await messages.getByText('Seen by bob').waitFor()
  await expect.poll(() => page.title()).toBe('(1) #app · Bullpen')
  expect(existsSync(join(team.repo, 'made'))).toBe(false)
  // The "n" of the chord must not deny the request that it leads to.
  for (const key of ['Escape', 'g', 'n']) await page.keyboard.press(key)
  await page.locator('.page article:focus').waitFor()
  await untilAnswerable(page)
  await page.keyboard.press('y')
  await page.getByText('Nothing needs you').waitFor()

  await goTo('agents/bob')
  await page.getByRole('log', { name: 'Activity' }).getByText('writeFileSync').first().waitFor()
  answering.open()
  await page.getByRole('log', { name: 'Activity' }).getByText('It is made.').waitFor()
  await goTo('channel/app')
  await messages.getByRole('strong').getByText('made').waitFor()
  await messages.getByText('Answered by bob').waitFor()
  expect(existsSync(join(team.repo, 'made'))).toBe(true)
  expect(texts(await team.owner.read('#app'))).toEqual(['@bob make it\nplease', 'It is **made**.'])

  await goTo('agents/bob')
  await page.getByRole('button', { name: 'Pause' }).click()
  await page.getByRole('button', { name: 'Resume' }).waitFor()
  await page.getByRole('link', { name: 'Message', exact: true }).click()
  await composer.fill('And again')
  await composer.press('Enter')
  await messages.getByText(/Held for bob: .*paused/).waitFor()
  expect(await messages.getByRole('button', { name: 'Retry' }).count()).toBe(0)
  await goTo('agents/bob')
  await page.getByRole('button', { name: 'Stop' }).click()
  await page.getByRole('button', { name: 'Start' }).waitFor()
  expect((await team.agent('bob')).status).toBe('stopped')
  expect(team.hub.log()).not.toContain(code)
})
