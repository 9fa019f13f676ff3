import { afterAll, expect, onTestFinished } from 'vitest'
import { launchChromium, newVisitor } from './browser.ts'
import { systemProgram } from './files.ts'

let launched
afterAll(async () => (await launched)?.close())

/** A fresh profile in the file's one Chromium. The test fails if the page meets any problem. */
export async function visit(hubUrl: string, skip, options = {}) {
  launched ??= launchChromium(systemProgram('chromium', skip))
  const { context, page, problems } = await newVisitor(await launched, hubUrl, options)
  onTestFinished(async () => {
    await context.close()
    expect(problems).toEqual([])
  })
  return {
    context,
    page,
    problems,
    composer: page.getByRole('textbox', { name: 'Message' }),
    messages: page.getByRole('log', { name: 'Messages' }),
    sidebar: page.getByRole('navigation'),
    goTo: (path: string) => page.evaluate((hash) => location.assign(hash), `#/${path}`),
  }
}
