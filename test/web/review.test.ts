import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { accessibilityFindings, PHONE, pressTool, signIn } from '../support/browser.ts'
import { changeRig } from '../support/changes.ts'
import { PNG, temporaryDirectory, writeFiles } from '../support/files.ts'
import { steps } from '../support/offline.ts'
import { repositoryAt } from '../support/repository.ts'
import { startTeam } from '../support/team.ts'
import { visit } from '../support/visit.ts'

const CART = Array.from({ length: 80 }, (_, at) => `export const price${at + 1} = ${at + 1} // in cents\n`).join('')
const shoot = (page, name: string) =>
  process.env.SHOTS && page.screenshot({ path: join(process.env.SHOTS, `${name}.png`) })

test('a change is read, commented on, sent back, read again for what is new, and landed', async ({ skip }) => {
  const { alice, listen, worker, plays, as, repo, told, call } = await changeRig({ files: { 'src/cart.js': CART } })
  const first = CART.replace('price40 = 40', 'price40 = 400')
  const bob = await worker('bob', {
    'src/cart.js': first,
    'logo.png': PNG,
    'src/tax/vat.py': 'def vat(net):\n    return net * 0.2\n',
    'pad.min.js': 'left-pad@1\n',
  })
  const { url } = await listen()
  const { page, goTo } = await visit(url, skip)
  const scripts: Promise<string>[] = []
  page.on('response', (response) => response.url().endsWith('.js') && scripts.push(response.text()))
  await signIn(page, url, alice)
  const hasLoaded = async (words: string) => (await Promise.all(scripts)).join().includes(words)
  expect([await hasLoaded('displayName="jsx"'), await hasLoaded('diff-gutter')]).toEqual([false, false])
  const button = (name: string) => page.getByRole('button', { name, exact: true })

  await goTo('changes')
  await page.getByRole('link', { name: /Work by bob/ }).click()
  await page.getByRole('link', { name: 'Files 4' }).click()
  const diff = page.getByRole('region', { name: 'Diff' })
  await diff.locator('.diff-code-insert .code-number').getByText('400').waitFor()
  await expect
    .poll(() => diff.getByRole('img', { name: 'logo.png, after' }).evaluate((image) => image.naturalWidth))
    .toBe(2)

  expect(await hasLoaded('displayName="jsx"')).toBe(true)
  await button('Comment on line 40').click()
  await page.keyboard.type('Two things:\n1. why 400?')
  await page.keyboard.press('Control+Enter')
  await diff.getByText('draft').waitFor()
  await shoot(page, 'files')
  expect(await accessibilityFindings(page)).toEqual([])
  await button('30 above').click()
  await diff.getByText('price7 ').waitFor()
  await diff.getByRole('checkbox', { name: 'Viewed' }).first().check()

  plays.bob = async ({ token, prompt }) => {
    bob.write({ 'src/cart.js': `// Prices\n${first}` })
    await as(token).call('comments.answer', { id: /(c\d+) at src/.exec(prompt)[1], text: 'It comes in tens.' })
  }
  await button('Review (1)').click()
  await button('Send the review').click()
  expect((await told('bob', 'why 400?')).prompt).toContain('> 40 | export const price40 = 400')
  await page.getByText('bob has changed it since it was loaded.').waitFor()
  expect(await button('Land').getAttribute('aria-disabled')).toBe('true')
  await button('Show what is new').click()
  await diff.getByText('// Prices').waitFor()
  expect(await diff.locator('.diff-code-insert').count()).toBe(1)

  await page.getByRole('radio', { name: 'everything' }).click()
  await page.getByText('1 of 4 viewed').waitFor()
  await page.getByRole('radio', { name: 'split' }).click()
  await diff.getByText('It comes in tens.').waitFor()
  await shoot(page, 'split')
  await page.getByRole('radio', { name: 'unified' }).click()
  await page.setViewportSize(PHONE)
  await button('Files').click()
  await page.getByRole('dialog').getByRole('button', { name: 'pad.min.js' }).click()
  await button('Show it all the same').click()
  await diff.getByText('left-pad@1').waitFor()
  await shoot(page, 'phone')
  expect(await page.evaluate('document.documentElement.scrollWidth')).toBe(PHONE.width)

  await button('Land').click()
  await page.locator('.bar').getByText('landed').waitFor()
  expect(readFileSync(join(repo.root, 'src/cart.js'), 'utf8')).toBe(`// Prices\n${first}`)
  expect((await call('changes.list', {}))[0]).toMatchObject({ state: 'landed', verified: true })
})

const SERVER = `import { readFileSync } from 'node:fs'
import { createServer } from 'node:http'
import pad from 'pad'
const tryRead = (path) => { try { return readFileSync(path, 'utf8') } catch { return 'hidden' } }
createServer((request, response) => {
  response.end([pad(tryRead('greeting.txt')), 'cookie: ' + request.headers.cookie, 'key: ' + tryRead(process.env.HOME + '/.ssh/id_rsa')].join('\\n'))
}).listen(process.env.PORT, () => console.log('listening with', readFileSync('.env', 'utf8')))
`

test("on a project with a dependency, an .env and a hook, an agent's turn is read, its change tried, and reviewed in an editor", async ({
  skip,
}) => {
  const team = await startTeam({ env: { BULLPEN_WORKTREE_SERVE: 'node server.js' } })
  writeFiles(team.env.HOME, { '.ssh/id_rsa': 'a planted key' })
  const project = {
    type: 'module',
    scripts: { test: 'node --check server.js' },
    dependencies: { pad: 'file:vendor/pad' },
  }
  const repo = repositoryAt(team.repo, {
    'package.json': JSON.stringify(project),
    'vendor/pad/package.json': JSON.stringify({ name: 'pad', version: '1.0.0', type: 'module', main: 'index.js' }),
    'vendor/pad/index.js': "export default (text) => '> ' + text\n",
    'server.js': SERVER,
    'greeting.txt': 'hello\n',
    '.gitignore': '.env\nnode_modules\npackage-lock.json\n',
  })
  repo.write({
    '.env': 'API_TOKEN=k3Jd8Lq0Zp5Xw2Nv\n',
    '.git/hooks/commit-msg': '#!/bin/sh\necho "Hooked: yes" >> "$1"\n',
  })
  const { cwd } = await team.spawn('bob', { harness: 'claude' }, '--worktree')
  team.script(
    steps(
      { shell: 'cat .env; echo howdy > greeting.txt' },
      { write: join(cwd, 'NOTES.md'), content: 'Friendlier.\n' },
      { hub: 'team', input: { action: 'offer', text: 'Greet warmly' } },
    ),
  )
  await team.ask('@bob be friendlier')

  const { page, context, goTo, messages, excuse } = await visit(team.hub.url, skip)
  excuse('http://try-')
  await signIn(page, team.hub.url, team.owner)
  await pressTool(messages, 'done', 'What it did')
  await page.getByText('+Friendlier.').waitFor()
  await page.locator('summary', { hasText: 'cat .env' }).click()
  await page.getByText('API_TOKEN=[redacted:API_TOKEN]').waitFor()
  await shoot(page, 'turn')

  await goTo('needs')
  await page.getByRole('link', { name: 'Open the change' }).click()
  await page.getByText('@bob be friendlier').waitFor()
  const { patchId } = await team.owner.call('changes.diff', { ref: 'bob' })
  await page.getByRole('button', { name: 'Run it' }).click()
  const opening = context.waitForEvent('page')
  await page.getByRole('link', { name: 'Open it' }).click()
  const tried = await opening
  await tried.getByText('> howdy').waitFor()
  expect(await tried.locator('body').innerText()).toMatch(/cookie: undefined\s+key: hidden/)
  await page.bringToFront()
  await page.getByText('listening with API_TOKEN=[redacted:API_TOKEN]').waitFor()
  await shoot(page, 'overview')
  expect(await accessibilityFindings(page)).toEqual([])
  expect((await team.owner.call('changes.diff', { ref: 'bob' })).patchId).toBe(patchId)

  const editor = writeFiles(temporaryDirectory(), {
    edit: `#!/bin/sh\nsed -i -e 's/^> +howdy$/&\\nNice word./' -e 's/^verdict: .*/verdict: approve/' "$1"\n`,
  })
  expect(await team.json(['changes', 'review', 'bob'], { env: { EDITOR: join(editor, 'edit') } })).toMatchObject({
    verdict: 'approve',
    comments: 1,
  })
  expect((await team.run(['changes', 'show', 'bob'])).stdout).toMatch(
    /npm.* test: passed.*greeting.txt:1\n +alice|greeting.txt:1\n.*Nice word/s,
  )
  await team.json(['land', 'bob'])
  expect(repo.git('log', '-1', '--format=%B')).toContain('Hooked: yes')
  await expect
    .poll(() =>
      tried.reload().then(
        () => 'serves',
        () => 'stopped',
      ),
    )
    .toBe('stopped')
  expect((await team.run(['recap', '--since', '1h'])).stdout).toMatch(/1 change landed.*Greet warmly/s)
  await goTo('recap')
  await page.getByRole('link', { name: /Greet warmly/ }).waitFor()
  await shoot(page, 'recap')
})
