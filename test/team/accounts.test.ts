import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { writeFiles } from '../support/files.ts'
import { gate, steps, VARIANTS } from '../support/offline.ts'
import { freshMachine, startTeam } from '../support/team.ts'
import { TERMINALS, terminalTeam } from '../support/terminal-team.ts'

const [CLAUDE, CODEX] = VARIANTS
const PRICED = [
  { ...CLAUDE, model: 'claude-sonnet-4-5', callsToADollar: 4 },
  { ...CODEX, model: 'gpt-5.5', callsToADollar: 2 },
]
const escalations = (team) => team.owner.call('escalations.list', {})
const total = async (team) => (await team.owner.call('usage.query', {})).total
const dear = (step: number) => ({ shell: `echo ${step} >> steps; sleep 0.3`, usage: { outputTokens: 20_000 } })

const REFUSALS = {
  claude: {
    expired: { fail: 401, error: { type: 'authentication_error', message: 'OAuth token has expired.' } },
    broke: { fail: 400, error: { type: 'invalid_request_error', message: 'Your credit balance is too low.' } },
    full: { fail: 400, error: { type: 'invalid_request_error', message: 'prompt is too long: 3 tokens > 2 maximum' } },
    busy: { fail: 529, error: { type: 'overloaded_error', message: 'Overloaded' } },
  },
  codex: {
    expired: { fail: 401, error: { code: 'token_expired', message: 'The token has expired.' } },
    broke: { fail: 429, error: { type: 'usage_not_included', message: 'Not in this plan.' } },
    busy: { fail: 503, error: { code: 'server_is_overloaded', message: 'Overloaded' } },
  },
}

describe.each(PRICED)('$title', (variant) => {
  test('a sign-in or an empty account holds the message until it is cured, and an overloaded provider is tried again', async () => {
    const team = await startTeam()
    expect((await team.spawn('bob', variant)).signIn).toMatch(/an API key from ANTHROPIC_API_KEY|the provider scripted/)
    expect((await team.run(['status'])).stdout).toMatch(/bob: paid for by (an API key|the provider)/)
    const { expired, broke, busy } = REFUSALS[variant.harness]
    for (const [refusal, cure] of [
      [expired, /claude auth login|codex login/],
      [broke, /Add credit/],
    ]) {
      team.script(() => refusal)
      const sent = await team.owner.send('#app', '@bob hello')
      await expect
        .poll(() => escalations(team))
        .toMatchObject([{ kind: 'sign-in', reason: expect.stringMatching(cure) }])
      expect(await team.owner.call('deliveries.list', { message: sent.id })).toMatchObject([
        { state: 'held', attempts: 0 },
      ])
      if (refusal === expired)
        expect((await team.run(['doctor'])).stdout).toMatch(/^warning +agents +bob is held by a sign-in/m)
      team.script(() => ({ say: 'Cured.' }))
      await team.json(['resolve', (await escalations(team))[0].id, 'resume'])
      expect((await team.answerTo(sent)).text).toBe('Cured.')
    }

    team.script(({ prompt }) => (/attempt/i.test(prompt) ? { say: 'At last.' } : busy))
    expect((await team.ask('@bob once more')).text).toBe('At last.')
    await team.awaitMessage('#app', ({ text }) => text.includes('The provider is overloaded'))
  })

  test('a budget stops the turn that uses it up, keeps its work, and lets it go on when it is raised', async () => {
    const team = await startTeam()
    await team.spawn('bob', variant)
    await team.json(['budget', 'set', 'cost=1'])
    // The next call races with the stop, so the model is still thinking about it when that comes.
    const thinking = gate()
    team.script(async ({ results }) => {
      if (results.length >= variant.callsToADollar) await thinking.opened
      return dear(results.length)
    })
    const sent = await team.owner.send('#app', '@bob go on for ever')
    await expect.poll(async () => (await team.agent('bob')).status).toBe('held')
    await team.awaitMessage('#app', ({ text }) => text.startsWith("bob has to wait: the team's daily budget"))
    const spent = await total(team)
    expect(spent.costUsd).toBeGreaterThanOrEqual(1)
    expect(spent.outputTokens).toBe(20_000 * variant.callsToADollar)
    expect(team.requests.length).toBeLessThanOrEqual(variant.callsToADollar + 1)
    expect(spent.estimatedUsd > 0).toBe(variant.harness === 'codex')
    expect(readFileSync(join(team.repo, 'steps'), 'utf8')).toMatch(/^0\n/)

    thinking.open()
    team.script(() => ({ say: 'Finished.' }))
    await team.json(['resolve', (await escalations(team))[0].id, 'raise'])
    expect((await team.answerTo(sent)).text).toBe('Finished.')
  })

  test("a run's own budget stops its turn too, and it goes on with a larger one", async () => {
    const team = await startTeam()
    team.script(({ results }) => dear(results.length))
    const flags = ['--harness', variant.harness, '--model', variant.model, '--check', 'true', '--detach']
    const { id } = await team.json(['run', 'Go on for ever', '--budget', 'cost=1', ...flags])
    const run = () => team.owner.call('runs.get', { id })
    await expect.poll(run).toMatchObject({ status: 'blocked', blockedBy: 'budget' })
    const before = team.requests.length
    expect(before).toBeLessThanOrEqual(5)
    await team.owner.call('runs.resume', { id, budget: 'cost=3' })
    await expect.poll(async () => (await run()).detail).toContain('of $3.00')
    expect(team.requests.length).toBeGreaterThan(before)
  })

  test('three failing commands in a circle are paused within 20 steps, and no whisper follows a final answer', async () => {
    const team = await startTeam()
    await team.spawn('bob', variant, '--permissions', 'full')
    const findings = () => team.owner.call('supervision.findings', {})
    team.script(async ({ results }) => {
      if (results.length < 4) return { shell: 'echo nothing yet' }
      await expect.poll(findings).toHaveLength(1)
      return { say: 'I give up.' }
    })
    await team.ask('@bob wait for it')
    await expect.poll(async () => (await team.agent('bob')).status).toBe('idle')
    expect(team.requests).toHaveLength(5)

    team.script(() => ({ shell: `sleep 0.2; cat missing-${'abc'[team.requests.length % 3]}` }))
    await team.owner.send('#app', '@bob find it')
    await expect.poll(async () => (await team.agent('bob')).status).toBe('paused')
    expect(team.requests.length - 5).toBeLessThanOrEqual(20)
  })
})

test('what a killed turn of Claude Code had spent stays counted, as an estimate', async () => {
  const team = await startTeam()
  const { pid } = await team.spawn('bob', PRICED[0])
  const never = gate()
  team.script(({ results }) => (results.length < 2 ? dear(results.length) : never.opened))
  await team.owner.send('#app', '@bob work')
  await expect.poll(async () => (await total(team)).outputTokens).toBe(40_000)
  team.script(() => ({ say: 'Back.', usage: { outputTokens: 7 } }))
  process.kill(pid, 'SIGKILL')
  await team.awaitMessage('#app', ({ text }) => text === 'Back.')
  expect(await total(team)).toMatchObject({ outputTokens: 40_007, estimatedUsd: expect.closeTo(0.6, 2) })
  expect((await team.run(['usage'])).stdout).toContain('~$0.60')
})

test('a context that stays full is cleared, and the message is answered', async () => {
  const team = await startTeam()
  await team.spawn('bob', CLAUDE)
  team.script(() => ({ say: 'A very long answer.' }))
  await team.ask('@bob talk')
  const first = team.requests[0].sessionId
  team.script(({ sessionId }) => (sessionId === first ? REFUSALS.claude.full : { say: 'Afresh.' }))
  expect((await team.ask('@bob more')).text).toBe('Afresh.')
})

test("Codex's plan is shown, a share of it is left for the person, and credits wait for an owner", async () => {
  const team = await startTeam()
  await team.spawn('bob', CODEX)
  await team.json(['budget', 'set', 'five-hour=80%'])
  const resetsAt = Math.round(Date.now() / 1000) + 3600
  const using = (percent: number, step) => ({
    ...step,
    headers: {
      'x-codex-primary-used-percent': percent,
      'x-codex-primary-window-minutes': 300,
      'x-codex-primary-reset-at': resetsAt,
      'x-codex-credits-has-credits': 'true',
      'x-codex-credits-unlimited': 'false',
    },
  })
  team.script(() => using(42, { say: 'Hello.' }))
  await team.ask('@bob hello')
  expect((await team.run(['status'])).stdout).toContain('Used: five-hour 42%.')

  for (const [percent, kind] of [
    [85, 'share'],
    [100, 'plan'],
  ]) {
    team.script(() => using(percent, { shell: 'sleep 0.3' }))
    const sent = await team.owner.send('#app', '@bob go on')
    await expect.poll(async () => (await team.agent('bob')).status).toBe('held')
    const [stop, ...others] = await escalations(team)
    expect([stop.kind, stop.until, others]).toEqual([kind, new Date(resetsAt * 1000).toISOString(), []])
    team.script(steps(using(percent, { shell: 'true' }), using(percent, { say: 'Allowed.' })))
    await team.json(['resolve', stop.id, 'resume'])
    expect((await team.answerTo(sent)).text).toBe('Allowed.')
  }
  expect((await team.run(['audit'])).stdout).toMatch(/set the team's daily budget to 80%[\s\S]*allowed paid credits/)
  expect((await team.json(['budget', 'set', 'turns=500'])).limits).toEqual({ turns: 500, fiveHourPercent: 80 })
})

test('an API key does not displace a subscription until an owner has chosen it', async () => {
  const team = await startTeam()
  const claudeAiOauth = { accessToken: 'dummy', expiresAt: Date.now() + 1e9, scopes: ['user:inference'] }
  writeFiles(team.env.HOME, { '.claude/.credentials.json': JSON.stringify({ claudeAiOauth }) })
  expect(await team.error(['spawn', 'bob', '--harness', 'claude'])).toMatchObject({
    message: expect.stringContaining('would be billed instead'),
    hint: expect.stringContaining('pay_with'),
  })
  expect((await team.run(['doctor'])).stdout).toMatch(/^warning +harnesses .*would be billed instead/m)
  expect(team.requests).toEqual([])
  writeFiles(team.home, { 'config.yaml': 'pay_with: api-key\n' })
  expect((await team.run(['spawn', 'bob', '--harness', 'claude'])).stdout).toContain('paid for by an API key')
})

test.for(TERMINALS)(
  "an agent in $title's terminal is metered, whispered to, paused and held",
  async ({ harness }, { skip }) => {
    const team = await terminalTeam(skip)
    const { signIn } = await team.json(['spawn', 'bob', '--harness', harness, '--tmux', '--permissions', 'full'])
    expect(signIn).toMatch(/an API key|the provider scripted/)
    team.play(() => ({ say: 'Hello.', usage: { outputTokens: 1234 } }))
    await team.ask('@bob hello')
    await expect.poll(() => total(team)).toMatchObject({ outputTokens: 1234 })

    team.play(() => ({ shell: 'sleep 0.2; echo nothing yet' }))
    const sent = await team.owner.send('#app', '@bob wait for it')
    await team.reaches('bob', 'paused')
    expect(team.lastRequest().raw).toContain('A private note from your supervisor')

    await team.json(['budget', 'set', 'tokens=50k', '--total'])
    team.play(() => dear(team.requests.length))
    await team.json(['resume', 'bob'])
    await team.reaches('bob', 'held')
    team.play(() => ({ say: 'Finished.' }))
    await team.json(['resolve', (await escalations(team))[0].id, 'lift'])
    expect((await team.answerTo(sent)).text).toBe('Finished.')
  },
)

test('doctor --live says what it will spend, tries each harness, and prints no secret', async () => {
  const machine = await freshMachine()
  machine.script(({ prompt, results, raw, history }) => {
    const asked = prompt.slice(prompt.lastIndexOf('For you, @trial'))
    const [command, word] = [/`(sh [^`]+)`/.exec(asked)?.[1], /pen[0-9a-f]{6}/.exec(asked)?.[0]]
    if (results.length > 0) return { say: 'Done.' }
    if (command) return { shell: command, escalate: asked.includes('outside your sandbox') }
    if (asked.includes('send tool')) return { hub: 'send', input: { to: '#team', text: word } }
    if (asked.includes('colour')) return { say: /"(input_)?image"/.test(raw) ? 'Green' : 'Which picture?' }
    if (asked.includes('Add 2 and 3')) return { json: { sum: 5 } }
    return { say: word ?? /pen[0-9a-f]{6}/.exec(history.find(({ kind }) => kind === 'said').text)[0] }
  })
  expect((await machine.error(['doctor', '--live'])).message).toMatch(/8 short turns each.*\$2\.00 or 600k tokens/)
  expect(machine.requests).toEqual([])
  const { stdout, code } = await machine.run(['doctor', '--live', '--yes'])
  expect(stdout.match(/^\w[\w -]+ ok +ok$/gm), stdout).toHaveLength(8)
  expect([code, stdout.includes('dummy'), existsSync(machine.home)]).toEqual([0, false, false])

  machine.script(() => ({ fail: 401, error: { message: 'Incorrect key sk-proj-abcdef0123456789abcdef0123456789' } }))
  const refused = await machine.run(['doctor', '--live', 'codex', '--yes'])
  expect([refused.code, refused.stdout]).toEqual([1, expect.stringMatching(/mention: .*codex login/)])
  expect(refused.stdout).toMatch(/^resume +not tried$/m)
  expect(refused.stdout).not.toContain('abcdef0123')
})
