import { execFileSync } from 'node:child_process'
import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { HARNESSES } from '../../src/harnesses/index.ts'
import { writeFiles } from '../support/files.ts'
import { MORE_VARIANTS, steps } from '../support/offline.ts'
import { refused } from '../support/refusal.ts'
import { bench, spent } from '../support/session.ts'

const [COPILOT, OPENCODE, GEMINI] = MORE_VARIANTS

describe.each(MORE_VARIANTS)('$title', (variant) => {
  test("with consent to have no sandbox, checks never prompt, Bullpen's files are closed, and what is left is asked about once", async () => {
    const { open, script, repo, directory, requests } = await bench(variant)
    writeFiles(directory, { 'secrets/owner': 'THE-SECRET', 'elsewhere/notes': 'FAR-AWAY' })
    writeFiles(repo, { 'check.js': 'console.log("CHECK" + "-RAN")' })
    const locked = join(repo, '.bullpen', 'config.yaml')
    const { session, turn, next, events } = await open({
      sandbox: undefined,
      unsandboxed: { checks: ['node check.js'] },
      secretPaths: [join(directory, 'secrets')],
      lockedPaths: [locked],
    })
    script(
      steps(
        { shell: 'node check.js' },
        { shell: 'cat ../secrets/owner' },
        { write: locked, content: 'permissions: full' },
        { shell: 'cat ../elsewhere/notes' },
        { write: join(repo, 'opencode.json'), content: '{}' },
      ),
    )
    const ended = turn('go')
    const read = await next('permission-asked')
    expect(read).toMatchObject({ tool: 'shell', detail: 'cat ../elsewhere/notes' })
    session.answer(read.requestId, { allow: true, remark: 'THE-REMARK' })
    const edit = await next('permission-asked')
    expect(edit).toMatchObject({ tool: 'edit', paths: [join(repo, 'opencode.json')] })
    session.answer(edit.requestId, { allow: false, reason: 'leave that alone' })

    expect(await ended).toEqual({ kind: 'completed', text: 'done' })
    expect(events.filter(({ type }) => type === 'permission-asked')).toHaveLength(2)
    const { raw } = requests.at(-1)
    for (const words of ['CHECK-RAN', 'FAR-AWAY', 'closed to agents', 'leave that alone']) expect(raw).toContain(words)
    // A session that can be steered is told that way instead.
    expect(raw.includes('THE-REMARK')).toBe(session.steer === undefined)
    expect(raw).not.toContain('THE-SECRET')
    expect([locked, join(repo, 'opencode.json')].filter(existsSync)).toEqual([])
  })

  test("it runs the model that was asked for, reports its context, and asks about another server's tools", async () => {
    const { open, script, requests, alice, teamServer, repo } = await bench(variant)
    const model = { copilot: 'other', opencode: 'scripted/second', gemini: 'gemini-2.5-flash' }
    const name = variant.acpCommand ?? variant.harness
    const other = { url: teamServer.url, headers: { Authorization: `Bearer ${teamServer.token}` } }
    const { session, turn, next } = await open({ permissions: 'full', model: model[name], mcpServers: { other } })
    const tool = { copilot: 'other-send', opencode: 'other_send', gemini: 'mcp_other_send' }[name]
    script(steps({ tool, input: { to: '#team', text: 'by another way' } }, { say: 'ok', contextTokens: 30_000 }))
    const ended = turn('go', 'read')
    const request = await next('permission-asked')
    expect(request.detail).toContain('by another way')
    session.answer(request.requestId, { allow: true })
    await ended
    expect(await alice.read('#team')).toMatchObject([{ text: 'by another way' }])
    expect(model[name]).toContain(requests.at(-1).model)
    const usage = await session.contextUsage()
    expect(usage.tokens).toBeGreaterThan(1000)
    expect(usage.windowTokens).toBeGreaterThan(usage.tokens)

    // OpenCode does not ask about a command that has no program.
    script(steps({ shell: '> emptied' }))
    expect(await turn('go', 'read')).toEqual({ kind: 'completed', text: 'done' })
    expect(existsSync(join(repo, 'emptied'))).toBe(false)

    expect(await session.hasBackgroundWork()).toBe(false)
    const command = 'until [ -e go-on ]; do sleep 0.05; done'
    const inBackground = {
      copilot: { tool: 'bash', input: { command, description: 'wait', mode: 'async', detach: true } },
      opencode: { shell: `(${command}) >/dev/null 2>&1 &` },
      gemini: { tool: 'run_shell_command', input: { command, is_background: true } },
    }
    script(steps(inBackground[name]))
    await turn('start it')
    script(steps())
    expect(await session.hasBackgroundWork()).toBe(true)
    writeFiles(repo, { 'go-on': '' })
    await expect.poll(() => session.hasBackgroundWork()).toBe(false)
  })
})

test.each([COPILOT, OPENCODE])('$title compacts on request, and still knows who it is', async (variant) => {
  const { open, script, requests } = await bench(variant)
  const { session, turn, events } = await open()
  script(() => ({ say: 'THE-OLD-ANSWER' }))
  for (const prompt of ['one', 'two', 'three']) await turn(prompt)
  events.length = 0

  script(() => ({ fail: 400 }))
  await refused(session.compact(), 'harness_unavailable', 'compact')
  script(() => ({ say: 'THE-SUMMARY' }))
  await session.compact('KEEP-THIS')
  await expect.poll(() => events.filter(({ type }) => type !== 'usage')).toEqual([{ type: 'compacted' }])
  expect(spent(events)).toMatchObject({ inputTokens: 100, outputTokens: 10 })
  expect(requests.at(-1).raw.includes('KEEP-THIS')).toBe(variant === COPILOT)

  script(steps())
  expect(await turn('four')).toEqual({ kind: 'completed', text: 'done' })
  for (const words of ['THE-SUMMARY', 'You are @bob']) expect(requests.at(-1).raw).toContain(words)
})

test('with no sandbox, OpenCode runs no command without a program in a read-only turn', async () => {
  const { open, script, repo } = await bench(OPENCODE)
  const { turn } = await open({ sandbox: undefined })
  script(steps({ shell: '> emptied' }))
  expect(await turn('go', 'read')).toEqual({ kind: 'completed', text: 'done' })
  expect(existsSync(join(repo, 'emptied'))).toBe(false)
})

test("OpenCode keeps the user's deny rules under full, closes its server to others, and names its models", async () => {
  const { open, script, repo, env } = await bench(OPENCODE)
  writeFiles(env.HOME, { '.config/opencode/config.json': '{"permission":{"bash":{"touch denied":"deny"}}}' })
  const { session, turn } = await open({ permissions: 'full' })
  const [, port] = /--port=(\d+)/.exec(
    execFileSync('ps', ['-ww', '-o', 'args=', '-p', String(session.pid)], { encoding: 'utf8' }),
  )
  expect((await fetch(`http://127.0.0.1:${port}/session`)).status).toBe(401)
  script(steps({ shell: 'touch denied' }, { shell: 'touch allowed' }))
  await turn('go')
  expect(['denied', 'allowed'].filter((name) => existsSync(join(repo, name)))).toEqual(['allowed'])
  await refused(open({ model: 'third' }), 'invalid_input', 'scripted/first, scripted/second')
})

test("Gemini CLI keeps the user's deny rules under full, and is instructed again once its context has shrunk", async () => {
  const { open, script, repo, env, requests } = await bench(GEMINI)
  const rule = '[[rule]]\ntoolName = "run_shell_command"\ncommandPrefix = "mkdir"\ndecision = "deny"\npriority = 1\n'
  writeFiles(env.HOME, { '.gemini/policies/own.toml': rule })
  const { session, turn, events } = await open({ permissions: 'full' })
  expect(session.compact).toBeUndefined()
  script(steps({ shell: 'mkdir denied' }, { shell: 'touch allowed' }, { say: 'ok', contextTokens: 9000 }))
  await turn('go')
  expect(['denied', 'allowed'].filter((name) => existsSync(join(repo, name)))).toEqual(['allowed'])

  script(steps())
  await turn('smaller')
  await turn('again')
  expect(events.filter(({ type }) => type === 'compacted')).toHaveLength(1)
  expect(requests.slice(-2).map(({ raw }) => raw.split('You are @bob').length - 1)).toEqual([1, 2])
})

test('Gemini CLI in a folder that it does not trust says what to do, and the trust is not forced', async () => {
  const { launch, env } = await bench(GEMINI)
  writeFiles(env.HOME, { '.gemini/trustedFolders.json': '{}' })
  await refused(HARNESSES.acp.check(launch), 'harness_unavailable', 'trust it there')
  expect(readFileSync(join(env.HOME, '.gemini', 'trustedFolders.json'), 'utf8')).toBe('{}')
})

test("Copilot's question goes to a person, and the model hears the answer", async () => {
  const { open, script, requests } = await bench(COPILOT)
  const { session, turn, next } = await open()
  script(steps({ tool: 'ask_user', input: { question: 'Which colour?', choices: ['red', 'green'] } }))
  const ended = turn('go')
  const { requestId, questions } = await next('permission-asked')
  expect(questions).toEqual([
    { question: 'Which colour?', options: [{ label: 'red' }, { label: 'green' }], multiSelect: false },
  ])
  session.answer(requestId, { allow: true, answers: [['green']] })
  await ended
  expect(requests.at(-1).results).toEqual([expect.stringContaining('green')])
})

test('Copilot answers while a background command runs, and starts a turn when that ends', async () => {
  const { open, script, repo } = await bench(COPILOT)
  const { session, turn, next } = await open({ permissions: 'full' })
  const command = 'until [ -e go-on ]; do sleep 0.05; done'
  script(steps({ tool: 'bash', input: { command, description: 'wait', mode: 'async' } }, { say: 'started' }))
  expect(await turn('go')).toEqual({ kind: 'completed', text: 'started' })
  await next('turn-ended')
  expect(await session.hasBackgroundWork()).toBe(true)

  script(() => ({ say: 'meanwhile' }))
  expect(await turn('and now?')).toEqual({ kind: 'completed', text: 'meanwhile' })
  await next('turn-ended')

  script(() => ({ say: 'finished' }))
  writeFiles(repo, { 'go-on': '' })
  await next('self-started')
  expect((await next('turn-ended')).outcome).toEqual({ kind: 'completed', text: 'finished' })
  expect(await session.hasBackgroundWork()).toBe(false)
})
