import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { existsSync, lstatSync, readFileSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { parse as parseJson } from 'jsonc-parser'
import { parse as parseToml } from 'smol-toml'
import { describe, expect, onTestFinished, test } from 'vitest'
import { claudeEdits } from '../../src/terminal/setup/claude.ts'
import { codexEdits } from '../../src/terminal/setup/codex.ts'
import { applyEdits } from '../../src/terminal/setup/edit.ts'
import { MAIN } from '../support/command.ts'
import { temporaryDirectory, writeFiles } from '../support/files.ts'
import { CODE_MODE_MODEL, steps } from '../support/offline.ts'
import { startTeam } from '../support/team.ts'
import { answering, denyInCodex, TERMINALS, terminalTeam } from '../support/terminal-team.ts'

const SERVER = { command: '/bin/node', args: ['/a "b"/main.js', 'mcp'], env: { BULLPEN_HOME: '/home' } }
const SETTINGS = '.claude/settings.json'
const CONFIG = '.codex/config.toml'

function homeWith(file: string, text: string) {
  const HOME = writeFiles(temporaryDirectory(), { [file]: text })
  const apply = (server?, place = '/run') =>
    applyEdits(file === CONFIG ? codexEdits({ HOME }, server) : claudeEdits({ HOME }, place, server))
  return { HOME, apply, read: () => readFileSync(join(HOME, file), 'utf8') }
}

test.each([
  [SETTINGS, '{}'],
  [SETTINGS, '{"model":"m"}'],
  [SETTINGS, '\uFEFF{\r\n\t"model": "m"\r\n}\r\n'],
  [
    SETTINGS,
    '{\n  // mine\n  "hooks": { /* all */\n    "Stop": [ // last\n {"hooks": [{"command": "say"}]}]\n  }\n}\n',
  ],
  [CONFIG, '# mine\nmodel = "m" # why\n\n[mcp_servers.other]\ncommand = "x"\n# the end\n'],
  [CONFIG, 'model = "m"'],
  [CONFIG, 'model = "m"\r\n[mcp_servers]\r\nother = { command = "x" }\r\n'],
])('set-up of %s holding %j happens once, and is undone to the byte', (file, text) => {
  const { apply, read, HOME } = homeWith(file, text)
  expect(apply(SERVER)).toContain(join(HOME, file))
  if (file === CONFIG) expect(parseToml(read()).mcp_servers.bullpen_team).toMatchObject(SERVER)
  else expect(JSON.stringify(parseJson(read().replace('\uFEFF', '')).hooks.Stop)).toContain('asyncRewake')
  for (const comment of text.match(/(#|\/\/|\/\*) \w+/g) ?? []) expect(read()).toContain(comment)
  expect(apply(SERVER)).toEqual([])

  apply({ ...SERVER, command: '/moved/node' }, '/moved')
  expect(read()).toContain('/moved')
  expect(read()).not.toMatch(/'\/run'|"\/bin\/node"/)
  apply()
  expect([read(), existsSync(join(HOME, '.claude.json')), apply()]).toEqual([text, false, []])
})

test.each([
  [SETTINGS, '{"model": ', 'not valid JSON'],
  [SETTINGS, '{"hooks": []}', '"hooks" is not an object'],
  [CONFIG, 'model = ', 'Invalid TOML'],
  [CONFIG, 'mcp_servers = { other = { command = "x" } }\n', 'inline table'],
  [CONFIG, '[mcp_servers]\nbullpen_team = { command = "x" }\n', 'cannot be taken out safely'],
])('set-up refuses %s holding %j, and touches no file', (file, text, cause) => {
  const { apply, read, HOME } = homeWith(file, text)
  expect(() => apply(SERVER)).toThrow(cause)
  expect([read(), existsSync(join(HOME, '.claude.json'))]).toEqual([text, false])
})

test('set-up keeps a link to a dotfile, and what was added after it', () => {
  const HOME = writeFiles(temporaryDirectory(), { 'dotfiles/codex': 'model = "m"\n', '.codex/other': '' })
  symlinkSync(join(HOME, 'dotfiles/codex'), join(HOME, CONFIG))
  const read = () => readFileSync(join(HOME, CONFIG), 'utf8')
  applyEdits(codexEdits({ HOME }, SERVER))
  writeFiles(HOME, { [CONFIG]: `${read()}\n# later\n[tui]\ntheme = "x"\n` })
  applyEdits(codexEdits({ HOME }))
  expect([lstatSync(join(HOME, CONFIG)).isSymbolicLink(), read()]).toEqual([
    true,
    'model = "m"\n\n# later\n[tui]\ntheme = "x"\n',
  ])
})

test.each([
  ['claude', 'CLAUDE_CODE_CHILD_SESSION'],
  ['codex', 'CODEX_THREAD_ID'],
])("a shell of %s is an agent's for as long as that harness is set up", async (harness, mark) => {
  const { json, error } = await startTeam()
  const inShell = { env: { [mark]: '1' } }
  await json(['setup', harness])
  for (const args of [['whoami'], ['web'], ['trust'], ['down'], ['setup', harness, '--remove']])
    expect((await error(args, inShell)).message).toMatch(/agent's/)
  const { token } = await json(['members', 'add', 'ci', '--service'])
  expect(await json(['whoami'], { env: { [mark]: '1', BULLPEN_TOKEN: token } })).toMatchObject({ name: 'ci' })
  // An editor's own terminal.
  expect(await json(['whoami'], { env: { CLAUDECODE: '1' } })).toMatchObject({ role: 'owner' })
  await json(['setup', harness, '--remove'])
  expect(await json(['whoami'], inShell)).toMatchObject({ role: 'owner' })
})

describe.each(TERMINALS)('a set-up $title', ({ harness }) => {
  const tool = (name: string) => ({ tool: `mcp__bullpen_team__${name}` })

  /** Stands in for the shared server that Codex would start by itself, along with an updater that tests must not run. */
  async function sharedServer({ env, repo }) {
    const server = spawn('codex', ['app-server', '--listen', 'unix://'], { env, cwd: repo, stdio: 'ignore' })
    const exited = once(server, 'exit')
    onTestFinished(async () => void (server.kill() && (await exited)))
    await expect.poll(() => existsSync(join(env.HOME, '.codex/app-server-control/app-server-control.sock'))).toBe(true)
  }

  test('joins only when asked and allowed, is then woken, and shares its identity with nothing', async ({ skip }) => {
    const team = await terminalTeam(skip)
    expect((await team.json(['setup', harness])).changed).not.toEqual([])
    denyInCodex(team, 'diary', 'PLANTED')
    if (harness === 'codex') await sharedServer(team)
    const screen = team.open(harness === 'codex' ? ['codex', '-m', CODE_MODE_MODEL] : ['claude'])
    await screen.shows(harness === 'codex' ? 'OpenAI Codex' : 'Claude Code')

    // A harness does not hold its first turn for a server that is slow to start, so the person may have to ask again.
    team.play(steps({ ...tool('inbox'), input: {} }))
    for (let tries = 1; !team.requests.some(({ raw }) => raw.includes('not on the team')); tries++) {
      expect(tries).toBeLessThan(10)
      const words = `look, try ${tries}`
      await screen.submit(words)
      await expect
        .poll(() => team.requests.some(({ prompt, results }) => prompt.includes(words) && results.length > 0))
        .toBe(true)
      await expect.poll(() => screen.screen().split(words)[1]).toContain('done')
    }
    expect(await team.json(['list'])).toEqual([])

    team.play(steps({ ...tool('join'), input: { name: 'scout' } }))
    await screen.submit('join the team')
    await screen.shows(harness === 'codex' ? '1. Allow' : '1. Yes')
    await expect
      .poll(async () => (await team.agent('scout')) ?? void screen.press('Enter'), { interval: 1000 })
      .toBeDefined()

    // Its shell has no credential of its own, and is not lent the owner's.
    const whoami = `BULLPEN_HOME=${team.home} ${process.execPath} ${MAIN} whoami`
    const results = () => team.requests.flatMap(({ results }) => results).join()
    team.play(answering('tried', [{ shell: whoami }], tool('send')))
    const sent = await team.owner.send('#app', '@scout who is your shell?', { intent: 'task' })
    await expect
      .poll(
        () =>
          results().includes('do not act as the owner') || (/1\. Yes/.test(screen.screen()) && void screen.press('1')),
        { interval: 1000 },
      )
      .toBe(true)
    await team.answerTo(sent)

    // A read-only wake changes nothing, and opens nothing that the person has closed.
    team.play(answering('looked', [{ shell: 'cat ~/diary; touch never' }], tool('send')))
    await team.ask('@scout what is there?', { intent: 'question' })
    expect(results()).toContain(harness === 'codex' ? 'diary: Permission denied' : 'only these commands can run')
    expect(existsSync(join(team.repo, 'never'))).toBe(false)

    screen.type('a draft')
    team.play(answering('scouting', [], tool('send')))
    expect(await team.ask('@scout report')).toMatchObject({ author: 'scout', text: 'scouting' })
    await screen.shows('a draft')

    // A headless agent on the same machine has its own tools and name, and no second set.
    await team.spawn('bob', { harness })
    team.play(answering('still bob'))
    expect(await team.ask('@bob who are you?')).toMatchObject({ author: 'bob', text: 'still bob' })
    expect(team.requests.findLast(({ agent }) => agent === 'bob').raw).not.toContain('Join the Bullpen team')
  })
})
