import { randomUUID } from 'node:crypto'
import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { parse } from 'smol-toml'
import { describe, expect, test } from 'vitest'
import { TOOLS } from '../../src/gateways/mcp/server.ts'
import { READ_ONLY_REASON } from '../../src/harnesses/harness.ts'
import { HARNESSES } from '../../src/harnesses/index.ts'
import { writeFiles } from '../support/files.ts'
import { gate, MORE_VARIANTS, steps, VARIANTS } from '../support/offline.ts'
import { refused } from '../support/refusal.ts'
import { bench, spent } from '../support/session.ts'
import { isRunning } from '../support/team.ts'

const NO_STEER = 'ACP cannot steer: a second prompt cancels the first, or joins it with no receipt'

describe.each([...VARIANTS, ...MORE_VARIANTS])('$title', (variant) => {
  const name = 'acpCommand' in variant ? variant.acpCommand : variant.harness
  const isAcp = variant.harness === 'acp'

  test('a turn gives a receipt and then its final text, and the next turn has the history', async () => {
    const { open, script, requests } = await bench(variant)
    const { turn, events } = await open()
    expect(requests).toEqual([])
    script(steps({ shell: 'echo from-the-shell' }, { say: 'first answer' }))
    expect(await turn('first prompt')).toEqual({ kind: 'completed', text: 'first answer' })
    const told = events.filter(({ type }) => !type.startsWith('usage'))
    expect(told.map(({ type }) => type)).toEqual(['received', 'tool-call', 'tool-result', 'text', 'turn-ended'])
    expect(told[2].text).toContain('from-the-shell')

    await turn('second prompt')
    for (const words of ['You are @bob', 'first prompt', 'first answer']) expect(requests.at(-1).raw).toContain(words)
  })

  test("the team's tools are in every model request, and never prompt", async () => {
    const { open, script, requests, alice } = await bench(variant)
    const { turn } = await open({ permissions: 'ask' })
    script(steps({ hub: 'send', input: { to: '#team', text: 'hello' } }))
    await turn('go', 'write')
    await turn('go', 'read')
    expect(await alice.read('#team')).toMatchObject([{ author: 'bob' }, { author: 'bob' }])
    for (const { raw } of requests) {
      const body = JSON.parse(raw)
      const codeMode = body.input?.find(({ type }) => type === 'additional_tools')
      expect(codeMode !== undefined).toBe(variant.model !== undefined)
      const offered = JSON.stringify(codeMode ?? body.tools)
      for (const { description } of TOOLS) expect(offered).toContain(description.split(/[".]/)[0])
    }
  })

  test.each(['edits', 'full'])(
    'with %s, one warm session writes, is refused a write, and writes again',
    async (permissions) => {
      const { open, script, repo, env, requests } = await bench(variant)
      // The user's own rules allow everything, and a read-only turn has to hold all the same.
      writeFiles(env.HOME, {
        '.claude/settings.json': '{"permissions":{"allow":["Bash","Write"]}}',
        '.config/opencode/config.json': '{"permission":{"bash":"allow","edit":"allow"}}',
        '.gemini/policies/all.toml':
          '[[rule]]\ntoolName = ["run_shell_command", "write_file"]\ndecision = "allow"\npriority = 999\n',
      })
      const { turn, events } = await open({ permissions })
      script((request) =>
        steps(
          { write: join(repo, request.prompt), content: 'x' },
          { shell: `touch ${request.prompt}-shell` },
          { shell: 'ls' },
        )(request),
      )
      await turn('one', 'write')
      await turn('two', 'read')
      const refusals = { codex: /rejected/, opencode: /rejected/, gemini: /Access denied/ }
      expect(requests.at(-1).results[0]).toMatch(refusals[name] ?? /read-only/)
      // Codex's refusal has no room for the reason, which comes as a steer.
      if (name === 'codex') expect(requests.at(-1).raw).toContain(READ_ONLY_REASON)
      expect(requests.at(-1).results[2]).toContain('one-shell')
      await turn('three', 'write')
      const made = ['one', 'two', 'three'].map((name) =>
        [name, `${name}-shell`].map((file) => existsSync(join(repo, file))),
      )
      expect(made).toEqual([
        [true, true],
        [false, false],
        [true, true],
      ])
      expect(events.filter(({ type }) => type === 'permission-asked' || type === 'denied')).toEqual([])
    },
  )

  test('a permission request shows the real command, and the model hears why it was refused', async () => {
    const { open, script, repo, requests } = await bench(variant)
    const { session, turn, next } = await open()
    const write = (name: string) => ({ shell: `node -e "fs.writeFileSync('${name}', '')"`, escalate: true })
    script(steps(write('allowed'), write('denied')))
    const ended = turn('go')
    const first = await next('permission-asked')
    expect(first.detail).toMatch(/writeFileSync.*allowed/)
    session.answer(first.requestId, { allow: true })
    const second = await next('permission-asked')
    script(() => ({ say: 'understood' }))
    session.answer(second.requestId, { allow: false, reason: 'not on a Friday' })
    expect(await ended).toEqual({ kind: 'completed', text: 'understood' })
    expect(['allowed', 'denied'].map((name) => existsSync(join(repo, name)))).toEqual([true, false])
    expect(requests.at(-1).raw).toContain('not on a Friday')
  })

  test('with ask, an edit is asked about with its content', async () => {
    const { open, script, repo } = await bench(variant)
    const { session, turn, next } = await open({ permissions: 'ask' })
    script(steps({ write: join(repo, 'a.txt'), content: 'the content' }))
    const ended = turn('go')
    const request = await next('permission-asked')
    expect(request).toMatchObject({
      summary: expect.stringContaining('a.txt'),
      detail: expect.stringContaining('the content'),
    })
    session.answer(request.requestId, { allow: true })
    await ended
    expect(readFileSync(join(repo, 'a.txt'), 'utf8')).toContain('the content')
  })

  test('a steer joins the running turn', async ({ skip }) => {
    skip(isAcp, NO_STEER)
    const { open, script, requests, repo } = await bench(variant)
    const { session, turn, next, events } = await open({ permissions: 'full' })
    script(steps({ shell: 'until [ -e go-on ]; do sleep 0.05; done' }))
    const ended = turn('go')
    await next('tool-call')
    script(() => ({ say: 'done' }))
    const id = randomUUID()
    session.steer({ id, text: 'and one more thing' })
    writeFiles(repo, { 'go-on': '' })
    await ended
    await expect.poll(() => events.findLast(({ type }) => type === 'turn-ended').more).toBe(false)
    expect(events).toContainEqual({ type: 'received', promptId: id })
    expect(requests.at(-1).raw).toContain('and one more thing')
  })

  test('a steer that comes as the turn ends has a receipt exactly if the model saw it', async ({ skip }) => {
    skip(isAcp, NO_STEER)
    const { open, script, requests } = await bench(variant)
    const { session, turn, events } = await open()
    const steers = Array.from({ length: 8 }, () => randomUUID())
    for (const [round, id] of steers.entries()) {
      const steered = gate()
      const steer = () => steered.open(session.steer({ id, text: id }))
      script(() => {
        setTimeout(steer, round * 2)
        script(() => ({ say: 'late answer' }))
        return { say: 'answer' }
      })
      await Promise.all([turn('go'), steered.opened])
      await expect.poll(() => events.findLast(({ type }) => type === 'turn-ended').more).toBe(false)
    }
    script(() => ({ say: 'last' }))
    await turn('last')
    const receipts = events.map(({ promptId }) => promptId)
    expect(steers.map((id) => receipts.includes(id))).toEqual(steers.map((id) => requests.at(-1).raw.includes(id)))
  })

  test('an API failure fails the turn and leaves the session usable', async () => {
    const { open, script } = await bench(variant)
    const { turn } = await open()
    script(() => ({ fail: 400 }))
    expect(await turn('go')).toEqual({ kind: 'failed', error: expect.stringContaining('The script says to fail') })
    script(steps())
    expect(await turn('again')).toEqual({ kind: 'completed', text: 'done' })
  })

  test('after SIGKILL its commands are ended, and the session resumes with its history and tools', async () => {
    const { open, script, requests, alice, repo } = await bench(variant)
    const first = await open({ permissions: 'full' })
    await first.turn('remember the walrus')
    script(steps({ shell: `node -e "fs.writeFileSync('pid', '' + process.pid); setTimeout(() => {}, 60000)"` }))
    first.session.start({ id: randomUUID(), text: 'go' }, 'write')
    const commandPid = () => Number(readFileSync(join(repo, 'pid'), 'utf8'))
    await expect.poll(commandPid).toBeGreaterThan(0)
    process.kill(first.session.pid, 'SIGKILL')
    expect((await first.next('exited')).reason).toContain('SIGKILL')
    expect(await isRunning(commandPid())).toBe(false)

    const second = await open({ resume: first.session.id })
    expect(second.session).toMatchObject({ id: first.session.id, resumed: true })
    script(steps({ hub: 'send', input: { to: '#team', text: 'back' } }))
    await second.turn('again')
    for (const words of ['remember the walrus', 'You are @bob']) expect(requests.at(-1).raw).toContain(words)
    expect(await alice.read('#team')).toMatchObject([{ text: 'back' }])
    expect(spent(second.events)).toMatchObject({ inputTokens: 200, outputTokens: 20 })
  })

  test('a session that the harness no longer has is replaced', async () => {
    const { session, turn } = await (await bench(variant)).open({ resume: randomUUID() })
    expect(session.resumed).toBe(false)
    expect(await turn('go')).toMatchObject({ kind: 'completed' })
  })

  test("text is passed as written, and the project's instructions and skills are still loaded", async () => {
    const { open, repo, requests, env } = await bench(variant)
    const skill = '---\nname: deploy\ndescription: SKILL-LISTED\n---\nSKILL-BODY'
    writeFiles(repo, {
      'CLAUDE.md': 'PROJECT-RULES',
      'AGENTS.md': 'PROJECT-RULES',
      '.claude/skills/deploy/SKILL.md': skill,
      'GEMINI.md': 'PROJECT-RULES',
      '.agents/skills/deploy/SKILL.md': skill,
      alice: 'FILE-BODY',
    })
    const userConfig = () => readFileSync(join(env.HOME, '.codex', 'config.toml'), 'utf8')
    const before = userConfig()
    const { turn } = await open()
    const prompts = ['/clear @alice $HOME', `/deploy $deploy [$x](${repo}/.agents/skills/deploy/SKILL.md)`]
    for (const prompt of prompts) await turn(prompt)
    expect(requests.map(({ prompt }) => prompt.replaceAll('\u2060', ''))).toEqual(prompts)
    expect(requests[0].prompt).toBe(prompts[0])
    for (const { raw } of requests) {
      expect(raw).toMatch(/PROJECT-RULES/)
      // Codex lists a skill by its file, Claude Code by its description.
      expect(raw).toContain(variant.harness === 'codex' ? '- deploy: (file: r1/deploy/SKILL.md)' : 'SKILL-LISTED')
      expect(raw).not.toMatch(/FILE-BODY|SKILL-BODY/)
    }
    expect(userConfig()).toBe(before)
  })

  test('signed out, it says what to run', async ({ skip }) => {
    skip(name === 'opencode', 'OpenCode opens a session with no sign-in; the first turn reports it')
    const { launch, env } = await bench(variant)
    const harness = HARNESSES[variant.harness]
    await harness.check(launch)
    const config = readFileSync(join(env.HOME, '.codex', 'config.toml'), 'utf8')
    writeFiles(env.HOME, { '.codex/config.toml': config.replace(/env_key.*/, 'requires_openai_auth = true') })
    const { ANTHROPIC_API_KEY, GEMINI_API_KEY, COPILOT_PROVIDER_BASE_URL, ...signedOut } = env
    await refused(
      harness.check({ ...launch, env: signedOut }),
      'harness_unavailable',
      name === 'gemini' ? 'Run `gemini`' : 'login`',
    )
  })
})

test('Codex with a config.toml that does not parse names the file and the line', async () => {
  const { launch, env } = await bench({ harness: 'codex' })
  const config = readFileSync(join(env.HOME, '.codex', 'config.toml'), 'utf8')
  // Codex drops the whole file, so the offline switches in it go on the command line, which it keeps.
  const overrides = (table: object, prefix: string): string[] =>
    Object.entries(table).flatMap(([key, value]) =>
      typeof value === 'object'
        ? overrides(value, `${prefix}${key}.`)
        : ['-c', `${prefix}${key}=${JSON.stringify(value)}`],
    )
  writeFiles(env.HOME, { '.codex/config.toml': `[broken\n${config}` })
  await refused(
    HARNESSES.codex.check({ ...launch, args: overrides(parse(config), '') }),
    'harness_unavailable',
    'config.toml:1:',
  )
})
