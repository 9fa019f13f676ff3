import { execFileSync } from 'node:child_process'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { writeFiles } from '../support/files.ts'
import { HARNESS_BIN, SYSTEM_PATH, steps, VARIANTS } from '../support/offline.ts'
import { isRunning, startTeam } from '../support/team.ts'

const [CLAUDE, CODEX] = VARIANTS

test("an agent works at the caller's repository root, in that project's channel, and list shows where", async () => {
  const { json, repo, repository, run, ask, agent, env } = await startTeam()
  writeFiles(repo, { 'src/deep/a': '' })
  const spawned = await json(['spawn', 'bob'], { cwd: join(repo, 'src', 'deep') })
  expect(spawned).toMatchObject({ harness: 'claude', status: 'idle', cwd: repo, branch: 'main', channels: ['#app'] })
  expect(await json(['spawn', 'cat', '--harness', 'codex', '--cwd', repository('other/app')])).toMatchObject({
    channels: ['#app-2'],
  })
  expect(await json(['spawn', 'dan', '-c', 'dev,#ops'])).toMatchObject({ channels: ['#dev', '#ops'] })
  expect((await run(['list'])).stdout).toMatch(new RegExp(`^bob +claude +idle +0 +main +${repo}$`, 'm'))

  execFileSync('git', ['checkout', '-qb', 'feature'], { cwd: repo, env })
  await ask('@bob go')
  await expect.poll(() => agent('bob')).toMatchObject({ branch: 'feature' })
})

test("Claude Code gets spawn's model, effort, cache lifetime, prompt file and further arguments", async () => {
  const { spawn, repo, requests, answerTo } = await startTeam()
  writeFiles(repo, { 'task.md': '\ufeffFirst task\r\nin two lines\r\n' })
  const flags = [
    '-m',
    'claude-sonnet-4-6',
    '--effort',
    'low',
    '--cache-ttl',
    '1h',
    '-p',
    'task.md',
    '--',
    '--disallowedTools',
    'WebFetch',
  ]
  await answerTo({ id: (await spawn('bob', CLAUDE, ...flags)).promptId }, '@bob')
  const body = JSON.parse(requests[0].raw)
  expect(body).toMatchObject({ model: 'claude-sonnet-4-6', output_config: { effort: 'low' } })
  expect(body.tools.map(({ name }) => name)).not.toContain('WebFetch')
  expect(requests[0].raw).toContain('"ttl":"1h"')
  expect(requests[0].prompt).toContain('>\nFirst task\nin two lines\n</')
})

test("Codex gets spawn's model, effort and prompt", async () => {
  const { spawn, requests, answerTo } = await startTeam()
  await answerTo(
    { id: (await spawn('bob', CODEX, '-m', 'gpt-5.5', '--effort', 'low', '--prompt', 'Begin')).promptId },
    '@bob',
  )
  expect(JSON.parse(requests[0].raw)).toMatchObject({ model: 'gpt-5.5', reasoning: { effort: 'low' } })
})

test.each([CLAUDE, CODEX])('$title gets the servers of --mcp-config', async (variant) => {
  const { spawn, repo, hub, json, ask, requests } = await startTeam()
  const headers = { Authorization: `Bearer ${(await json(['member', 'add', 'other'])).token}` }
  writeFiles(repo, {
    'mcp.json': JSON.stringify({ mcpServers: { extra: { type: 'http', url: `${hub.url}/mcp`, headers } } }),
  })
  await spawn('bob', variant, '--mcp-config', 'mcp.json')
  await ask('@bob go')
  expect(requests[0].raw).toContain('mcp__extra')
})

test('a missing harness says what to run and leaves no member behind; a setting can point to one', async () => {
  const { error, json, home } = await startTeam({
    env: { PATH: SYSTEM_PATH, BULLPEN_CODEX_COMMAND: join(HARNESS_BIN, 'codex') },
  })
  writeFiles(home, { 'config.yaml': 'claude_command: claude-that-is-not-installed' })
  expect(await error(['spawn', 'bob', '--harness', 'claude'])).toMatchObject({
    exit: 1,
    code: 'harness_unavailable',
    hint: expect.stringContaining('npm install -g @anthropic-ai/claude-code'),
  })
  expect(await json(['member', 'list'])).toHaveLength(1)
  expect(await json(['spawn', 'bob'])).toMatchObject({ harness: 'codex' })
})

test('a spawn that cannot work says why', async () => {
  const { error, spawn, json } = await startTeam()
  const why = async (...args: string[]) => (await error(['spawn', 'bob', ...args])).message
  expect(await why('--cwd', 'nowhere')).toContain('There is no directory')
  expect(await why('-p', 'nothing.md')).toContain('There is no file')
  expect(await why('--prompt', '')).toContain('empty')
  expect(await why('--mcp-config', '{oops')).toContain('not valid JSON')
  expect(await why('--permission-mode', 'wild')).toContain('no permission mode "wild"')
  expect(await why('--', '--no-such-flag')).toContain('--no-such-flag')
  expect(await json(['list'])).toMatchObject([{ status: 'failed' }])
  await spawn('bob', CLAUDE)
  expect(await why()).toContain('already running')
})

test('with no runner, spawn says so', async () => {
  const { error } = await startTeam({ serve: ['--no-runner'] })
  expect(await error(['spawn', 'bob'])).toMatchObject({ code: 'no_runner' })
})

test('spawn adopts a dormant member only when told to, and then handles its inbox', async () => {
  const { json, error, owner, answerTo } = await startTeam()
  const { token } = await json(['member', 'add', 'bob'])
  const sent = await owner.send('@bob', 'while you were out')
  expect(await error(['spawn', 'bob'])).toMatchObject({ code: 'confirmation_required' })
  await json(['spawn', 'bob', '--adopt'])
  await answerTo(sent, '@bob')
  expect(await error(['inbox'], { env: { BULLPEN_TOKEN: token } })).toMatchObject({ code: 'unauthorized' })
})

test('a renamed agent keeps its session, and an archived one loses its process', async () => {
  const { spawn, json, ask, requests, script, run } = await startTeam()
  const { pid, sessionId } = await spawn('bob', CLAUDE)
  await json(['member', 'rename', 'bob', 'robert'])
  script(steps({ shell: 'echo hi' }))
  expect(await ask('@robert go')).toMatchObject({ author: 'robert' })
  expect(requests[0]).toMatchObject({ sessionId, prompt: expect.stringContaining('For you, @robert') })
  await expect
    .poll(async () => (await run(['tail', 'robert'])).stdout)
    .toMatch(/wake .*@robert go\n.*tool +Bash: echo hi\n.*result +hi/)

  await json(['member', 'archive', 'robert'])
  await expect.poll(() => isRunning(pid)).toBe(false)
  expect(await json(['list'])).toEqual([])
})
