import { expect, test } from 'vitest'
import { pressTool, signIn, untilAnswerable } from '../support/browser.ts'
import { PNG, TOKEN } from '../support/files.ts'
import { startHub, texts } from '../support/hub.ts'
import { postLines } from '../support/live-team.ts'
import { visit } from '../support/visit.ts'

async function rig(skip) {
  const team = await startHub()
  const bob = await team.add('bob', 'human')
  const { url } = await team.listen()
  const browser = await visit(url, skip)

  await signIn(browser.page, url, team.alice)
  return {
    ...team,
    ...browser,
    bob,
    url,
    button: (name: string) => browser.page.getByRole('button', { name, exact: true }),
  }
}

test('a picture is attached and shown, a refusal keeps the draft, a secret is asked about, and a message is edited and erased', async ({
  skip,
}) => {
  const { page, composer, messages, button, alice } = await rig(skip)
  const picker = page.locator('input[type=file]')
  await composer.fill('see this')
  await picker.setInputFiles(
    Array.from({ length: 11 }, (_, at) => ({ name: `${at}.txt`, mimeType: 'text/plain', buffer: PNG })),
  )
  await page.getByText('limited to 10 attachments').waitFor()
  await picker.setInputFiles({ name: 'shot.png', mimeType: 'image/png', buffer: PNG })
  await button('Take shot.png off').waitFor()
  await composer.press('Enter')
  await expect
    .poll(() => messages.getByRole('img', { name: 'shot.png' }).evaluate((image) => image.naturalWidth))
    .toBe(2)

  await pressTool(messages, 'see this', 'Edit')
  await page.getByLabel('Edit the message').fill('see **that**')
  await button('Save').click()
  await pressTool(messages, '(edited)', 'As it was written')
  await messages.getByText('see **that**').waitFor()

  await composer.fill(`use ${TOKEN}`)
  await composer.press('Enter')
  await button('Go back').click()
  expect(await alice.read('#team')).toHaveLength(1)
  await composer.press('Enter')
  await button('Send it all the same').click()
  await pressTool(messages, TOKEN, 'Delete')
  await button('Erase it').click()
  await page.getByRole('dialog').getByText('rotate it').waitFor()
  expect(texts(await alice.read('#team'))).toEqual(['see **that**', '[deleted]'])
})

test('a conversation opens at its first unread message, and a mention counts as seen only once it has been on screen', async ({
  skip,
}) => {
  const { goTo, messages, bob, alice, page } = await rig(skip)
  await goTo('needs')
  await page.getByText('Nothing needs you').waitFor()
  const first = await bob.send('#team', '@alice the first')
  await postLines(bob, '#team', 65)
  const last = await bob.send('#team', '@alice the last')
  await page.getByRole('navigation').getByText('@2').waitFor()
  await goTo('channel/team')
  await expect.poll(async () => (await bob.deliveries(first))[0].state).toBe('acked')
  expect((await messages.getByText('the first').boundingBox()).y).toBeGreaterThan(0)
  expect((await bob.deliveries(last))[0].state).toBe('pending')
  expect((await alice.call('messages.unread', {}))[0].count).toBeGreaterThan(20)
  await page.getByRole('button', { name: /unread$/ }).click()
  await expect.poll(async () => (await bob.deliveries(last))[0].state).toBe('acked')
})

test('a draft keeps its intent, follows its member to a new origin, and is never shown to the next person', async ({
  skip,
}) => {
  const { page, goTo, composer, alice, bob, url, listen, excuse } = await rig(skip)
  await goTo('dm/bob')
  await page.getByPlaceholder('Message @bob').fill('between us')
  await page.getByRole('radio', { name: 'question' }).check()
  await expect
    .poll(() => alice.call('drafts.list', {}))
    .toEqual({ '@bob': 'between us', 'with:@bob': '{"intent":"question"}' })
  await page.reload()
  await expect.poll(() => composer.inputValue()).toBe('between us')
  expect(await page.getByRole('radio', { name: 'question' }).isChecked()).toBe(true)

  await alice.call('browsers.signOut', {})
  await page.getByRole('heading', { name: 'Sign in to Bullpen' }).waitFor()
  expect(await page.locator('textarea').count()).toBe(0)
  await signIn(page, url, bob)
  expect(await page.evaluate('JSON.stringify(localStorage)')).not.toContain('between us')

  const other = (await listen()).url
  excuse(other)
  await signIn(page, other, alice)
  await goTo('dm/bob')
  await expect.poll(() => composer.inputValue()).toBe('between us')
})

test('typing, or a key pressed twice, answers no request that has not been seen', async ({ skip }) => {
  const { page, goTo, hosted, alice } = await rig(skip)
  for (const name of ['one', 'two', 'three'])
    await (await hosted(name)).call('approvals.request', {
      key: 'k',
      tool: 'Bash',
      summary: `rm ${name}`,
      detail: `rm ${name}`,
    })
  const open = async () => (await alice.call('approvals.list', {})).map(({ agent }) => agent)
  const ready = () => untilAnswerable(page)
  await page.getByRole('link', { name: 'Needs you 3' }).waitFor()
  await goTo('needs')
  await ready()
  await page.keyboard.press('r')
  await page.keyboard.type('Two things:')
  await page.keyboard.press('Shift+Enter')
  await page.keyboard.type('1. add a test')
  expect(await open()).toEqual(['one', 'two', 'three'])
  await page.keyboard.press('Control+Enter')
  await page.keyboard.type('anyway, any day, yay')
  await ready()
  expect(await open()).toEqual(['two', 'three'])

  await page.keyboard.type('yy')
  await expect.poll(open).toEqual(['three'])
  await ready()
  expect(await open()).toEqual(['three'])
})

test('budgets, grants and tasks are managed in forms, which keep what was typed and word their errors', async ({
  skip,
}) => {
  const { page, goTo, button, alice } = await rig(skip)
  await goTo('spend')
  await button('Set a budget').click()
  await page.getByLabel('Cost').fill('5')
  await page.getByLabel('Turns').fill('40')
  await page.mouse.click(5, 5)
  await button('Set a budget').click()
  await button('Save').click()
  for (const limit of [/of \$5/, /of 40 turns/]) await page.getByText(limit).waitFor()
  await button('Remove').click()
  await button('Remove it').click()
  await expect.poll(() => alice.call('budgets.list', {})).toEqual([])

  await goTo('agents')
  await button('Add a grant').click()
  await page.getByLabel('Which').fill('not a host')
  await button('Grant it').click()
  await page.getByText(/^Which must be a host name/).waitFor()
  await page.getByLabel('Which').fill('api.example.com')
  await button('Grant it').click()
  await expect.poll(() => alice.call('grants.list', {})).toMatchObject([{ kind: 'host', value: 'api.example.com' }])

  const [before, task] = [
    await alice.call('tasks.create', { title: 'Before' }),
    await alice.call('tasks.create', { title: 'After', owner: 'alice' }),
  ]
  await goTo('board')
  await page.getByRole('button', { name: /^After/ }).click()
  await button('Release').dblclick()
  await button('Edit').click()
  await page.getByRole('combobox', { name: 'Owner' }).selectOption('bob')
  await page.getByLabel('Needs').fill(before.id)
  await button('Save').click()
  await expect
    .poll(() => alice.call('tasks.get', { id: task.id }))
    .toMatchObject({ owner: 'bob', needs: [before.id], state: 'claimed' })
})
