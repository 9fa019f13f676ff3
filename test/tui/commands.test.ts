import { mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { loadProjectSettings } from '../../src/config/settings.ts'
import { viaProvider } from '../../src/runner/machine/providers.ts'
import { startHub } from '../support/hub.ts'
import { textOf } from '../support/manual.ts'
import { KEYS } from '../support/screen.ts'
import { supervisedHub } from '../support/supervised.ts'
import { openUi } from '../support/ui.ts'

const { down, esc, end, ctrl } = KEYS

test('/join, /msg, /thread, /decide and /why lead from a channel to a decision and its lineage', async () => {
  const { alice, add } = await startHub()
  const bob = await add('bob', 'human')
  const { does } = await openUi(alice)
  await does('/jo\tdb\r', 'Message #db')
  await does('/topic Storage\r', '#db · Storage')
  await does('/thread Which store?\r', 'The first message')
  await does('Use SQLite\r', /#db ↳ Which store\?[\s\S]*alice \d\d:\d\d[\s\S]*Use SQLite/)
  await does('/decide\r', '❯ Use SQLite')
  await does('\r', 'lock its thread?')
  await does('\r', '✓ decided')
  await does('/why sqlite\r', '❯ ✓ Which store?')
  await does('r', 'looked at again')
  await does('Use PostgreSQL\r', /alice \d\d:\d\d[\s\S]*Use PostgreSQL[\s\S]*› Message/)
  await does('/decide\r', '❯ Use PostgreSQL')
  await does('\r', 'lock its thread?')
  await does('\r', '✓ decided')
  await does('/why\r', /Use PostgreSQL\n.*replaced Use SQLite/)
  await does('\r', /Use PostgreSQL[\s\S]*which replaced[\s\S]*Use SQLite/)

  await does('/msg bbo hi\r', 'Did you mean "bob"?')
  await does(`${ctrl('c')}/msg BOB hi there\r`, 'waiting: bob has not read it yet')
  expect(await bob.read('@alice')).toMatchObject([{ text: 'hi there' }])
  await does(`${ctrl('k')}#db\r`, 'Message #db')
  await does('/leave\r', 'Message #team')
})

test('an agent can be watched, whispered to, paused, resumed, left unsupervised and stopped', async () => {
  const { alice, enrolled, agent } = await supervisedHub()
  const bob = await enrolled('bob')
  await bob.spend({ inputTokens: 5, costUsd: 1.5 })
  await bob.call('supervision.measured', { context: { tokens: 90, windowTokens: 100 } })
  const { does } = await openUi(alice)
  await does('\t\t', /○ bob +idle +claude +context 90% · \$1.50/)
  await does('\rwtry the cache\r', /whisper: .*try the cache/)
  await does('p', '‖ bob paused')
  await does('m', 'Message @bob')
  await does('go\r', 'held: bob is paused')
  await does('/resume\r', '❯ bob  paused agent')
  await does('\r', 'waiting: waking bob')
  await does('/supervisor off\r', 'bob is now watched by nothing')
  await does('/supervisor status\r', /bob off[\s\S]*try the cache/)
  await does('/stop\r', 'its session are kept')
  expect((await agent('bob')).status).toBe('stopped')
})

test('the board groups tasks by stage, and a task shows what it needs', async () => {
  const { alice } = await startHub()
  const { does, shows } = await openUi(alice)
  await does(`${ctrl('k')}board\r`, 'There is no task or milestone')
  const first = await alice.call('tasks.create', { title: 'Schema' })
  await alice.call('tasks.create', { title: 'Queries', body: 'Use *joins*', needs: [first.id] })
  await alice.call('tasks.claim', { id: first.id })
  await shows(/In progress\n.*Schema +alice\n\n Blocked\n.*Queries +after/)
  await does(`${down}\r`, /Use joins\n\n Needs\n.*Schema/)
})

test("/harness saves the choice beside the person's own settings, and hands the terminal to the sign-in", async () => {
  const { alice } = await startHub()
  const { does, shell, root, bin, seen } = await openUi(alice, { programs: ['claude'] })
  mkdirSync(shell.home.root)
  writeFileSync(shell.home.settings, '# mine\nacpCommand: gemini\nhop_limit: 3\n')
  await does('/harness\r', /Claude Code +installed\n.*Codex +not installed/)
  await does('\r', 'Use it')
  await does('\r', 'Which provider?')
  await does('bed\r', 'Which model?')
  await does('opus\r', 'Claude Code, bedrock, opus')
  expect(readFileSync(shell.home.settings, 'utf8')).toBe(
    '# mine\n\nhop_limit: 3\nharness: claude\nprovider: bedrock\nmodel: opus\n',
  )
  const { harness, provider } = loadProjectSettings(shell.home, {}, root).settings
  expect(viaProvider(harness, provider).env).toEqual({ CLAUDE_CODE_USE_BEDROCK: '1' })
  expect(() => viaProvider('claude', 'bedrok')).toThrow('no provider "bedrok"')

  await does('/harness\r', 'Which harness?')
  await does('\r', 'Sign in')
  await does('sign\r', 'sign-in has ended')
  expect([readFileSync(join(bin, 'claude.args'), 'utf8'), seen.held]).toEqual(['auth login\n', true])
  await does('/harness\r', 'Which harness?')
  await does('codex\r', 'npm install -g @openai/codex')
})

test('/feedback opens a filled-in report, /hotkeys and /changelog can be read, and /exit gives the terminal back', async () => {
  const { alice } = await startHub()
  const { does, shell, bin, ended, seen, type } = await openUi(alice, {
    env: { BROWSER: 'opener' },
    programs: ['opener'],
  })
  await does('/feedback a & b?\r', 'feedback_repository')
  shell.env.BULLPEN_FEEDBACK_REPOSITORY = 'https://forge.invalid/acme/tool'
  await does('\r', 'Opened in your browser')
  await expect.poll(() => readFileSync(join(bin, 'opener.args'), 'utf8')).toContain('\n')
  const url = new URL(readFileSync(join(bin, 'opener.args'), 'utf8'))
  expect([url.pathname, url.searchParams.get('title')]).toEqual(['/acme/tool/issues/new', 'a & b?'])
  expect(url.searchParams.get('body')).toContain(`Node ${process.versions.node}`)

  await does('/hotkeys\r', 'interrupt the agent in view')
  await does(end, '/exit')
  await does('/changelog\r', /^## (.+)/m.exec(textOf('CHANGELOG.md'))[1])
  await does(esc, '› Message')
  type('/exit\r')
  await ended
  expect(seen.held).toBe(false)
})
