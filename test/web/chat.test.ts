import { once } from 'node:events'
import { createServer } from 'node:http'
import { expect, onTestFinished, test } from 'vitest'
import { signIn, untilAnswerable } from '../support/browser.ts'
import { startHub, texts } from '../support/hub.ts'
import { visit } from '../support/visit.ts'

/** A hub with no runner, and its owner's browser. */
async function inBrowser(skip, options = {}, settings = {}) {
  const team = await startHub(settings)
  const gateway = await team.listen()
  const browser = await visit(gateway.url, skip, options)
  const bob = await team.add('bob', 'human')
  await signIn(browser.page, gateway.url, team.alice)
  return { ...team, ...browser, gateway, bob }
}

const shown = (messages) => messages.locator('.prose').allInnerTexts()
const numbered = (from: number, to: number) => Array.from({ length: to - from + 1 }, (_, index) => `n${from + index}`)

test('hostile text is shown as text, wherever it is put', async ({ skip }) => {
  const { page, messages, bob, hosted, goTo } = await inBrowser(skip)
  const html = '<img src=x onerror=alert(1)><script>alert(2)</script>'
  const links =
    '[one](javascript:alert(3)) <javascript:alert(4)> [two](JaVa&#83;cript:alert(5)) [three](data:text/html,x)'
  const controls = '\x1b[2J\x1b]0;title\x07 \u202egnp.exe'
  const text = `${html}\n\n${links} ![pixel](http://127.0.0.1:9/pixel.png)\n\n${controls}`
  const title = `${html} \x1b[31m`
  const sent = await bob.send('#team', text, { title, details: html, action: html, artifacts: ['javascript:alert(6)'] })
  await bob.call('channels.topic', { channel: '#team', topic: html })
  await bob.call('threads.decide', { message: sent.id })
  await bob.call('tasks.create', { title: html, body: text })
  await (await hosted('eve')).call('approvals.request', { key: 'k', tool: html, summary: html, detail: text })

  await messages.getByText('\\u001b[2J\\u001b]0;title\\u0007 \\u202egnp.exe').waitFor()
  await messages.getByText('[one](javascript:alert(3))').waitFor()
  const image = messages.getByRole('link', { name: 'pixel' })
  expect([await image.getAttribute('href'), await image.getAttribute('rel')]).toEqual([
    'http://127.0.0.1:9/pixel.png',
    'noreferrer',
  ])

  const places = {
    'channel/team': '#team',
    needs: 'Needs you',
    decisions: 'Decisions',
    board: 'Board',
    'search/onerror': 'Search',
  }
  for (const [path, heading] of Object.entries(places)) {
    await goTo(path)
    await page.getByRole('heading', { level: 1, name: heading }).waitFor()
    await page.getByRole('main').getByText(html).first().waitFor()
    expect(await page.locator('body :is(img, script, iframe, [onerror])').count(), path).toBe(0)
    const hrefs = await page.locator('a[href]').evaluateAll((all) => all.map((link) => link.getAttribute('href')))
    expect(hrefs.filter((href) => !/^(#\/|http:\/\/127\.0\.0\.1:9\/)/.test(href))).toEqual([])
    expect(await page.locator('body').textContent()).not.toMatch(/[^\P{Cc}\t\n]|\u202e/u)
  }
})

test("the page's policy allows nothing inline, nothing from elsewhere and no string as markup", async ({ skip }) => {
  const { page, gateway, excuse } = await inBrowser(skip)
  const policy = (await fetch(gateway.url)).headers.get('content-security-policy')
  expect(policy).toContain("default-src 'none'; script-src 'self'")
  expect(policy).toContain("frame-ancestors 'none'")
  expect(policy).not.toMatch(/unsafe|\*|data:|https?:/)
  excuse('TrustedHTML')
  await expect(page.evaluate('document.body.innerHTML = "<b>markup</b>"')).rejects.toThrow('TrustedHTML')
})

test('another server on this machine is sent the cookie, and can do nothing with it', async ({ skip }) => {
  const { page, gateway, alice, excuse } = await inBrowser(skip)
  let cookie
  const other = createServer((request, response) => {
    cookie ??= request.headers.cookie
    response.setHeader('content-type', 'text/html').end('<title>Other</title>')
  })
  await once(other.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => other.close().closeAllConnections())
  const origin = `http://127.0.0.1:${other.address().port}`
  excuse(origin)
  await page.goto(`${origin}/v1/`)
  expect(cookie).toContain('bpc_')
  expect(await page.evaluate('[document.cookie, localStorage.length]')).toEqual(['', 0])

  const send = [`${gateway.url}/v1/messages.send`, { method: 'POST', body: '{"to":"#team","text":"forged"}' }] as const
  await page.evaluate(
    ([url, init]) => fetch(url, { ...init, mode: 'no-cors', credentials: 'include' }).then(String),
    send,
  )
  expect((await fetch(send[0], { ...send[1], headers: { cookie } })).status).toBe(401)
  expect(await alice.read('#team')).toEqual([])
})

/** Stops the hub, then sends one message and leaves another half typed. */
async function writeWhileAway({ page, messages, composer, gateway, close }) {
  await gateway.close()
  await close()
  await page.getByText('The hub is away').waitFor()
  await composer.fill('queued')
  await composer.press('Enter')
  await messages.getByText('Not sent yet').waitFor()
  await composer.fill('half a thought')
}

test('with its sign-in kept over a restart of the hub nothing is missing, what was sent meanwhile goes once, and the draft stays', async ({
  skip,
}) => {
  const { page, messages, composer, bob, alice, gateway, close, path } = await inBrowser(
    skip,
    {},
    { webKeepSignIn: true },
  )
  await bob.send('#team', 'before')
  await messages.getByText('before').waitFor()
  await writeWhileAway({ page, messages, composer, gateway, close })

  const again = await startHub({ webKeepSignIn: true }, path)
  await again.as(bob.token).send('#team', 'meanwhile')
  await again.listen({ port: Number(new URL(gateway.url).port) })
  await page.getByText('The hub is away').waitFor({ state: 'hidden' })
  await expect.poll(() => shown(messages)).toEqual(['before', 'meanwhile', 'queued'])
  await expect.poll(() => messages.locator('[data-kind=outgoing]').count()).toBe(0)
  expect(texts(await again.as(alice.token).read('#team'))).toEqual(['before', 'meanwhile', 'queued'])
  expect(await composer.inputValue()).toBe('half a thought')
  await page.reload()
  expect(await composer.inputValue()).toBe('half a thought')
})

test('a restart of the hub signs the page out, and it shows what was not sent', async ({ skip }) => {
  const { page, messages, composer, gateway, close, path } = await inBrowser(skip)
  await writeWhileAway({ page, messages, composer, gateway, close })

  await (await startHub({}, path)).listen({ port: Number(new URL(gateway.url).port) })
  await page.getByText('the hub has restarted').waitFor()
  const unsent = await page.getByLabel('Not sent to #team').all()
  expect(await Promise.all(unsent.map((field) => field.inputValue()))).toEqual(['queued', 'half a thought'])
})

test('a long channel is paged without moving what is being read, and a link leads to any message', async ({ skip }) => {
  const { page, messages, bob, goTo, gateway } = await inBrowser(skip)
  await goTo('needs')
  await page.getByText('Nothing needs you').waitFor()
  await bob.call('channels.join', { channel: '#long' })
  const sent = await bob.call('messages.sendMany', {
    messages: numbered(1, 400).map((text) => ({ to: '#long', text })),
  })
  const row = (text: string) => messages.getByText(text, { exact: true })
  const isInView = async (text: string) => {
    const [box, frame] = [await row(text).boundingBox(), await messages.boundingBox()]
    return box.y >= frame.y && box.y + box.height <= frame.y + frame.height
  }

  await goTo('channel/long')
  await expect.poll(() => shown(messages)).toEqual(numbered(341, 400))
  await expect.poll(() => isInView('n400')).toBe(true)
  await messages.evaluate((log) => log.scrollTo(0, 0))
  await expect.poll(() => shown(messages)).toEqual(numbered(281, 400))
  await bob.send('#long', 'n401')
  await row('n401').waitFor()
  expect(await isInView('n341')).toBe(true)

  await page.goto(`${gateway.url}/#/message/${sent[99].id}`)
  await page.locator('article[aria-current]:focus').getByText('n100').waitFor()
  expect([await isInView('n100'), await row('n400').count()]).toEqual([true, 0])
  await page.getByRole('button', { name: /Latest|unread/ }).click()
  await expect.poll(() => isInView('n401')).toBe(true)

  await goTo('message/m999999')
  await page.getByRole('alert').getByText('m999999').waitFor()
})

test('a mention is counted and raises a notification, until it is read', async ({ skip }) => {
  const { page, sidebar, bob, alice, goTo } = await inBrowser(skip, { permissions: ['notifications'] })
  await goTo('needs')
  await page.getByText('Nothing needs you').waitFor()
  // A headless page always has the focus, and has no desktop to look at.
  await page.evaluate(`
    document.hasFocus = () => false
    window.raised = []
    window.Notification = new Proxy(Notification, { construct: (Real, given) => raised[raised.push(new Real(...given)) - 1] })
  `)
  await bob.send('#team', 'just talk')
  const { id } = await bob.send('#team', '@alice have a look')
  await sidebar.getByRole('link', { name: 'team 2 unread, 1 mention' }).waitFor()
  const raised = () => page.evaluate('raised.map(({ title, body }) => [title, body])')
  await expect.poll(raised).toEqual([['bob in #team', '@alice have a look']])

  await page.evaluate('raised[0].dispatchEvent(new Event("click"))')
  await page.waitForURL(`**/#/channel/team/${id}`)
  await sidebar.getByRole('link', { name: 'team', exact: true }).waitFor()
  await expect.poll(alice.inbox).toEqual([])
})

test('a thread is started, decided, split and found again with the keyboard alone', async ({ skip }) => {
  const { page, composer, alice } = await inBrowser(skip)
  const { keyboard } = page
  const press = async (...keys: string[]) => {
    for (const key of keys) await keyboard.press(key)
  }
  await composer.and(page.locator(':focus')).waitFor()
  await keyboard.type('Spaces, two of them')
  await press('Tab', 'ArrowRight', 'Tab', 'Tab', 'Enter')
  await keyboard.type('Indentation')
  await press('Tab', 'Enter')
  await page.getByRole('heading', { level: 1, name: 'Indentation' }).waitFor()
  await page.locator('[data-row]').waitFor()
  expect(await alice.read('#team')).toMatchObject([{ title: 'Indentation', intent: 'question' }])

  await press('ArrowUp', 'Tab', 'Tab', 'Enter')
  await page.getByRole('dialog', { name: 'Make it the decision' }).waitFor()
  await press('Enter')
  await page.getByRole('dialog').waitFor({ state: 'hidden' })
  await page.getByRole('button', { name: 'Split' }).press('Enter')
  await keyboard.type('Makefiles need tabs')
  await press('Tab', 'Enter')
  await composer.and(page.locator(':focus')).waitFor()

  await press('Escape', 'g', 'd')
  await page.getByRole('article').getByText('under review').waitFor()
  await press('/')
  await page.getByRole('searchbox', { name: 'Search messages' }).and(page.locator(':focus')).waitFor()
  await keyboard.type('makefiles in:#team')
  await page.getByRole('mark').getByText('Makefiles').first().waitFor()
})

test('a refused message goes back into the draft, with the reason', async ({ skip }) => {
  const { page, composer } = await inBrowser(skip)
  const text = 'word '.repeat(53_000)
  await composer.fill(text)
  await composer.press('Enter')
  await page.getByText('over the limit of 256 KiB').waitFor()
  expect((await composer.inputValue()) === text).toBe(true)
})

test('signing out ends every tab, and a revocation ends a page that is open', async ({ skip }) => {
  const { page, context, gateway, bob, alice } = await inBrowser(skip)
  const other = await context.newPage()
  await other.goto(gateway.url)
  await other.getByRole('textbox', { name: 'Message' }).fill('private')
  await page.getByRole('button', { name: 'Preferences' }).click()
  await page.getByRole('button', { name: 'Sign out' }).click()
  for (const tab of [page, other]) await tab.getByRole('heading', { name: 'Sign in to Bullpen' }).waitFor()
  await expect.poll(() => context.cookies()).toEqual([])
  await expect.poll(() => page.evaluate('Object.keys(localStorage)')).toEqual(['bullpen.theme'])

  await signIn(page, gateway.url, bob)
  await other.getByRole('button', { name: 'bob Preferences' }).waitFor()
  await alice.call('members.revoke', { name: 'bob' })
  for (const tab of [page, other]) await tab.getByRole('heading', { name: 'Sign in to Bullpen' }).waitFor()
})

test('tabs in the background leave connections free, and catch up when they are shown', async ({ skip }) => {
  const { context, gateway, bob, messages } = await inBrowser(skip)
  // A headless tab is never hidden by itself.
  await context.addInitScript('Object.defineProperty(document, "hidden", { value: true, writable: true })')
  const tabs = []
  for (let count = 0; count < 6; count++) {
    const tab = await context.newPage()
    await tab.goto(gateway.url)
    await tab.getByText('Nothing has been said').waitFor()
    tabs.push(tab)
  }
  await bob.send('#team', 'while hidden')
  await messages.getByText('while hidden').waitFor()
  await tabs[5].evaluate('document.hidden = false; document.dispatchEvent(new Event("visibilitychange"))')
  await tabs[5].getByText('while hidden').waitFor()
})

test("the focus never follows someone else's answer to the next request, and a reason reaches the agent", async ({
  skip,
}) => {
  const { page, alice, hosted, goTo } = await inBrowser(skip)
  const eve = await hosted('eve')
  const ask = (key: string, more = {}) =>
    eve.call('approvals.request', { key, tool: 'Bash', summary: key, detail: key, ...more })
  const options = [{ label: 'red' }, { label: 'blue' }]
  const [first] = [
    await ask('first'),
    await ask('second'),
    await ask('third', { questions: [{ question: 'Which?', options, multiSelect: false }] }),
  ]
  const focused = (text: string) => page.locator('article:focus', { hasText: text }).waitFor()
  await page.getByRole('link', { name: 'Needs you 3' }).waitFor()
  await goTo('needs')
  await focused('first')
  await alice.call('approvals.answer', { id: first.id, allow: false })
  await page.getByRole('link', { name: 'Needs you 2' }).waitFor()

  for (const key of 'yj') await page.keyboard.press(key)
  await focused('second')
  await untilAnswerable(page)
  await page.keyboard.press('r')
  await page.keyboard.type('not today')
  await page.keyboard.press('Control+Enter')
  await focused('Which?')
  await untilAnswerable(page)
  await page.keyboard.press('2')
  await page.getByText('Nothing needs you').waitFor()
  expect(await ask('second')).toMatchObject({ state: 'denied', reason: 'not today' })
  expect(await ask('third')).toMatchObject({ state: 'allowed', answers: [['blue']] })
})

test('grants are shown as text, an offer is answered in its DM, and consent to no sandbox has its own key', async ({
  skip,
}) => {
  const { page, alice, hosted, goTo } = await inBrowser(skip)
  const eve = await hosted('eve')
  const consent = { kind: 'unsandboxed', value: 'laptop' }
  const command = { kind: 'command', value: '<b>x</b> ` [a](http://127.0.0.1:9/)' }
  await eve.call('grants.offer', { root: '/app', grants: [consent], reason: 'No bubblewrap' })
  const { id } = await eve.call('grants.offer', { root: '/app', grants: [command], reason: 'Tests' })
  await page.getByRole('link', { name: 'Needs you 2' }).waitFor()
  await goTo('needs')
  await page.locator('article:focus', { hasText: 'will run with your full access' }).waitFor()
  await page.getByText(`run "${command.value}" outside the sandbox`).waitFor()
  for (const key of ['y', 'a', 'Enter', 'Space']) await page.keyboard.press(key)

  await page.getByRole('link', { name: /^@?bullpen \d/ }).click()
  await page.getByRole('code').getByText(command.value).waitFor()
  await page.getByRole('textbox').fill(`y ${id}`)
  await page.keyboard.press('Enter')
  await page.getByRole('link', { name: 'Needs you 1' }).waitFor()
  expect(await alice.call('grants.list', {})).toMatchObject([command])
  await page.getByRole('button', { name: 'Run with no sandbox' }).click()
  await expect.poll(() => alice.call('grants.list', {})).toMatchObject([command, consent])
})

test('a link keeps any search, and one that leads nowhere says so', async ({ skip }) => {
  const { page, goTo } = await inBrowser(skip)
  const query = '50% of a/b.ts?#x %2F'
  await goTo(`search/${encodeURIComponent(query)}`)
  await expect.poll(() => page.getByRole('searchbox', { name: 'Search messages' }).inputValue()).toBe(query)
  for (const place of ['nowhere', 'channel', 'search/%E0%A4']) {
    await goTo('needs')
    await page.getByText('Nothing needs you').waitFor()
    await goTo(place)
    await page.getByText('Nothing is at this address').waitFor()
  }
})
