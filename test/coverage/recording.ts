import { randomUUID } from 'node:crypto'
import { writeFileSync } from 'node:fs'
import { basename, join } from 'node:path'
import { fileURLToPath } from 'node:url'
import type { Page } from 'playwright-core'

/** Holds one file of V8's counts for each process of the built command, and for each page. */
export const RECORDS = fileURLToPath(new URL('../../coverage/built', import.meta.url))

const isOn = () => process.env.RECORD_COVERAGE === 'true'

export function recordingEnvironment() {
  const recorder = fileURLToPath(new URL('record.cjs', import.meta.url))
  return isOn() ? { NODE_OPTIONS: `--require ${JSON.stringify(recorder)}` } : {}
}

/** Gives the function that saves what the page has run. */
export async function recordPage(page: Page) {
  if (!isOn()) return async () => {}
  await page.coverage.startJSCoverage({ resetOnNavigation: false })
  return async () => {
    const scripts = page.isClosed() ? [] : await page.coverage.stopJSCoverage()
    const built = scripts
      .filter(({ url }) => /\/assets\/(main|part)-\w+\.js$/.test(url))
      .map(({ url, functions }) => ({
        url: new URL(`../../dist/web/assets/${basename(url)}`, import.meta.url),
        functions,
      }))
    writeFileSync(join(RECORDS, `${randomUUID()}.json`), JSON.stringify(built))
  }
}
