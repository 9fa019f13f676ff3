import { userInfo } from 'node:os'
import { expect, test } from 'vitest'
import { toName } from '../../src/protocol/core/names.ts'
import { MAIN } from '../support/command.ts'
import { temporaryDirectory } from '../support/files.ts'
import { installMore } from '../support/offline.ts'
import { freshMachine } from '../support/team.ts'
import { terminal } from '../support/terminal.ts'

const BARE = [process.execPath, MAIN]
const NO_HARNESS = { PATH: '/nowhere' }

async function leave(screen: ReturnType<typeof terminal>) {
  await screen.answer('› Message', '/exit')
  await screen.shows('[exit 0]')
}

test('it asks for a project and offers an agent for each harness; a second project gets its own names', async ({
  skip,
}) => {
  const machine = await freshMachine()
  const first = terminal(machine, BARE, { cwd: machine.directory, skip })
  await first.answer('Which project', 'typo')
  await first.answer('There is no directory', 'app')
  await first.answer('Start Claude Code there as @claude?', '')
  await first.answer('Start Codex there as @codex?', 'y')
  await first.shows('@claude what does this project do?')
  await first.answer('Message #app', 'hello there')
  await first.answer('Ask @claude', '')
  await first.shows('answered by claude')
  await leave(first)
  expect(first.screen()).toMatch(/npm link[\s\S]*`bullpen down` stops them/)

  const second = terminal(machine, BARE, { cwd: machine.repository('blog'), skip })
  await second.answer('Which project', '')
  await second.answer('@blog-claude?', 'n')
  await second.answer('@blog-codex?', '')
  await second.shows('Welcome to #blog')
  await leave(second)
  expect((await machine.json(['list'])).map(({ name }) => name)).toEqual(['blog-codex', 'claude', 'codex'])
  expect(await machine.json(['send', '#blog', '@blog-codex hi', '--wait'])).toMatchObject({ answer: { text: 'ok' } })

  const again = terminal(machine, BARE, { cwd: machine.repo, skip })
  await again.shows('@claude hello there')
  await leave(again)
  expect(again.screen()).not.toContain('Which project')
})

test('it offers Copilot and each ACP preset that is installed', async ({ skip }) => {
  const machine = await freshMachine(installMore(temporaryDirectory()))
  const first = terminal(machine, BARE, { cwd: machine.repo, skip })
  await first.answer('Which project', '')
  for (const name of ['claude', 'codex']) await first.answer(`@${name}?`, 'n')
  await first.answer('Start GitHub Copilot there as @copilot?', '')
  await first.answer('Start OpenCode there as @opencode?', '')
  await first.answer('Start Gemini CLI there as @gemini?', 'n')
  await leave(first)
  expect(await machine.json(['list'])).toMatchObject([
    { name: 'copilot', harness: 'copilot', status: 'idle' },
    { name: 'opencode', harness: 'acp', status: 'idle' },
  ])
})

test('with no terminal it starts the hub, makes the OS user the owner, and asks nothing', async () => {
  const { run, json } = await freshMachine()
  const { code, stdout } = await run([])
  expect([code, stdout]).toEqual([0, expect.stringContaining('bullpen spawn NAME')])
  expect(stdout).not.toContain('?')
  expect(await json([])).toMatchObject({
    me: { name: toName(userInfo().username, 'owner'), role: 'owner' },
    agents: [],
  })
})

test('with no harness it says how to get one and offers the demo', async ({ skip }) => {
  const machine = await freshMachine(NO_HARNESS)
  const screen = terminal(
    { ...machine, env: { ...machine.env, PATH: '/usr/bin:/bin' } },
    ['env', 'PATH=/nowhere', ...BARE],
    { cwd: machine.repo, skip },
  )
  await screen.answer('Run the demo now?', 'n')
  await screen.shows('No harness is installed')
  await leave(screen)
  expect(screen.screen()).toMatch(/npm install -g @anthropic-ai\/claude-code[\s\S]*npm install -g @openai\/codex/)
})
