import puppeteer from 'puppeteer-core'
import { expect, onTestFinished } from 'vitest'
import { DESKTOP } from './browser.ts'
import { systemProgram, temporaryDirectory } from './files.ts'

/** With what Puppeteer's profile turns off, Firefox looks up no name and makes no request of its own. */
const OFFLINE = {
  'network.dns.disabled': true,
  'network.trr.mode': 5,
  'network.proxy.type': 0,
  'network.captive-portal-service.enabled': false,
  'browser.region.network.url': '',
  'dom.push.connection.enabled': false,
  'services.settings.server': 'data:,#remote-settings-dummy/v1',
}

/**
 * A page in a stock Firefox with a fresh profile. The test fails if the page meets any problem.
 * Puppeteer drives it, since Playwright needs WebDriver BiDi commands that Firefox ESR lacks.
 */
export async function visitInFirefox(hubUrl: string, skip) {
  const browser = await puppeteer.launch({
    browser: 'firefox',
    executablePath: systemProgram('firefox-esr', skip),
    extraPrefsFirefox: OFFLINE,
    defaultViewport: DESKTOP,
    timeout: 120_000,
    env: { PATH: process.env.PATH, HOME: temporaryDirectory(), MOZ_DISABLE_NONLOCAL_CONNECTIONS: '1' },
  })
  const problems: string[] = []
  onTestFinished(async () => {
    await browser.close()
    expect(problems).toEqual([])
  })
  const page = await browser.newPage()
  page.setDefaultTimeout(60_000)
  page.on('pageerror', (error) => problems.push(String(error)))
  page.on('console', (message) => message.type() === 'error' && problems.push(message.text()))
  page.on('request', (request) => request.url().startsWith(hubUrl) || problems.push(`fetched ${request.url()}`))

  /** The first element that the selector matches and whose label or text holds the words. */
  const find = (selector: string, words = '') =>
    page
      .waitForFunction(
        (selector, words) =>
          [...document.querySelectorAll(selector)].find(
            (element) => element.checkVisibility() && (element.ariaLabel ?? element.textContent).includes(words),
          ),
        { polling: 100 },
        selector,
        words,
      )
      .catch(async (cause) => {
        const shown = await page.evaluate(() => document.body.textContent)
        throw new Error(`No ${selector} with "${words}" in:\n${shown}`, { cause })
      })
  /** Puppeteer would click on whatever covers the element. */
  async function click(selector: string, words = '') {
    const element = await find(selector, words)
    await element.scrollIntoView()
    const isOnTop = (one) => {
      const { x, y, width, height } = one.getBoundingClientRect()
      return one.contains(document.elementFromPoint(x + width / 2, y + height / 2))
    }
    await page.waitForFunction(isOnTop, { polling: 100 }, element)
    await element.click()
  }
  return { page, find, click }
}
