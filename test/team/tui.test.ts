import { chmodSync, existsSync, readdirSync, readFileSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { MAIN } from '../support/command.ts'
import { steps } from '../support/offline.ts'
import { decision, handoff, repositoryAt } from '../support/repository.ts'
import { startTeam } from '../support/team.ts'
import { terminal } from '../support/terminal.ts'

const HOSTILE = '\x1b]2;owned\x07\x1b[2J\x1b[31mred <b>bold</b> [x](javascript:alert(1))'

function openUi(team, skip, variables: string[] = []) {
  const command = ['env', ...variables, process.execPath, MAIN]
  const pane = terminal(team, command, { cwd: team.repo, skip, width: 80, height: 24 })
  const flag = (name: string) => pane.tmux('display-message', '-p', `#{${name}}`).trim()
  return { ...pane, flag, styled: () => pane.tmux('capture-pane', '-p', '-e') }
}

test('in 80x24: a mention, an approval and the answer; Esc; hostile text; a restart of the hub; a narrow pane', async ({
  skip,
}) => {
  const team = await startTeam()
  await team.spawn('ann', { harness: 'claude' }, '--permissions', 'ask')
  const ui = openUi(team, skip, ['CI=true'])
  await ui.shows('Welcome to #app')

  team.script(steps({ shell: 'touch approved.txt' }, { say: `It is **there**. ${HOSTILE}` }))
  ui.type('@a\t')
  await ui.answer('› @ann', 'make the file')
  await ui.shows('Needs you 1')
  ui.press('Tab')
  await ui.shows('│ touch approved.txt')
  expect(existsSync(join(team.repo, 'approved.txt'))).toBe(false)
  ui.type('y')
  await ui.shows('✓ answered by ann')
  await ui.shows('It is there. \\u001b]2;owned\\u0007\\u001b[2J\\u001b[31mred')
  expect(existsSync(join(team.repo, 'approved.txt'))).toBe(true)
  await ui.shows('<b>bold</b> [x](javascript:alert(1))')
  expect([ui.flag('pane_title'), ui.flag('window_bell_flag')]).toEqual([expect.stringMatching(/bullpen$/), '1'])
  await expect.poll(ui.screen).toMatch(/ann +\d+%/)

  team.script(() => new Promise(() => {}))
  ui.type('@ann think for ever\r')
  await ui.shows('seen by ann')
  await ui.shows('esc interrupt ann')
  ui.press('Escape')
  await ui.shows('Interrupted ann.')
  await expect.poll(async () => (await team.agent('ann')).status).toBe('idle')

  ui.tmux('set-buffer', '漢字 half\nwritten')
  ui.tmux('paste-buffer', '-p')
  await ui.shows('written')
  await team.hub.stop()
  await ui.shows('reconnecting')
  const again = await team.start(['serve'])
  await team.run(['send', '#app', 'said on another port'], { env: { BULLPEN_URL: again.url } })
  await ui.shows('said on another port')

  ui.tmux('resize-window', '-x', '40', '-y', '14')
  await expect.poll(ui.screen).toMatch(/^ ─{38} *\n › 漢字 half *\n {3}written/m)
  ui.press('Up')
  await expect.poll(() => ui.flag('cursor_x')).toBe('10')
  ui.tmux('respawn-pane', '-k', 'cat')
  const next = openUi(team, skip, ['NO_COLOR=1'])
  await next.shows('漢字 half')
  await expect.poll(next.styled).toContain('\x1b[1m')
  expect(next.styled()).not.toMatch(/\p{Cc}\[(\d+;)*[349][0-8][;m]/u)
  const drafts = join(team.home, 'drafts')
  const modes = [drafts, ...readdirSync(drafts).map((name) => join(drafts, name))].map(
    (path) => statSync(path).mode & 0o777,
  )
  expect(modes).toEqual([0o700, 0o600])
  next.press('C-c')
  await next.answer('Message #app', '/exit')
  await next.shows('[exit 0]')
  expect([next.flag('alternate_on'), next.flag('cursor_flag'), next.flag('wrap_flag')]).toEqual(['0', '1', '1'])
})

test('a goal in plain words becomes a run, and /spawn, /memory, /skills and /doctor reach this machine', async ({
  skip,
}) => {
  const team = await startTeam({ env: { BULLPEN_CHECKS: 'test -f done.txt', BULLPEN_HARNESS: 'codex' } })
  repositoryAt(team.repo, { 'README.md': 'An app\n' })
  team.script((request) => {
    if (request.agent?.includes('supervisor')) return { json: decision('complete', { rationale: 'It is there.' }) }
    const plan = [{ step: 'Write the file', status: 'completed', independent: false }]
    return steps({ shell: 'echo yes > done.txt' }, { json: handoff({ plan }) })(request)
  })
  const ui = openUi(team, skip)
  await ui.answer('Which project', '')
  for (const name of ['claude', 'codex']) await ui.answer(`@${name}?`, 'n')
  await ui.answer('No agent is running yet', 'create done.txt')
  await ui.answer('❯ Start a run', '')
  await ui.shows('✓ completed')
  await expect
    .poll(ui.screen)
    .toMatch(/✓ Write the file[\s\S]*✓ test -f done.txt passed[\s\S]*done.txt \+1[\s\S]*complete It is there/)
  expect(readFileSync(join(team.repo, 'done.txt'), 'utf8')).toBe('yes\n')

  ui.type('/spawn cat codex\r')
  await ui.answer('cat is ready', '/memory remember always use pnpm')
  await ui.answer('Remembered', '/memory profile')
  await ui.answer('• always use pnpm', '/skills reload')
  const credentials = join(team.home, 'credentials')
  chmodSync(credentials, 0o755)
  await ui.answer('Reloaded', '/doctor fix')
  await expect.poll(ui.screen).toMatch(/Doctor[\s\S]*fixed +modes/)
  expect(statSync(credentials).mode & 0o777).toBe(0o700)
})
