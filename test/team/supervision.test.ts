import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { Webhook } from 'standardwebhooks'
import { expect, test } from 'vitest'
import { temporaryDirectory } from '../support/files.ts'
import { connectIrc } from '../support/irc.ts'
import { gate, installMore, VARIANTS } from '../support/offline.ts'
import { startReceiver } from '../support/supervised.ts'
import { isRunning, startTeam } from '../support/team.ts'

const [CLAUDE, CODEX] = VARIANTS
const WHISPER = 'A private note from your supervisor'
const LOOP = { shell: 'date +%T; echo nothing yet' }

const whispersIn = ({ history }) =>
  history
    .map(({ text }) => text)
    .join('\n')
    .split(WHISPER).length - 1
const findings = (team) => team.owner.call('supervision.findings', {})
const statusOf = (team, name = 'bob') => expect.poll(async () => (await team.agent(name)).status)

test.each([
  { ...CLAUDE, small: 'haiku' },
  // Its provider here is not OpenAI, and would not know the models that Codex lists.
  { ...CODEX, small: 'scripted' },
])(
  '$title is corrected by a small model and by the rules, left alone, paused, and resumed from IRC',
  async (variant) => {
    const team = await startTeam({ env: { BULLPEN_SUPERVISION: 'on' } })
    await team.spawn('bob', variant, '--permissions', 'full')
    // One session goes through all three, so each counts on from the findings and whispers of those before.
    await aModelLooksAtEveryFifthStep(team, variant)
    await team.owner.call('supervision.set', { name: 'bob', mode: 'rules' })
    await aLoopIsWhisperedToAndRecovers(team)
    await aLoopThatGoesOnIsPaused(team)
  },
  240_000,
)

async function aModelLooksAtEveryFifthStep(team, variant) {
  const isLook = ({ raw }) => raw.includes('You are the supervisor of a coding agent')
  const verdicts = [
    { json: { verdict: 'correction', message: ' ' } },
    { json: { verdict: 'think_deeper', message: 'Is this the task?' } },
  ]
  team.script(async (request) => {
    if (isLook(request)) return { ...verdicts[(await findings(team)).length], usage: { inputTokens: 7000 } }
    if (whispersIn(request) > 0) return { say: 'Back to it.' }
    const steps = request.results.length
    await expect
      .poll(async () => (await findings(team)).length)
      .toBeGreaterThanOrEqual(Math.min(2, Math.floor(steps / 5)))
    return { shell: `echo step ${steps}` }
  })
  expect((await team.ask('@bob mend the gate')).text).toBe('Back to it.')
  expect(team.requests.at(-1).raw).toContain('Is this the task?')
  expect(await findings(team)).toMatchObject([
    { source: 'model', verdict: 'error', action: 'none' },
    { source: 'model', verdict: 'think_deeper', action: 'whisper', heard: true },
  ])

  const looks = team.requests.filter(isLook)
  expect(looks).toHaveLength(2)
  expect(looks[0].model).toContain(variant.small)
  // What remains is Claude Code's way to answer, and Codex's code mode with nothing to act on.
  expect(looks[0].tools.filter((tool) => !['StructuredOutput', 'functions'].includes(tool))).toEqual([])
  expect(looks[0].prompt).toMatch(/mend the gate[\s\S]*\d+ s, result: "[^"]*step 4/)
  const { total, supervisor, rows } = await team.json(['usage', '--by', 'project,channel'])
  expect(supervisor.inputTokens).toBe(14_000)
  // A request that a steer cuts short reports no usage.
  const answered = team.requests.at(-1).history.filter(({ kind }) => kind === 'result').length + 1
  expect(total.inputTokens - 14_000).toBeGreaterThanOrEqual(100 * answered)
  expect(total.inputTokens - 14_000).toBeLessThanOrEqual(100 * (team.requests.length - 2))
  expect(total.costUsd === null).toBe(variant.harness === 'codex')
  expect(rows).toMatchObject([{ project: 'app', channel: '#app', turns: 1 }])
  await expect
    .poll(() => team.owner.call('agents.vitals', {}))
    .toMatchObject([{ context: { tokens: expect.any(Number) } }])
}

async function aLoopIsWhisperedToAndRecovers(team) {
  const earlier = team.requests.length

  team.script(async (request) => {
    if (whispersIn(request) > 1) return { say: 'I will try something else.' }
    // The fifth request is on its way when the loop is found. A real model is slower to answer it than the rules are.
    if (request.results.length === 4) await expect.poll(() => findings(team)).toHaveLength(3)
    return LOOP
  })
  expect((await team.ask('@bob wait for it')).text).toBe('I will try something else.')
  const requests = team.requests.slice(earlier)
  const next = requests[5] ?? requests[4]
  expect(next.raw).toContain('The same step gave the same result 4 times in a row')
  expect(whispersIn(requests[3])).toBe(1)
  expect((await findings(team)).slice(2)).toMatchObject([{ source: 'cycle', action: 'whisper', heard: true }])
  expect(await team.json(['tail', 'bob'])).toContainEqual(
    expect.objectContaining({ kind: 'whisper', text: expect.stringContaining('The same step') }),
  )
  expect(await team.owner.call('agents.vitals', {})).toMatchObject([{ supervision: { state: 'watching', strikes: 0 } }])
  expect(await team.owner.read('#alerts')).toEqual([])
}

async function aLoopThatGoesOnIsPaused(team) {
  const receiver = await startReceiver()
  await team.json(['webhook', 'add', 'ops', receiver.url, '--events', 'agent_spiraling'])
  const token = readFileSync(join(team.home, 'credentials', 'owner'), 'utf8').trim()
  const irc = await connectIrc(team.hub.ircPort, 'me', { pass: token })
  team.script(({ prompt }) => (prompt.includes('it is there now') ? { say: 'Found it.' } : LOOP))
  const sent = await team.owner.send('#app', '@bob wait again')
  await irc.until(({ params }) => params[0] === '#alerts' && params[1]?.includes('bob is stuck'))
  await statusOf(team).toBe('paused')
  expect((await findings(team)).slice(3).map(({ action }) => action)).toEqual(['whisper', 'whisper', 'pause'])
  expect(whispersIn(team.requests.at(-1))).toBe(4)
  expect(await team.owner.deliveries(sent)).toMatchObject([{ state: 'held', attempts: 0 }])
  await expect
    .poll(() => receiver.requests)
    .toMatchObject([{ body: { type: 'agent_spiraling', data: { agent: 'bob' } } }])

  await irc.say('PRIVMSG #alerts :@bob resume it is there now')
  expect((await team.answerTo(sent)).text).toBe('Found it.')
  expect(await team.json(['escalations'])).toEqual([])
}

test('a harness that cannot steer hears the whispers as its turn is begun again', async () => {
  const team = await startTeam({ env: installMore(temporaryDirectory()) })
  await team.spawn('bob', { harness: 'acp' }, '--acp-command', 'gemini', '--permissions', 'full')
  // Gemini CLI ends a turn of identical calls by itself, so each carries a time.
  const step = () => ({ shell: `true ${new Date().toISOString()}; echo nothing yet` })
  team.script((request) => (whispersIn(request) > 0 ? { say: 'Stopped.' } : step()))
  expect((await team.ask('@bob wait for it')).text).toBe('Stopped.')
  expect(await findings(team)).toMatchObject([{ heard: true }, { heard: true }])
  expect(team.requests.at(-1).prompt).toContain('attempt="2"')
})

test('pausing everyone ends running commands, an interrupt drops the work, and a frozen harness is restarted', async () => {
  const team = await startTeam({ env: { BULLPEN_INTERRUPT_SECONDS: '3', BULLPEN_STOP_GRACE_SECONDS: '0.2' } })
  await team.spawn('bob', CODEX, '--permissions', 'full')
  let builds = 0
  team.script(({ prompt, results }) => {
    if (prompt.includes('still there')) return { say: 'Yes.' }
    // Codex asks its model again about a command that is slow.
    return results.length > 0 ? gate().opened : { shell: `echo $$ > pid${++builds}; exec sleep 600` }
  })
  const command = async (build: number) => {
    const read = () => readFileSync(join(team.repo, `pid${build}`), 'utf8')
    await expect.poll(read).toMatch(/\d\n/)
    return Number(read())
  }
  const sent = await team.owner.send('#app', '@bob build')
  const first = await command(1)
  await team.json(['pause', '--all'])
  await statusOf(team).toBe('paused')
  await expect.poll(() => isRunning(first)).toBe(false)

  await team.json(['resume', '--all'])
  const second = await command(2)
  const { pid, sessionId } = await team.agent('bob')
  // Codex is a launcher and the program that it starts, in one process group.
  process.kill(-pid, 'SIGSTOP')
  expect(await team.json(['interrupt', 'bob'])).toMatchObject({ interrupted: true })
  expect([await isRunning(pid), await isRunning(second)]).toEqual([false, false])
  expect(await team.owner.deliveries(sent)).toMatchObject([{ state: 'acked' }])
  expect((await team.ask('@bob still there?')).text).toBe('Yes.')
  expect((await team.agent('bob')).sessionId).toBe(sessionId)
})

test('a quota spends no attempt and ends by itself, a budget holds, and a webhook outlives its receiver and the hub', async () => {
  const env = {
    BULLPEN_MAX_ATTEMPTS: '1',
    BULLPEN_QUOTA_RETRY_SECONDS: '1',
    BULLPEN_WEBHOOK_RETRY_SECONDS: '0.2',
    BULLPEN_WEBHOOK_MAX_RETRY_SECONDS: '0.2',
    BULLPEN_WEBHOOK_TIMEOUT_SECONDS: '5',
  }
  const team = await startTeam({ env })
  await team.spawn('bob', CODEX)
  await aQuotaAndABudgetHold(team)
  await aWebhookArrivesAfterTheHubWasKilled(team)
})

async function aQuotaAndABudgetHold(team) {
  await team.json(['budget', 'set', 'tokens=1k', '--agent', 'bob', '--total'])
  team.script(() =>
    team.requests.length === 1 ? { quota: { resetsInSeconds: 2 } } : { say: 'Done.', usage: { inputTokens: 1000 } },
  )
  expect((await team.ask('@bob work')).text).toBe('Done.')
  expect((await team.owner.read('#alerts'))[0].text).toContain("the provider's limit is reached")

  const sent = await team.owner.send('#app', '@bob more')
  expect(sent.deliveries).toMatchObject([{ state: 'held', reason: expect.stringContaining("bob's budget is used up") }])
  const [{ id }] = await team.json(['escalations'])
  await team.json(['resolve', id, 'raise'])
  await team.answerTo(sent)
  expect(team.requests).toHaveLength(3)
  const [budget] = await team.owner.call('budgets.list', {})
  await team.owner.call('budgets.remove', { id: budget.id })
}

async function aWebhookArrivesAfterTheHubWasKilled(team) {
  const receiver = await startReceiver()
  const { secret } = await team.json(['webhook', 'add', 'ops'], { stdin: `${receiver.url}/hush\n` })
  receiver.answer = () => 'drop'
  await team.ask('@bob hello')
  await expect
    .poll(() => team.owner.call('webhooks.list', {}))
    .toMatchObject([{ waiting: 1, lastError: expect.any(String) }])
  await team.hub.stop('SIGKILL')

  receiver.answer = () => [200]
  await team.restart()
  await expect.poll(() => team.owner.call('webhooks.list', {})).toMatchObject([{ waiting: 0, lastError: null }])
  const { raw, headers } = receiver.requests.at(-1)
  expect(new Webhook(secret).verify(raw, headers)).toMatchObject({
    type: 'agent_complete',
    text: 'bob answered in #app: Done.',
  })
  expect(headers['webhook-id']).toBe(receiver.requests[0].headers['webhook-id'])
  expect(await team.json(['webhook', 'test'])).toMatchObject([{ ok: true }])
}
