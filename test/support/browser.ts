import { readFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { type Browser, type BrowserContextOptions, chromium, type Locator, type Page } from 'playwright-core'

/** Chromium looks up no name and makes no request of its own, so nothing but loopback can be reached. */
const OFFLINE = [
  '--disable-gpu',
  '--disable-quic',
  '--no-first-run',
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
  '--no-proxy-server',
  '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE *.localhost',
]

export const DESKTOP = { width: 1280, height: 800 }
export const PHONE = { width: 375, height: 720 }

export function launchChromium(executablePath: string, more: string[] = []) {
  return chromium.launch({ executablePath, args: [...OFFLINE, ...more] })
}

/** A fresh profile. `problems` gathers uncaught errors, breaches of the page's policy, and requests to other hosts. */
export async function newVisitor(browser: Browser, hubUrl: string, options: BrowserContextOptions = {}) {
  const context = await browser.newContext({ viewport: DESKTOP, locale: 'en-US', reducedMotion: 'reduce', ...options })
  const problems: string[] = []
  context.setDefaultTimeout(45_000)
  context.on('weberror', (error) => problems.push(String(error.error())))
  context.on('dialog', (dialog) => problems.push(`a dialog: ${dialog.message()}`) && dialog.dismiss())
  context.on(
    'request',
    (request) =>
      request
        .url()
        .replace(/^blob:/, '')
        .startsWith(hubUrl) || problems.push(`fetched ${request.url()}`),
  )
  context.on('console', (message) => {
    if (message.type() === 'error' && !message.text().startsWith('Failed to load')) problems.push(message.text())
  })
  return { context, page: await context.newPage(), problems }
}

export async function signIn(page: Page, hubUrl: string, member) {
  await page.goto(`${hubUrl}/#sign-in=${(await member.call('browsers.link', {})).code}`)
  await page.getByRole('textbox', { name: 'Message' }).waitFor()
}

/** A message's tools show under the pointer or the focus. The pointer alone loses them when the list moves as it loads. */
export async function pressTool(messages: Locator, text: string, tool: string) {
  const row = messages.getByRole('article').filter({ hasText: text }).last()
  await row.focus()
  await row.hover()
  await row.getByLabel(tool, { exact: true }).click()
}

/** What axe finds wrong with the page as it is, of any gravity, by all of its rules or only by some. */
export async function accessibilityFindings(page: Page, runOnly?: string[]): Promise<string[]> {
  if (!(await page.evaluate('"axe" in window')))
    await page.evaluate(readFileSync(createRequire(import.meta.url).resolve('axe-core/axe.min.js'), 'utf8'))
  const { violations } = await page.evaluate(
    `axe.run(${JSON.stringify({ runOnly, resultTypes: ['violations'], preload: false })})`,
  )
  return violations.flatMap(({ id, impact, nodes }) =>
    nodes.map(({ html, failureSummary }) => `${impact} ${id}: ${html.slice(0, 120)}: ${failureSummary}`),
  )
}

/** A request takes no key until it has been in view for a moment. */
export const untilAnswerable = (page) =>
  page.locator('article:focus button:not([aria-disabled=true]) kbd').first().waitFor()
