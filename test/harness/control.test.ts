import { randomUUID } from 'node:crypto'
import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { HARNESSES } from '../../src/harnesses/index.ts'
import { writeFiles } from '../support/files.ts'
import { gate, MORE_VARIANTS, steps, VARIANTS } from '../support/offline.ts'
import { bench, spent } from '../support/session.ts'
import { isRunning } from '../support/team.ts'

const SLEEPER = `node -e "fs.writeFileSync('pid', '' + process.pid); setTimeout(() => {}, 60000)"`
const SCHEMA = {
  $schema: 'https://json-schema.org/draft/2020-12/schema',
  type: 'object',
  properties: { theVerdict: { type: 'string' } },
  required: ['theVerdict'],
  additionalProperties: false,
}

describe.each([...VARIANTS, ...MORE_VARIANTS])('$title', (variant) => {
  const name = 'acpCommand' in variant ? variant.acpCommand : variant.harness
  const harness = HARNESSES[variant.harness]

  test.runIf(name === 'opencode')('model calls are counted before their turn ends, which it may never do', async () => {
    const { open, script } = await bench(variant)
    const { session, events } = await open({ permissions: 'full' })
    script(steps({ shell: 'true', usage: { inputTokens: 20_000 } }, { shell: SLEEPER }))
    session.start({ id: randomUUID(), text: 'go' }, 'write')
    await expect.poll(() => spent(events).inputTokens).toBe(20_000)
    expect(events.map(({ type }) => type)).not.toContain('turn-ended')
  })

  test('one session reports its calls, usage and skills, is interrupted at each stage, and runs out of quota', async () => {
    const { open, script, requests, repo, directory, launch } = await bench(variant)
    const skillsRoot = writeFiles(join(directory, 'given'), {
      'skills/ship-it/SKILL.md': '---\nname: ship-it\ndescription: How to ship\n---\nSKILL-BODY',
    })
    const { session, turn, next, events } = await open({ skillsRoot })
    const since = (index: number, type: string) => events.slice(index).filter((event) => event.type === type)

    const usage = { inputTokens: 20_000, outputTokens: 30, cacheReadTokens: 50_000 }
    script(steps({ write: join(repo, 'a.txt'), content: 'THE-CONTENT' }, { say: 'ok', usage }))
    await turn('edit')
    const [call] = since(0, 'tool-call')
    expect(call).toMatchObject({ callId: expect.any(String), edits: [join(repo, 'a.txt')] })
    expect(call.input).toContain('THE-CONTENT')
    expect(since(0, 'tool-result')).toMatchObject([{ callId: call.callId, failed: false }])
    expect(spent(events)).toEqual({
      inputTokens: 20_100,
      outputTokens: 40,
      cacheReadTokens: 50_000,
      cacheWriteTokens: 0,
    })
    expect(since(0, 'usage')[0].usage.costUsd > 0).toBe(name === 'claude')
    expect(requests[0].model).toBe(since(0, 'usage')[0].model.replace('scripted/', ''))
    expect((await session.contextUsage()).tokens).toBeCloseTo(70_000, -3)

    expect(requests[0].raw.includes('ship-it')).toBe(harness.takesSkills(launch))
    expect(requests[0].raw).not.toContain('SKILL-BODY')
    if (harness.takesSkills(launch)) {
      const load = {
        claude: { tool: 'Skill', input: { skill: 'bullpen:ship-it' } },
        codex: { shell: `cat ${skillsRoot}/skills/ship-it/SKILL.md` },
        copilot: { tool: 'skill', input: { skill: 'ship-it' } },
        opencode: { tool: 'skill', input: { name: 'ship-it' } },
      }
      script(steps(load[name]))
      const from = events.length
      await turn('ship', 'read')
      expect(requests.at(-1).raw).toContain('SKILL-BODY')
      expect(since(0, 'skill-used')).toEqual([{ type: 'skill-used', name: 'ship-it' }])
      expect(spent(events.slice(from))).toMatchObject({ inputTokens: 200, outputTokens: 20, cacheReadTokens: 0 })
    }

    // While a command runs, with a steer behind it.
    script(steps({ shell: SLEEPER, escalate: true }))
    let ended = turn('sleep')
    session.answer((await next('permission-asked')).requestId, { allow: true })
    const pid = () => Number(readFileSync(join(repo, 'pid'), 'utf8'))
    await expect.poll(pid).toBeGreaterThan(0)
    const steer = { id: randomUUID(), text: 'THE-STEER' }
    session.steer?.(steer)
    session.interrupt()
    expect(await ended).toEqual({ kind: 'interrupted' })
    await expect.poll(() => isRunning(pid())).toBe(false)

    // While a request is open.
    script(steps({ shell: `node -e "fs.mkdirSync('unwanted')"`, escalate: true }))
    ended = turn('ask')
    const { requestId } = await next('permission-asked')
    session.interrupt()
    expect(await ended).toEqual({ kind: 'interrupted' })
    expect(since(0, 'permission-withdrawn')).toMatchObject([{ requestId }])

    // While the model is silent, and then before the turn has even begun.
    const asked = gate()
    script(() => new Promise(() => asked.open()))
    ended = turn('think')
    await asked.opened
    session.interrupt()
    expect(await ended).toEqual({ kind: 'interrupted' })
    ended = turn('never mind')
    session.interrupt()
    expect(await ended).toEqual({ kind: 'interrupted' })

    script(() => ({ quota: { resetsInSeconds: 3600 } }))
    const { quota } = await turn('more')
    // Neither Copilot nor, with an API key, Claude Code passes the provider's reset time on.
    expect(quota).toEqual({
      resetsAtMs: ['claude', 'copilot'].includes(name) ? null : expect.closeTo(Date.now() + 3_600_000, -5.5),
    })

    session.interrupt()
    script(() => ({ say: 'still here' }))
    expect(await turn('and now?')).toEqual({ kind: 'completed', text: 'still here' })
    expect(requests.at(-1).raw).toContain('THE-CONTENT')
    expect(requests.at(-1).raw.includes(steer.text)).toBe(
      since(0, 'received').some(({ promptId }) => promptId === steer.id),
    )
    expect(since(0, 'turn-ended').filter(({ more }) => more)).toEqual([])
    expect(since(0, 'self-started')).toEqual([])
    expect(existsSync(join(repo, 'unwanted'))).toBe(false)
  })

  test('a tool-less session changes nothing and answers to a schema', async () => {
    const { open, script, requests, repo, alice, launch } = await bench(variant)
    const { turn, events } = await open({ toolless: true, permissions: 'full', outputSchema: SCHEMA })
    const answer = { json: { theVerdict: 'ok' } }
    script(() => answer)
    expect(await turn('judge')).toEqual({ kind: 'completed', text: '{"theVerdict":"ok"}' })
    expect(requests[0].raw.includes('theVerdict')).toBe(harness.structuredOutput === true)
    const left = variant.model ? ['functions'] : { claude: ['StructuredOutput'] }[name]
    expect(requests[0].tools).toEqual(left ?? [])
    expect(events.filter(({ type }) => type.startsWith('tool'))).toEqual([])

    const tries = [
      { write: join(repo, 'a'), content: 'x' },
      { shell: 'touch b' },
      { hub: 'send', input: { to: '#team', text: 'hi' } },
    ]
    script(() => tries.shift() ?? answer)
    await turn('act')
    expect(['a', 'b'].filter((file) => existsSync(join(repo, file)))).toEqual([])
    expect(await alice.read('#team')).toEqual([])
    expect(events.filter(({ type }) => type === 'permission-asked')).toEqual([])
    expect(await harness.version(launch)).toMatch(/^\d+\.\d+\.\d+$/)
  })
})

const [CLAUDE, CODEX] = VARIANTS

test("Claude Code's long wait for a rate limit ends the turn, and an interruption ends the turn's background commands", async () => {
  const { open, script, env, repo } = await bench(CLAUDE)
  const { CLAUDE_CODE_MAX_RETRIES, ...retrying } = env
  const { session, turn, events } = await open({ env: retrying, permissions: 'full' })
  script(() => ({ quota: { resetsInSeconds: 50 } }))
  expect((await turn('go')).quota.resetsAtMs).toBeGreaterThan(Date.now() + 20_000)

  const asked = gate()
  const background = { tool: 'Bash', input: { command: SLEEPER, run_in_background: true } }
  script(({ results }) => (results.length === 0 ? background : new Promise(() => asked.open())))
  const ended = turn('start it')
  const pid = () => Number(readFileSync(join(repo, 'pid'), 'utf8'))
  await Promise.all([asked.opened, expect.poll(pid).toBeGreaterThan(0)])
  session.interrupt()
  expect(await ended).toEqual({ kind: 'interrupted' })
  await expect.poll(() => isRunning(pid())).toBe(false)
  script(() => ({ say: 'next' }))
  expect(await turn('go on')).toEqual({ kind: 'completed', text: 'next' })
  expect(events.filter(({ type }) => type === 'self-started')).toEqual([])
})

test.each([CLAUDE, CODEX])('$title counts a compaction, and nothing twice after a resume', async (variant) => {
  const { open, script } = await bench(variant)
  const first = await open()
  script(() => ({ say: 'ok', contextTokens: 7000 }))
  await first.turn('one')
  await first.turn('two')
  first.events.length = 0
  script(() => ({ say: 'summary', contextTokens: 300 }))
  await first.session.compact()
  expect([300, 600]).toContain(spent(first.events).inputTokens)
  await first.session.close()

  const second = await open({ resume: first.session.id })
  script(() => ({ quota: {} }))
  expect((await second.turn('three')).quota).toEqual({ resetsAtMs: null })
  script(steps())
  await second.turn('four')
  expect(spent(second.events)).toMatchObject({ inputTokens: 100, outputTokens: 10 })
})

test('Claude Code in plan mode changes nothing until a person approves its plan, even under full', async () => {
  const { open, script, repo, requests } = await bench(CLAUDE)
  const { session, turn, next } = await open({ permissionMode: 'plan', permissions: 'full' })
  const write = (file: string) => ({ write: join(repo, file), content: 'x' })
  script((request) => {
    const plan = { write: /\/[\w/.-]+\/plans\/[\w-]+\.md/.exec(request.raw)[0], content: 'THE-PLAN' }
    return steps(
      write('early'),
      { shell: 'touch early' },
      plan,
      { tool: 'ExitPlanMode', input: {} },
      write('late'),
    )(request)
  })
  const ended = turn('go')
  const request = await next('permission-asked')
  expect(request).toMatchObject({ tool: 'ExitPlanMode', detail: 'THE-PLAN' })
  session.answer(request.requestId, { allow: true })
  expect(await ended).toEqual({ kind: 'completed', text: 'done' })
  expect(requests.at(-1).results[0]).toContain('plan mode')
  expect(['early', 'late'].filter((file) => existsSync(join(repo, file)))).toEqual(['late'])
})

test('Codex in plan mode changes nothing, puts its question to a person, and answers with the plan', async () => {
  const { open, script, repo, requests } = await bench(CODEX)
  const { session, turn, next } = await open({ permissionMode: 'plan', permissions: 'full' })
  const options = ['red', 'green'].map((label) => ({ label, description: `Make it ${label}` }))
  const questions = [{ id: 'colour', header: 'Colour', question: 'Which colour?', options }]
  script(
    steps(
      { shell: 'touch early' },
      { tool: 'request_user_input', input: { questions } },
      { say: 'Here it is.\n<proposed_plan>\nTHE-PLAN\n</proposed_plan>' },
    ),
  )
  const ended = turn('go')
  const request = await next('permission-asked')
  expect(request.questions).toEqual([{ question: 'Which colour?', options, multiSelect: false }])
  session.answer(request.requestId, { allow: true, answers: [['green']] })
  expect(await ended).toEqual({ kind: 'completed', text: 'Here it is.\n\nTHE-PLAN' })
  expect(requests.at(-1).results[1]).toContain('green')
  expect(requests.at(-1).raw).toContain('You are @bob')
  expect(existsSync(join(repo, 'early'))).toBe(false)

  await session.close()
  script(steps())
  await (await open({ resume: session.id })).turn('now do it')
  const modes = requests.at(-1).history.filter(({ text }) => text.startsWith('<collaboration_mode>'))
  expect(modes.map(({ text }) => text.includes('# Plan Mode'))).toEqual([true, false])
})
