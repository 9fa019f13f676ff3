import { expect, test } from 'vitest'
import { signIn } from '../support/browser.ts'
import { controlRig } from '../support/controls.ts'
import { startHub } from '../support/hub.ts'
import { visit } from '../support/visit.ts'

async function browserOf(member, url: string, skip) {
  const browser = await visit(url, skip)
  const { page } = browser
  await signIn(page, url, member)
  const main = page.getByRole('main')
  const button = (name: string, within = main) => within.getByRole('button', { name, exact: true })
  return {
    ...browser,
    main,
    button,
    confirm: (name: string) => button(name, page.getByRole('dialog')).click(),
    stands: (status: string) => page.locator('.bar').getByText(status, { exact: true }).waitFor(),
  }
}

test('a dead delivery is retried; an agent is compacted, whispered to and interrupted; a task is added, a thread reopened', async ({
  skip,
}) => {
  const { alice, call, listen, unreliableAgent, reached, turns } = await controlRig()
  await unreliableAgent('bob')
  const { page, main, composer, messages, goTo, button, confirm, stands } = await browserOf(
    alice,
    (await listen()).url,
    skip,
  )
  await composer.fill('@bob go')
  await composer.press('Enter')
  await messages.getByText(/Not delivered to bob: .*It broke/).waitFor()
  await button('Retry').click()
  await messages.getByText('Answered by bob').waitFor()

  await goTo('agents/bob')
  await button('Compact').click()
  await page
    .getByRole('log', { name: 'Activity' })
    .getByText(/compacted/i)
    .first()
    .waitFor()
  await alice.send('@bob', 'and more')
  await reached('worker', 3)
  await button('Whisper').click()
  await page.getByLabel('Words').fill('try the cache')
  await confirm('Whisper')
  await expect.poll(() => turns.worker[2].steers.join()).toContain('try the cache')
  await button('Interrupt').click()
  await stands('idle')

  await goTo('board')
  await button('New task').click()
  await page.getByLabel('Title').fill('Write it down')
  await page.getByRole('combobox', { name: 'Owner' }).selectOption('alice')
  await confirm('Add')
  await main.getByRole('region', { name: 'in progress' }).getByText('Write it down').waitFor()

  const { threadId } = await alice.send('#team', 'Shall we?', { title: 'A thought' })
  await call('threads.close', { id: threadId, summary: 'Not now' })
  await goTo(`thread/${threadId}`)
  await button('Reopen').click()
  await composer.waitFor()
  expect(await call('threads.list', { in: '#team' })).toMatchObject([{ state: 'open' }])
})

test('an owner steers runs and a milestone, and a member sees them with no control that would be refused', async ({
  skip,
}) => {
  const { alice, add, call, listen, haltingRun, blockedRun, endlessMilestone, repo, turns } = await controlRig()
  const { url } = await listen()
  const { page, goTo, button, confirm, stands } = await browserOf(alice, url, skip)
  const run = await haltingRun()
  await goTo(`runs/${run.id}`)
  await button('Interrupt').click()
  await button('Resume').click()
  await page.getByLabel('Turns in all').fill('7')
  await confirm('Resume')
  await stands('blocked')
  await goTo('needs')
  await button('Resume with advice').click()
  await page.getByLabel('What should it do next?').fill('the key is under the mat')
  await button('Send').click()
  await page.getByRole('link', { name: 'Open the change' }).click()
  await button('Land').click()
  await expect.poll(() => repo.read('state.txt')).toBe('good\n')
  await goTo(`runs/${run.id}`)
  await page.getByText('landed').first().waitFor()
  expect(turns.worker.at(-1).prompt).toContain('the key is under the mat')
  expect([repo.read('state.txt'), (await call('runs.get', { id: run.id })).settings.maxTurns]).toEqual(['good\n', 7])

  const blocked = await blockedRun()
  const milestone = await endlessMilestone()
  await call('tasks.create', { title: 'Not hers' })
  const maya = await browserOf(await add('maya', 'human'), url, skip)
  const views = {
    needs: 'Nothing needs you',
    agents: 'app-worker',
    'agents/app-worker': 'Only an owner can watch',
    runs: 'A hopeless goal',
    [`runs/${blocked.id}`]: 'invalid key',
    [`board/${milestone.id}`]: 'At once',
  }
  for (const [path, text] of Object.entries(views)) {
    await maya.goTo(path)
    await maya.main.getByText(text).first().waitFor()
    expect(await maya.main.getByRole('button').allInnerTexts(), path).toEqual([])
  }
  await maya.goTo('board')
  await maya.main.getByRole('button', { name: 'Not hers' }).click()
  await maya.page.getByRole('dialog').getByText('Nobody').waitFor()
  expect(await maya.page.getByRole('dialog').getByRole('button').count()).toBe(1)

  await goTo(`runs/${blocked.id}`)
  await button('Cancel').click()
  await confirm('Cancel it')
  await stands('cancelled')
  await goTo(`board/${milestone.id}`)
  await button('Pause').click()
  await stands('paused')
  await button('Resume').click()
  await page.getByLabel('Issues at once').fill('5')
  await confirm('Resume')
  await stands('planning')
  expect((await call('milestones.get', { id: 'v1' })).settings.parallel).toBe(5)
})

test('a member is offered Decide and Reopen only where they have taken part', async ({ skip }) => {
  const { alice, add, listen } = await startHub()
  const maya = await add('maya', 'human')
  await alice.send('#team', 'Use tabs')
  await alice.send('#team', '@maya or spaces')
  await maya.send('#team', 'Use both')
  const [theirs, hers] = [
    await alice.send('#team', 'Theirs', { title: 'A' }),
    await alice.send('#team', 'Hers', { title: 'B' }),
  ]
  await maya.send(hers.threadId, 'I agree')
  for (const { threadId: id } of [theirs, hers]) await alice.call('threads.close', { id, summary: `done with ${id}` })

  const { page, messages, main, goTo, button } = await browserOf(maya, (await listen()).url, skip)
  await messages.getByText('Use both').waitFor()
  const decidable = messages.getByRole('article').filter({ has: page.locator('[aria-label="Make it the decision"]') })
  expect(await decidable.allInnerTexts()).toEqual([
    expect.stringContaining('or spaces'),
    expect.stringContaining('Use both'),
  ])

  await goTo(`thread/${theirs.threadId}`)
  await main.getByText(`Closed: done with ${theirs.threadId}`).waitFor()
  await messages.getByText('Theirs').waitFor()
  expect(await button('Reopen').count()).toBe(0)
  await goTo(`thread/${hers.threadId}`)
  await button('Reopen').click()
  await messages.getByText('maya reopened this thread').waitFor()
  expect(await decidable.count()).toBe(2)
})
