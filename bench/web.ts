import { mkdtempSync, readFileSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import type { Browser, Page } from 'playwright-core'
import which from 'which'
import { createClient } from '../src/client/index.ts'
import { homePaths, prepareHome } from '../src/config/home.ts'
import { launchChromium, newVisitor, signIn } from '../test/support/browser.ts'
import { MAIN, startProgram } from '../test/support/command.ts'
import { type Figure, timeRatio } from './figures.ts'
import { fill } from './fill.ts'
import { firstFrame } from './first-frame.ts'

const ROUNDS = 15
/** The share of a filled store's messages that are in #team. */
const IN_TEAM = 0.75

export async function web(): Promise<Figure[]> {
  const browser = await launchChromium(which.sync('chromium'))
  const undo: (() => unknown)[] = []
  try {
    const pages = [await pageOf(100_000, browser, undo), await pageOf(1000, browser, undo)]
    const [large, small]: number[][] = [[], []]
    for (let round = 0; round < ROUNDS; round++) {
      large.push(await open(pages[0]))
      small.push(await open(pages[1]))
    }
    return [timeRatio('Opening a channel of 100,000 messages in the web UI, against one of 1,000', large, small, 2)]
  } finally {
    await browser.close()
    for (const step of undo.reverse()) await step()
  }
}

async function pageOf(messages: number, browser: Browser, undo: (() => unknown)[]): Promise<Page> {
  const directory = mkdtempSync(join(tmpdir(), 'bullpen-bench-'))
  undo.push(() => rmSync(directory, { recursive: true, force: true }))
  const env = { HOME: directory, BULLPEN_HOME: join(directory, 'bullpen') }
  const home = homePaths(env)
  prepareHome(home)
  await fill(home.store, undefined, Math.ceil(messages / IN_TEAM))
  const serve = ['serve', '--port', '0', '--irc-port', '0', '--no-runner']
  const hub = await startProgram([process.execPath, MAIN, ...serve], { env })
  undo.push(hub.stop)
  const { page } = await newVisitor(browser, hub.url)
  await signIn(page, hub.url, createClient({ url: hub.url, token: readFileSync(home.ownerCredential, 'utf8').trim() }))
  return page
}

/** Leaving a conversation forgets its messages, so each opening reads them again. */
async function open(page: Page): Promise<number> {
  await page.evaluate('location.assign("#/needs")')
  await page.getByText('Nothing needs you').waitFor()
  return firstFrame(page, '#/channel/team', '[data-row]')
}
