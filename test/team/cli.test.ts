import { statSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { VERSION } from '../../src/protocol/core/version.ts'
import { writeFiles } from '../support/files.ts'
import { freshMachine, isRunning, startTeam } from '../support/team.ts'

test('the commands of the public contract give their shapes', async () => {
  const { json, hub } = await startTeam()
  expect(hub).toMatchObject({ url: expect.stringMatching(/^http:\/\/127\.0\.0\.1:\d+$/), pid: expect.any(Number) })
  const member = await json(['member', 'add', 'dave', '--human'])
  expect(member).toMatchObject({ id: expect.any(String), name: 'dave', token: expect.any(String) })
  const dave = { env: { BULLPEN_TOKEN: member.token } }

  const sent = await json(['send', '#team', '-', '--title', 'Plan', '--intent', 'question'], {
    stdin: '@dave línea 1\nline 2\n',
  })
  expect(sent).toMatchObject({ threadId: expect.any(String), deliveries: [{ member: 'dave' }] })
  expect(await json(['inbox'], dave)).toMatchObject([
    { id: sent.deliveries[0].id, state: 'pending', message: { id: sent.id } },
  ])
  expect(await json(['read', sent.threadId, '--limit', '1'], dave)).toMatchObject([
    { id: sent.id, text: '@dave línea 1\nline 2' },
  ])
  expect(await json(['deliveries', sent.id])).toMatchObject([{ member: 'dave', state: 'acked', reason: 'read' }])
  expect(await json(['search', 'LINEA'])).toMatchObject([{ id: sent.id }])
  expect(await json(['thread', 'update', sent.threadId, '--tag', 'a,b'])).toMatchObject({ tags: ['a', 'b'] })
  await json(['channel', 'join', 'dev'], dave)
  expect(await json(['channel', 'who', '#dev'])).toMatchObject([{ name: 'dave' }])
})

test('exit 1 is a failure and exit 2 wrong usage, each as an error object under --json', async () => {
  const { error, run } = await startTeam()
  expect(await error(['send', '#teem', 'x'])).toEqual({
    exit: 1,
    code: 'not_found',
    message: 'No channel named "#teem".',
    hint: 'Did you mean "#team"?',
  })
  for (const args of [
    ['send'],
    ['send', '#team', 'two', 'words'],
    ['send', '#team', 'x', '--intent', 'order'],
    ['read', '#team', '-n', 'x'],
    ['sned'],
    ['--nope'],
    ['member', 'nope'],
    ['budget', 'set', 'lots'],
  ]) {
    expect(await error(args)).toMatchObject({ exit: 2, code: 'invalid_input' })
  }
  expect(await run(['lst'])).toMatchObject({ stdout: '', stderr: expect.stringContaining('Did you mean "list"?') })
  expect(await error(['member', 'lsit'])).toMatchObject({ exit: 2, hint: 'Did you mean "list"?' })
  expect(JSON.parse((await run(['send', '--help', '--json'])).stdout).help).toContain('--intent')
  expect(await run(['--version'])).toMatchObject({ code: 0, stdout: `${VERSION}\n` })
  expect(await error(['send', '#team', '-'], { stdin: 'x'.repeat(300_000) })).toMatchObject({ code: 'limit_exceeded' })
  expect((await run(['send', '#team', '@nobody hi', '--json'])).stderr).toContain('Warning: No member named "nobody"')
})

test("members' text carries no escape sequence to the terminal", async () => {
  const { run, json, owner } = await startTeam()
  const text = 'a\u001b]0;title\u0007\u009b2J\rb'
  await owner.send('#team', text, { title: '\u001b[31m' })
  for (const args of [['read', '#team'], ['read', '#team', '--json'], ['thread']]) {
    expect((await run(args)).stdout.replaceAll('\n', '')).not.toMatch(/\p{Cc}/u)
  }
  expect(await json(['read', '#team'])).toMatchObject([{ text }])
})

test('BULLPEN_URL and BULLPEN_TOKEN each work without the other, and from anywhere together', async () => {
  const { json, hub, owner, error, directory } = await startTeam()
  const [BULLPEN_URL, BULLPEN_TOKEN, BULLPEN_HOME] = [hub.url, owner.token, join(directory, 'elsewhere')]
  for (const env of [{ BULLPEN_URL }, { BULLPEN_TOKEN }, { BULLPEN_URL, BULLPEN_TOKEN, BULLPEN_HOME }]) {
    expect(await json(['status'], { env })).toMatchObject({ url: hub.url, me: { role: 'owner' } })
  }
  expect(await error(['list'], { env: { BULLPEN_URL, BULLPEN_HOME } })).toMatchObject({ code: 'unauthorized' })
  expect(await error(['list'], { env: { BULLPEN_SESSION: 'x' } })).toMatchObject({ code: 'unauthorized' })
})

test("an untrusted project cannot point commands, and the owner's credential, at another hub", async () => {
  const { run, repo, hub } = await startTeam()
  writeFiles(repo, { '.bullpen/config.yaml': 'url: http://127.0.0.1:1' })
  expect(await run(['status'])).toMatchObject({
    stdout: expect.stringContaining(hub.url),
    stderr: expect.stringContaining('Ignored url'),
  })
})

test('the owner can rotate their own credential and carry on', async () => {
  const { json, error, owner } = await startTeam()
  await json(['member', 'rotate', (await json(['status'])).me.name])
  expect(await json(['list'])).toEqual([])
  expect(await error(['list'], { env: { BULLPEN_TOKEN: owner.token } })).toMatchObject({ code: 'unauthorized' })
})

test('up starts one hub however often it is run, in a private home, and down ends it with its agents', async () => {
  const { json, error, home } = await freshMachine()
  expect(await error(['list'])).toMatchObject({ code: 'unreachable', hint: expect.stringContaining('bullpen up') })
  const ups = await Promise.all([json(['up']), json(['up']), json(['up'])])
  expect(new Set(ups.map(({ pid }) => pid)).size).toBe(1)
  expect([home, join(home, 'credentials', 'owner')].map((path) => statSync(path).mode & 0o777)).toEqual([0o700, 0o600])

  const agent = await json(['spawn', 'bob'])
  expect(await json(['down'])).toEqual({ stopped: true })
  expect([await isRunning(ups[0].pid), await isRunning(agent.pid)]).toEqual([false, false])
  expect(await json(['down'])).toEqual({ stopped: false })
  await json(['up'])
  expect(await json(['send', '@bob', 'awake?', '--wait'])).toMatchObject({ answer: { text: 'ok' } })
})

test('up passes on why the hub did not start', async () => {
  const { error, home } = await freshMachine()
  writeFiles(home, { 'config.yaml': 'prot: 1' })
  expect(await error(['up'])).toMatchObject({ code: 'invalid_settings', hint: 'Did you mean "port"?' })
})

test("revoking trust says if Claude Code's own still stands", async () => {
  const { run, repo, env } = await freshMachine()
  expect((await run(['trust', '--revoke'])).stderr).toBe('')
  const projects = { [repo]: { hasTrustDialogAccepted: true } }
  writeFiles(env.CLAUDE_CONFIG_DIR ?? env.HOME, { '.claude.json': JSON.stringify({ projects }) })
  expect((await run(['trust', '--revoke'])).stderr).toContain('Claude Code still trusts it')
})
