import { execFileSync } from 'node:child_process'
import { existsSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { findProcess, processTable } from '../../src/workspace/exec/process-table.ts'
import { texts } from '../support/hub.ts'
import { isRunning } from '../support/team.ts'
import { answering, TERMINALS, terminalTeam } from '../support/terminal-team.ts'

test("the tokens of Claude Code's sub-agents in a terminal are counted", async ({ skip }) => {
  const team = await terminalTeam(skip)
  await team.json(['spawn', 'bob', '--harness', 'claude', '--tmux', '--permissions', 'full'])
  const input = { subagent_type: 'general-purpose', description: 'Help', prompt: 'SUBTASK', run_in_background: false }
  const outer = answering('done', [{ tool: 'Agent', input }])
  team.play((request) =>
    request.prompt.includes('SUBTASK') ? { say: 'ok', usage: { inputTokens: 90_000 } } : outer(request),
  )
  await team.ask('@bob go')
  await expect.poll(async () => (await team.json(['usage'])).total.tokens).toBeGreaterThan(90_000)
})

describe.each(TERMINALS)('$title', ({ harness }) => {
  test('spawned into tmux, it posts its final text only while nobody is looking', async ({ skip }) => {
    const team = await terminalTeam(skip)
    const sessions = () => execFileSync('tmux', ['list-sessions', '-F', '#S'], { env: team.env, stdio: 'pipe' })
    const spawned = await team.json([
      'spawn',
      'bob',
      '--harness',
      harness,
      '--tmux',
      '-s',
      'work',
      '--system-prompt',
      'Be brief.',
    ])
    expect(spawned).toMatchObject({ status: 'idle', channels: ['#app'], warnings: [] })
    expect(String(sessions())).toBe('work\n')
    team.play(() => ({ say: 'unwatched words' }))
    expect((await team.ask('@bob hello')).text).toBe('unwatched words')
    expect(team.requests.some(({ raw }) => raw.includes('Be brief.'))).toBe(true)
    expect((await team.error(['spawn', 'bob', '--tmux'])).message).toBe('bob is already running.')
    expect((await team.error(['spawn', 'bob'])).code).toBe('conflict')

    const screen = team.bullpen('attach', 'bob')
    await screen.shows('unwatched words')
    team.play(() => ({ say: 'watched words' }))
    const sent = await team.owner.send('#app', '@bob again')
    await expect.poll(() => team.deliveryOf(sent)).toMatchObject({ state: 'acked' })
    expect(texts(await team.owner.read('#app'))).not.toContain('watched words')

    const { sessionId, pid } = await team.agent('bob')
    await team.json(['stop', 'bob'])
    expect(await isRunning(pid)).toBe(false)
    await screen.shows('[exit 0]')
    expect(await team.json(['spawn', 'bob'])).toMatchObject({ sessionId })
  })

  test('a harness started from its shell is nobody, and nothing outlives its host being killed', async ({ skip }) => {
    const team = await terminalTeam(skip)
    await team.json(['setup', harness])
    await team.json(['spawn', 'bob', '--harness', harness, '--tmux', '--permissions', 'full', '-m', 'chosen'])
    // Codex runs commands in a login shell, so the offline environment is laid down afresh, with the session's marks.
    const offline = Object.entries(team.env).map(([name, value]) => `${name}='${value}'`)
    const marks = ['BULLPEN_SESSION', 'CODEX_THREAD_ID', 'CLAUDE_CODE_MESSAGING_SOCKET'].map(
      (name) => `${name}="$${name}"`,
    )
    const program = harness === 'claude' ? 'claude -p' : 'codex exec'
    const nested = `env -i ${[...offline, ...marks].join(' ')} ${program} inner </dev/null`
    const outer = answering('outer', [{ shell: nested }])
    team.play((request) => (request.prompt.trim() === 'inner' ? { say: 'inner words' } : outer(request)))
    expect((await team.ask('@bob go')).text).toBe('outer')
    expect(
      JSON.parse(team.requests.find(({ agent, raw }) => agent === 'bob' && !raw.includes('"json_schema"')).raw).model,
    ).toBe('chosen')
    const inner = () => team.requests.find(({ prompt }) => prompt.trim() === 'inner')
    await expect.poll(inner).toBeDefined()
    expect(inner().raw).not.toMatch(/You are @bob|mcp__bullpen/)

    process.kill((await findProcess((await team.agent('bob')).pid)).parent, 'SIGKILL')
    const isLeft = ({ environment }) => environment.includes(team.env.HOME) && environment.includes('BULLPEN_SESSION')
    await expect.poll(async () => (await processTable()).filter(isLeft).length).toBe(0)
  })

  test('attach borrows a headless session and gives it back', async ({ skip }) => {
    const team = await terminalTeam(skip)
    await team.spawn('bob', { harness })
    team.play(() => ({ say: 'said headless' }))
    await team.ask('@bob remember the walrus', { intent: 'question' })
    const { pid, sessionId } = await team.agent('bob')

    const screen = team.bullpen('attach', 'bob')
    await screen.shows('said headless')
    expect(await isRunning(pid)).toBe(false)
    await team.reaches('bob', 'idle')
    await team.bullpen('attach', 'bob').shows('already open in a terminal')
    await team.bullpen(harness, '--resume', sessionId).shows("That session is bob's")
    expect((await team.error(['pause', 'bob'])).code).toBe('conflict')
    team.play(() => ({ say: 'noted the otter' }))
    await screen.submit('and the otter')
    await screen.shows('noted the otter')
    team.play(answering('attached answer', [{ write: 'made', content: 'x' }]))
    expect((await team.ask('@bob while attached')).text).toBe('attached answer')
    expect(existsSync(join(team.repo, 'made'))).toBe(true)

    screen.type('/exit')
    await screen.shows('/exit')
    await expect
      .poll(() => screen.screen().includes('[exit') || void screen.press('Enter'), { interval: 500 })
      .toBe(true)
    expect(screen.screen()).toMatch(/headless again[\s\S]*\[exit 0\]/)
    team.play(() => ({ say: 'headless again' }))
    expect((await team.ask('@bob which animals?')).text).toBe('headless again')
    expect(team.lastRequest()).toMatchObject({ sessionId, raw: expect.stringMatching(/walrus.*otter/) })
  })
})

test('an agent in tmux can have a worktree, and goes back to the same one', async ({ skip }) => {
  const team = await terminalTeam(skip)
  const author = ['-c', 'user.name=Pat', '-c', 'user.email=pat@example.com']
  execFileSync('git', [...author, 'commit', '--quiet', '--allow-empty', '-m', 'Begin'], {
    cwd: team.repo,
    env: team.env,
  })
  const spawn = () => team.json(['spawn', 'bob', '--harness', 'claude', '--tmux', '--worktree'])
  const { cwd, ...first } = await spawn()
  expect(first).toMatchObject({ status: 'idle', branch: 'bullpen/bob', channels: ['#app'] })
  await team.json(['stop', 'bob'])
  expect((await team.error(['spawn', 'bob', '--tmux', '--no-worktree'])).message).toContain('needs --cwd')
  expect(await spawn()).toMatchObject({ status: 'idle', cwd, channels: ['#app'] })

  await team.json(['stop', 'bob'])
  await team.json(['member', 'rename', 'bob', 'rob'])
  expect(await spawn()).toMatchObject({ status: 'idle', branch: 'bullpen/bob.2' })

  await team.json(['stop', 'bob'])
  await team.json(['member', 'rename', 'bob', 'tom'])
  await team.json(['member', 'archive', 'tom'])
  expect(await spawn()).toMatchObject({ status: 'idle', branch: 'bullpen/bob.3' })
})

test('a spawn into tmux that cannot work says why, and leaves nothing running', async ({ skip }) => {
  const team = await terminalTeam(skip)
  const failure = (...args: string[]) => team.error(['spawn', 'bob', '--harness', 'claude', ...args])
  expect((await failure('-s', 'work')).message).toContain('--tmux')
  expect((await failure('--tmux', '-s', 'a:b')).message).toContain('cannot name a tmux session')
  expect((await failure('--tmux', '--', '--no-such-flag')).message).toContain('exited with code 1')
  expect((await team.agent('bob')).status).toBe('dormant')
  expect((await team.error(['attach', 'bob'])).message).toContain('needs a terminal')
})

test('a spawn into tmux that is held up by a trust dialog says how to see it, and leaves it open', async ({ skip }) => {
  // The wait outlasts the moment at which the first hint is given.
  const team = await terminalTeam(skip, { BULLPEN_HOST_CALL_SECONDS: '9' })
  const program = join(team.directory, 'asking-claude')
  const script = `[ -t 0 ] || exit 0\necho 'Do you trust the files in this folder?'\nread answer`
  writeFileSync(program, `#!/bin/sh\n${script}\n`, { mode: 0o755 })
  const { code, stdout, stderr } = await team.run(['--json', 'spawn', 'bob', '--harness', 'claude', '--tmux'], {
    env: { BULLPEN_CLAUDE_COMMAND: program },
  })
  expect(code, stdout + stderr).toBe(0)
  expect(JSON.parse(stdout).status).toBe('starting')
  expect(stderr).toContain('To see whether it is asking something: bullpen attach bob')
  expect(stderr).toContain('may be showing a dialog: `bullpen attach bob`')
  await team.bullpen('attach', 'bob').shows('Do you trust the files in this folder?')
})
