import { describe, expect, test } from 'vitest'
import { writeFiles } from '../support/files.ts'
import { gate, steps } from '../support/offline.ts'
import { isRunning, startTeam } from '../support/team.ts'

const isCompaction = ({ raw }) => /Respond with TEXT ONLY|CONTEXT CHECKPOINT COMPACTION/.test(raw)
const summarising = (script) => (request) => (isCompaction(request) ? { say: 'SUMMARY-OF-IT' } : script(request))

test('an agent can be stopped in the middle of a compaction', async () => {
  const team = await startTeam()
  const { pid } = await team.spawn('bob', { harness: 'codex' })
  await team.ask('@bob hello')
  team.script(() => gate().opened)
  const compacting = team.error(['compact', 'bob'])
  await expect.poll(async () => (await team.agent('bob')).status).toBe('compacting')
  await team.json(['stop', 'bob'])
  expect((await compacting).message).toBe('bob has been stopped.')
  expect(await isRunning(pid)).toBe(false)
})

describe.each([{ harness: 'claude' }, { harness: 'codex' }])('$harness', (variant) => {
  test('compact is told what to keep, clear forgets, and both restore where things stand', async () => {
    const team = await startTeam()
    writeFiles(team.repo, { notes: 'FILE-CONTENT' })
    team.script(summarising(() => ({ say: 'FIRST-ANSWER', contextTokens: 5000 })))
    const { sessionId } = await team.spawn('bob', variant, '--steer-compact')
    await team.ask('@bob remember the walrus')
    expect((await team.json(['context', 'bob'])).usage.tokens).toBeGreaterThanOrEqual(5000)

    expect(await team.json(['compact', 'bob', '--keep', 'the walrus, says @notes'])).toMatchObject({ state: 'done' })
    const compaction = team.requests.find(isCompaction)
    expect(compaction.raw).toMatch(/commands in play\.\\nthe walrus, says @notes/)
    expect(compaction.raw).not.toContain('FILE-CONTENT')
    await team.ask('@bob and now?')
    expect(team.requests.at(-1).raw).toContain('SUMMARY-OF-IT')
    expect(team.requests.at(-1).prompt).toContain('Where things stand')
    expect((await team.owner.read('#app')).filter(({ author }) => author === 'bob')).toHaveLength(2)
    expect((await team.agent('bob')).sessionId).toBe(sessionId)

    await team.json(['clear', 'bob'])
    await team.ask('@bob anything?')
    expect(team.requests.at(-1).raw).not.toMatch(/SUMMARY-OF-IT|walrus/)
    expect(team.requests.at(-1).prompt).toContain('Where things stand')
    expect((await team.agent('bob')).sessionId).not.toBe(sessionId)
  })

  test('the context tool compacts after the turn and before the next', async () => {
    const team = await startTeam()
    await team.spawn('bob', variant)
    const usage = { hub: 'context', input: { action: 'usage' } }
    team.script(summarising(steps({ hub: 'context', input: { action: 'compact', keep: 'the narwhal' } }, usage)))
    await team.ask('@bob tidy up')
    const { results } = team.requests.findLast((request) => !isCompaction(request))
    expect(results[0]).toContain('will be compacted when this turn ends')
    expect(results[1]).toMatch(/holds \d+ tokens of \d+/)

    team.script(summarising(() => ({ say: 'next' })))
    await team.ask('@bob go on')
    expect(team.requests.at(-1).raw).toContain('SUMMARY-OF-IT')
    expect(team.requests.find(isCompaction).raw).toMatch(/the narwhal.*the narwhal/s)
    const activity = async () => (await team.owner.call('activity.list', { agent: 'bob' })).map(({ text }) => text)
    await expect.poll(activity).toContain('next')
    expect((await activity()).filter((text) => text === 'Context compacted')).toHaveLength(1)
  })

  test('a compaction that fails says so, and the agent carries on', async () => {
    const team = await startTeam()
    await team.spawn('bob', variant)
    await team.ask('@bob hello')
    team.script((request) => (isCompaction(request) ? { fail: 400 } : { say: 'still here' }))
    expect((await team.error(['compact', 'bob'])).message).toMatch(/did not compact: .*script says to fail/s)
    team.script(() => ({ say: 'still here' }))
    expect((await team.ask('@bob well?')).text).toBe('still here')
  })

  test("--steer-compact reaches the harness's own automatic compaction", async () => {
    const team = await startTeam()
    team.script(summarising(() => ({ say: 'full', contextTokens: 990_000 })))
    await team.spawn('bob', variant, '--steer-compact')
    for (const text of ['one', 'two', 'three']) await team.ask(`@bob ${text}`)
    const { raw, prompt } = team.requests.find(isCompaction)
    expect(variant.harness === 'claude' ? prompt : raw).toContain('keep: that you are @bob')
  })

  test('a parked agent has no process, stays parked over a restart, and wakes with its context', async () => {
    const team = await startTeam({ env: { BULLPEN_PARK_MINUTES: '0.005' } })
    writeFiles(team.home, { 'roles/poet.md': 'Speak in verse.' })
    await team.spawn('bob', variant, '--role', 'poet')
    let pid
    team.script(async () => {
      await expect.poll(async () => (pid = (await team.agent('bob')).pid)).toBeTruthy()
      return { say: 'NOTED-IT' }
    })
    await team.ask('@bob remember the walrus')
    expect(team.requests.at(-1).raw).toContain('Speak in verse.')
    const parked = () => expect.poll(() => team.agent('bob')).toMatchObject({ status: 'parked', pid: null })
    await parked()
    expect(await isRunning(pid)).toBe(false)

    const starts = async () =>
      (await team.owner.call('activity.list', { agent: 'bob' })).filter(({ text }) => / session /.test(text)).length
    await team.hub.stop()
    writeFiles(team.home, { 'roles/poet.md': 'Speak in haiku.' })
    await team.restart()
    await parked()
    const before = await starts()
    await team.ask('@bob what was it?')
    expect(team.requests.at(-1).raw).toContain('NOTED-IT')
    expect(team.requests.at(-1).prompt).toMatch(/Your role has changed.*Speak in haiku/s)
    await parked()
    await expect.poll(starts).toBe(before + 1)

    await team.ask('@bob again')
    expect(team.requests.at(-1).prompt).not.toContain('Your role has changed')
  })

  test('an agent is not parked while a command that it left is running', async () => {
    const team = await startTeam({ env: { BULLPEN_PARK_MINUTES: '0.005' } })
    const command = 'until [ -e go ]; do sleep 0.1; done'
    const background = {
      claude: { tool: 'Bash', input: { command, run_in_background: true } },
      codex: { tool: 'exec_command', input: { cmd: command, yield_time_ms: 250 } },
    }[variant.harness]
    team.script((request) => (request.agent === 'bob' ? steps(background)(request) : { say: 'ok' }))
    await team.spawn('bob', variant, '--permissions', 'full')
    await team.ask('@bob serve')
    // By the time that another agent has started, worked and been parked, bob would have been.
    await team.spawn('ann', variant)
    await team.ask('@ann hello')
    await expect.poll(async () => (await team.agent('ann')).status).toBe('parked')
    expect((await team.agent('bob')).status).toBe('idle')
    team.script(() => ({ say: 'ok' }))
    writeFiles(team.repo, { go: '' })
    await expect.poll(async () => (await team.agent('bob')).status).toBe('parked')
  })
})
