// Makes the README's pictures from the demo's team: real harnesses, a scripted model. It needs tmux and Chromium.
import { execFileSync } from 'node:child_process'
import { mkdirSync, readFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import type { Browser } from 'playwright-core'
import which from 'which'
import { onStage, type Stage } from '../bench/stage.ts'
import { pause } from '../src/lib/signals.ts'
import { launchChromium, newVisitor, signIn } from '../test/support/browser.ts'
import { MAIN } from '../test/support/command.ts'
import { CHANNEL, createRepository, REQUEST, story } from '../test/support/story.ts'
import { screenAsHtml } from './screen.ts'

const IMAGES = fileURLToPath(new URL('../docs/images', import.meta.url))
const COMMAND = 'git commit -am "Scale a discount by its percentage" && git push'
const PATIENCE_MS = 120_000
const GUARDED = `export function discounted(cents, percent) {
  if (percent < 0 || percent > 100) {
    throw new RangeError('A discount is between 0 and 100 percent.')
  }
  return Math.round((cents * (100 - percent)) / 100)
}
`
const MORE_TESTS = `test('gives whole cents', () => assert.equal(discounted(999, 15), 849))
test('refuses more than all', () => assert.throws(() => discounted(2000, 110), RangeError))
`

await onStage(async (stage) => {
  const root = join(stage.directory, 'shop')
  await playTheDemo(stage, root)
  mkdirSync(IMAGES, { recursive: true })
  const browser = await launchChromium(which.sync('chromium'))
  try {
    await pictureOfWeb(stage, browser)
    await pictureOfTerminal(await terminalScreen(stage, root), browser)
    await pictureOfReview(stage, browser)
  } finally {
    await browser.close()
  }
})

/** The demo's fix, and then a request that stops at an approval. */
async function playTheDemo({ owner, env, script }: Stage, root: string): Promise<void> {
  const { me } = await owner.call('hub.info', {})
  if (me.name !== 'alice') await owner.call('members.rename', { name: me.name, to: 'alice' })
  createRepository(root, env)
  // A harness counts what the model says that it used, so the script has to say something likely.
  const metered = (next) => async (request) => ({
    ...(await next(request)),
    contextTokens: Math.round(request.raw.length / 4),
  })
  script(metered(story(root)))
  await Promise.all(['claude', 'codex'].map((name) => owner.call('agents.spawn', { name, harness: name, cwd: root })))
  await owner.call('channels.topic', { channel: CHANNEL, topic: 'The checkout and its prices' })
  const { id } = await owner.call('messages.send', { to: CHANNEL, text: REQUEST })
  await until(async () => (await owner.call('messages.list', { in: CHANNEL })).some(({ replyTo }) => replyTo === id))
  script(metered(() => ({ shell: COMMAND, escalate: true })))
  await owner.call('messages.send', { to: CHANNEL, text: '@claude good. Ship it.' })
  await until(async () => (await owner.call('approvals.list', {})).length > 0)
}

async function pictureOfWeb({ hub, owner }: Stage, browser: Browser): Promise<void> {
  const { page } = await newVisitor(browser, hub.url, { viewport: { width: 1280, height: 760 } })
  await signIn(page, hub.url, owner)
  for (const text of [COMMAND, 'Seen by claude', '%']) await page.getByText(text).first().waitFor()
  await page.screenshot({ path: join(IMAGES, 'web.png') })
}

/** A change in a worktree, with a person's comment on one of its lines. */
async function pictureOfReview({ hub, owner, env, directory, script }: Stage, browser: Browser): Promise<void> {
  const root = join(directory, 'till')
  createRepository(root, env)
  const git = (...args: string[]) =>
    execFileSync('git', ['-c', 'user.name=alice', '-c', 'user.email=alice@example.com', ...args], { cwd: root, env })
  git('add', '.')
  git('commit', '--quiet', '--message', 'Add discounts')
  const turn = [
    { shell: `cat > price.js <<'END'\n${GUARDED}END\ncat >> price.test.js <<'END'\n${MORE_TESTS}END` },
    { hub: 'team', input: { action: 'offer', text: 'Scale a discount by its percentage' } },
  ]
  script(({ results }) => turn[results.length] ?? { say: 'It is ready to review.' })
  await owner.call('agents.spawn', { name: 'dora', harness: 'claude', cwd: root, worktree: true })
  await owner.call('messages.send', { to: '@dora', text: 'Discounts are wrong. Fix them, with tests.' })
  await until(async () => (await owner.call('changes.list', {})).some(({ state }) => state === 'ready'))

  const { page } = await newVisitor(browser, hub.url, { viewport: { width: 1280, height: 760 } })
  await signIn(page, hub.url, owner)
  await page.getByRole('link', { name: /^Changes/ }).click()
  await page.getByRole('link', { name: /Scale a discount/ }).click()
  await page.getByRole('link', { name: 'Files 2' }).click()
  await page.getByRole('button', { name: 'Comment on line 5', exact: true }).first().click()
  await page.keyboard.type('Round half a cent down, so that we never overcharge.')
  await page.keyboard.press('Control+Enter')
  await page.getByText('draft').first().waitFor()
  await page.screenshot({ path: join(IMAGES, 'review.png') })
}

async function terminalScreen({ directory, env }: Stage, root: string): Promise<string> {
  const tmux = (...args: string[]) =>
    execFileSync('tmux', ['-u', '-f', '/dev/null', '-S', join(directory, 'tmux'), ...args], { env, encoding: 'utf8' })
  tmux('new-session', '-d', '-x', '120', '-y', '30', '-c', root, process.execPath, MAIN)
  try {
    await until(() =>
      [`Message ${CHANNEL}`, 'Ship it', 'seen'].every((text) => tmux('capture-pane', '-p').includes(text)),
    )
    return tmux('capture-pane', '-p', '-e', '-N')
  } finally {
    tmux('kill-server')
  }
}

async function pictureOfTerminal(screen: string, browser: Browser): Promise<void> {
  const font = createRequire(import.meta.url).resolve(
    '@fontsource-variable/jetbrains-mono/files/jetbrains-mono-latin-wght-normal.woff2',
  )
  const page = await browser.newPage({ viewport: { width: 1280, height: 760 } })
  await page.setContent(screenAsHtml(screen, readFileSync(font, 'base64')))
  await page.locator('main').screenshot({ path: join(IMAGES, 'terminal.png') })
}

async function until(holds: () => boolean | Promise<boolean>): Promise<void> {
  const deadline = AbortSignal.timeout(PATIENCE_MS)
  while (!(await holds())) if (!(await pause(100, deadline))) throw new Error(`This never came true: ${holds}`)
}
