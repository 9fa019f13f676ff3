import type { Page } from 'playwright-core'
import which from 'which'
import { launchChromium, newVisitor, signIn } from '../test/support/browser.ts'
import { writeFiles } from '../test/support/files.ts'
import { repositoryAt } from '../test/support/repository.ts'
import { type Figure, timeRatio } from './figures.ts'
import { firstFrame } from './first-frame.ts'
import { onStage, type Stage } from './stage.ts'

const ROUNDS = 9
const LONGEST_FRAME_MS = 100

/** 600 frames of a fast wheel, with a jump of the scroll bar after every 100. Gives the longest. */
const SCROLL = `new Promise((resolve) => {
  const box = document.querySelector('.diff-rows')
  let [frames, lastMs, longestMs] = [0, performance.now(), 0]
  const step = () => {
    const nowMs = performance.now()
    longestMs = Math.max(longestMs, nowMs - lastMs)
    lastMs = nowMs
    box.scrollTop += ++frames % 100 === 0 ? box.scrollHeight / 7 : 120
    if (frames < 600) requestAnimationFrame(step)
    else resolve(longestMs)
  }
  requestAnimationFrame(step)
})`

/** Replacing 50 lines of a file makes 100 lines of diff. */
const files = (count: number, lines: number, word: string) =>
  Object.fromEntries(
    Array.from({ length: count }, (_, file) => [
      `src/part${file % 20}/file${file}.ts`,
      Array.from(
        { length: lines },
        (_, line) => `export const value${line} = compute('${word}', ${file}, { line: ${line} }) // A remark\n`,
      ).join(''),
    ]),
  )

export function review(): Promise<Figure[]> {
  return onStage(measure)
}

async function measure({ repo, owner, hub }: Stage): Promise<Figure[]> {
  repositoryAt(repo, { ...files(500, 50, 'before'), 'small.ts': Object.values(files(1, 5, 'before')).join('') })
  const work = { large: files(500, 50, 'after'), small: { 'small.ts': Object.values(files(1, 5, 'after')).join('') } }
  for (const [name, written] of Object.entries(work)) {
    writeFiles((await owner.call('agents.spawn', { name, harness: 'claude', cwd: repo, worktree: true })).cwd, written)
    await owner.call('agents.stop', { name })
  }
  const browser = await launchChromium(which.sync('chromium'))
  try {
    const { page } = await newVisitor(browser, hub.url)
    await signIn(page, hub.url, owner)
    const [large, small]: number[][] = [[], []]
    for (let round = 0; round < ROUNDS; round++) {
      small.push(await firstFile(page, 'small'))
      large.push(await firstFile(page, 'large'))
    }
    const longestMs: number = await page.evaluate(SCROLL)
    return [
      timeRatio(
        'The first file of a change of 500 files and 50,000 lines in the web UI, against a change of 10 lines',
        large,
        small,
        2,
      ),
      {
        measure: 'The longest frame while that change is scrolled',
        result: `${longestMs.toFixed(0)} ms`,
        target: `at most ${LONGEST_FRAME_MS} ms`,
        met: longestMs <= LONGEST_FRAME_MS,
      },
    ]
  } finally {
    await browser.close()
  }
}

async function firstFile(page: Page, agent: string): Promise<number> {
  await page.evaluate('location.assign("#/needs")')
  await page.getByText('Nothing needs you').waitFor()
  await page.waitForTimeout(500)
  return firstFrame(page, `#/changes/${agent}/files`, '.diff-code')
}
