import { expect, onTestFinished } from 'vitest'
import { recordPage } from '../coverage/recording.ts'
import { launchChromium, newVisitor } from './browser.ts'
import { systemProgram } from './files.ts'

/** A fresh profile in a Chromium of its own. The test fails if the page meets any problem. */
export async function visit(hubUrl: string, skip, { args = [], ...options } = {}) {
  const browser = await launchChromium(systemProgram('chromium', skip), args)
  onTestFinished(() => browser.close())
  const { context, page, problems } = await newVisitor(browser, hubUrl, options)
  const excused: string[] = []
  const saveCoverage = await recordPage(page)
  onTestFinished(async () => {
    await saveCoverage()
    await context.close()
    const unexcused = problems.filter((problem) => !excused.some((words) => problem.includes(words)))
    expect(unexcused, unexcused.join('\n')).toEqual([])
  })
  return {
    context,
    page,
    /** Allows the problems that hold these words, which the test itself causes. */
    excuse: (words: string) => excused.push(words),
    composer: page.getByRole('textbox', { name: 'Message' }),
    messages: page.getByRole('log', { name: 'Messages' }),
    sidebar: page.getByRole('navigation'),
    goTo: (path: string) => page.evaluate((hash) => location.assign(hash), `#/${path}`),
  }
}
