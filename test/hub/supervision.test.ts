import { describe, expect, test } from 'vitest'
import { texts, woken } from '../support/hub.ts'
import { refused } from '../support/refusal.ts'
import { supervisedHub } from '../support/supervised.ts'

async function working(settings = {}) {
  const team = await supervisedHub(settings)
  const bob = await team.enrolled('bob')
  const sent = await team.alice.send('#app', '@bob fix it')
  const status = async () => (await team.alice.call('agents.vitals', {}))[0].supervision
  return { ...team, bob, sent, status, turn: await bob.turn() }
}

async function stuck() {
  const team = await working()
  await team.turn.strike({ source: 'model', verdict: 'escalate' })
  return team
}

describe('the ladder', () => {
  test('two whispers, from the rules or the model, then a pause that interrupts and one alert', async () => {
    const { alice, bob, turn, sent, alerts, agent, status } = await working()
    const first = await turn.report({ key: 'once' })
    expect(await turn.report({ key: 'once' })).toEqual(first)
    expect(await turn.orders()).toMatchObject({ interrupt: false, whispers: [{ id: first.id, text: 'It loops.' }] })
    await bob.call('supervision.heard', { ids: [first.id] })
    expect(await turn.strike({ source: 'model', verdict: 'think_deeper', text: 'Why?' })).toBe('whisper')
    expect(await status()).toEqual({ mode: 'on', state: 'corrected', strikes: 2 })
    const feed = await alice.call('activity.list', { agent: 'bob' })
    expect(feed).toMatchObject([{ kind: 'whisper', text: 'supervisor: It loops.' }, { kind: 'whisper' }])
    expect([await alerts(), texts(await alice.read('#app'))]).toEqual([[], ['@bob fix it']])

    expect([await turn.strike(), await turn.strike()]).toEqual(['pause', 'none'])
    expect(await turn.orders()).toMatchObject({ interrupt: true, whispers: [] })
    await turn.stop()
    expect((await bob.turn()).texts).toEqual([])
    expect(await agent('bob')).toMatchObject({ status: 'paused', detail: 'It loops. 2 whispers did not help.' })
    expect(await alice.deliveries(sent)).toMatchObject([{ state: 'held', attempts: 0 }])
    expect(await alerts()).toEqual([expect.stringContaining('"@bob resume"')])
    expect(await alice.call('escalations.list', {})).toMatchObject([
      { kind: 'stuck', agent: 'bob', actions: ['resume', 'abort'] },
    ])
  })

  test("progress or a finished turn clears the count; the model's ok clears only its own; an error is no ok", async () => {
    const { alice, bob, turn, status } = await working()
    const byModel = (verdict, more = {}) => turn.strike({ source: 'model', verdict, ...more })
    await byModel('correction')
    expect(await byModel('error')).toBe('none')
    expect((await status()).strikes).toBe(1)
    await byModel('ok')
    expect((await status()).strikes).toBe(0)
    await turn.strike()
    expect(await byModel('correction', { counts: false })).toBe('whisper')
    await byModel('ok')
    expect((await status()).strikes).toBe(1)
    await bob.call('supervision.recovered', {})
    expect([await turn.strike(), await turn.strike()]).toEqual(['whisper', 'whisper'])
    await turn.say('fixed')
    expect(await byModel('escalate')).toBe('none')
    expect(await status()).toMatchObject({ state: 'watching', strikes: 0 })
    expect((await alice.call('supervision.findings', { agent: 'bob' }))[1]).toMatchObject({ verdict: 'error' })
  })

  test('a whisper that cannot get into the turn opens the next, which a second finding brings about', async () => {
    const { bob, turn } = await working()
    await turn.report({ text: 'One.' })
    expect((await turn.orders()).interrupt).toBe(false)
    await turn.report({ text: 'Two.' })
    expect((await turn.orders()).interrupt).toBe(true)
    await turn.stop()
    const next = await bob.turn()
    expect([next.texts, texts(next.whispers)]).toEqual([['@bob fix it'], ['One.', 'Two.']])
    expect(await next.strike()).toBe('pause')
  })

  test('a long call is reported and left to run', async () => {
    const { turn, alerts } = await working({ whispersBeforePause: 0 })
    expect(await turn.strike({ source: 'long-call' })).toBe('alert')
    expect(await turn.orders()).toMatchObject({ interrupt: false, whispers: [] })
    expect(await alerts()).toEqual([expect.stringContaining('bullpen interrupt bob')])
  })

  test('failed turns in a row climb it too', async () => {
    const { bob, turn, advance, agent } = await working({ maxAttempts: 20, failedTurnsInARow: 2 })
    let next = turn
    for (let failures = 1; failures <= 6; failures++) {
      expect((await agent('bob')).paused).toBe(false)
      await next.fail('overloaded')
      advance(3600)
      next = await bob.turn()
    }
    expect(await agent('bob')).toMatchObject({
      status: 'paused',
      detail: expect.stringContaining('6 turns in a row failed'),
    })
  })

  test('an owner switches supervision for one agent, and nobody else does', async () => {
    const { alice, bob, turn } = await working()
    const set = async (mode) => (await alice.call('supervision.set', { name: 'bob', mode })).supervision
    await refused(bob.call('supervision.set', { name: 'bob', mode: 'off' }), 'forbidden')
    await refused(alice.call('supervision.recovered', {}), 'forbidden')
    expect(await set('off')).toMatchObject({ state: 'off' })
    expect(await turn.strike()).toBe('none')
    await set('rules')
    expect([await turn.strike({ source: 'model' }), await turn.strike()]).toEqual(['none', 'whisper'])
    expect(await set('default')).toMatchObject({ mode: 'on', state: 'watching' })
  })

  test("a person's own session is never paused, held or interrupted", async () => {
    const { alice, as } = await supervisedHub({ failedTurnsInARow: 1, whispersBeforePause: 0 })
    const mine = as(
      (await alice.call('hosts.openTerminal', { name: 'mine', kind: 'own', spec: { harness: 'claude', cwd: '/app' } }))
        .token,
    )
    await alice.call('budgets.set', { limits: { turns: 1 } })
    await alice.send('@mine', 'one')
    const { turn } = await mine.call('turns.claim', {})
    await mine.call('turns.finish', { turnId: turn.id, outcome: { kind: 'failed', error: 'no' } })
    expect(await alice.call('agents.pauseAll', {})).toEqual([])
    await refused(alice.call('agents.interrupt', { name: 'mine' }), 'conflict', 'terminal')
    expect((await alice.send('@mine', 'two')).deliveries).toMatchObject([{ state: 'pending' }])
  })
})

describe('what follows a pause', () => {
  test('"@bob resume" from a person is consumed, and gives the work back with their advice', async () => {
    const { alice, add, enrolled, bob, turn, status } = await stuck()
    await turn.stop()
    const cat = await enrolled('cat')
    expect((await cat.send('#team', '@bob resume')).deliveries).toMatchObject([{ state: 'held' }])
    const [{ id }] = await alice.call('escalations.list', {})
    await refused(cat.call('escalations.resolve', { id, action: 'resume' }), 'forbidden', 'Only a person')

    const pat = await add('pat', 'human')
    expect(woken(await pat.send('#alerts', 'Bob: Resume, try the other port'))).toEqual([])
    const next = await bob.turn()
    expect(next.texts).toEqual(['@bob fix it'])
    expect(next.whispers).toMatchObject([{ from: 'pat', text: 'try the other port' }])
    expect(await status()).toMatchObject({ state: 'watching', strikes: 0 })
    await refused(alice.call('escalations.resolve', { id, action: 'abort' }), 'conflict', 'pat resumed bob')
    expect(woken(await pat.send('#app', '@bob resume'))).toEqual(['bob'])
  })

  test.each(['before', 'after'])('an abort %s the turn has ended drops that work and no other', async (when) => {
    const { alice, bob, turn, sent } = await stuck()
    await alice.send('#app', '@bob something else')
    if (when === 'after') await turn.stop()
    expect(woken(await alice.send('@bob', 'abort'))).toEqual([])
    await turn.stop()
    expect(await alice.deliveries(sent)).toMatchObject([
      { state: 'acked', owed: false, reason: expect.stringContaining('aborted') },
    ])
    expect((await bob.turn()).texts).toEqual(['@bob something else'])
  })

  test('a plain resume or archiving the agent also ends the escalation', async () => {
    const { alice, bob, turn, sweep } = await stuck()
    await turn.stop()
    await alice.call('agents.resume', { name: 'bob' })
    expect(await alice.call('escalations.list', {})).toEqual([])
    await (await bob.turn()).strike({ source: 'model', verdict: 'escalate' })
    await alice.call('members.archive', { name: 'bob' })
    await sweep()
    expect(await alice.call('escalations.list', {})).toEqual([])
  })

  test("pausing everyone interrupts and keeps the work, and only an owner's word ends that", async () => {
    const { alice, add, bob, turn, enrolled } = await working()
    await enrolled('cat')
    expect(await alice.call('agents.pauseAll', {})).toMatchObject([{ paused: true }, { status: 'paused' }])
    expect((await turn.orders()).interrupt).toBe(true)
    await turn.fail('killed')
    const pat = await add('pat', 'human')
    expect((await pat.send('#app', '@bob resume')).warnings).toEqual(['Only an owner can resume bob.'])
    await alice.send('#app', '@bob resume')
    expect((await bob.turn()).texts).toEqual(['@bob fix it'])
    expect(await alice.call('agents.resumeAll', {})).toMatchObject([{ name: 'cat', paused: false }])
  })

  test.each(['together', 'one by one'])('newcomers join a pause of the team until it is resumed %s', async (how) => {
    const { alice, enrolled } = await supervisedHub()
    await alice.call('agents.pauseAll', {})
    await enrolled('bob')
    expect((await alice.send('#app', '@bob go')).deliveries).toMatchObject([{ state: 'held' }])
    await (how === 'together' ? alice.call('agents.resumeAll', {}) : alice.call('agents.resume', { name: 'bob' }))
    await enrolled('cat')
    expect(await alice.call('agents.list', {})).toMatchObject([{ paused: false }, { paused: false }])
  })
})

describe('an interrupt', () => {
  const halted = (turn) => expect.poll(async () => (await turn.orders()).interrupt).toBe(true)

  test('drops the work, tells an agent that waits for it, and keeps what the model had not seen', async () => {
    const { alice, enrolled } = await supervisedHub()
    const [bob, cat] = [await enrolled('bob'), await enrolled('cat')]
    await alice.send('@cat', 'delegate')
    const asking = await cat.turn()
    await cat.send('#app', '@bob do it')
    await asking.say('[silent]')
    const turn = await bob.turn()
    await alice.send('#app', '@bob and then this')
    await bob.call('turns.claim', {})
    await refused(cat.call('agents.interrupt', { name: 'bob' }), 'forbidden')

    const interrupting = alice.call('agents.interrupt', { name: 'bob' })
    await halted(turn)
    await turn.stop()
    expect(await interrupting).toMatchObject({ interrupted: true, status: 'idle', paused: false })
    expect((await cat.turn()).texts).toEqual([expect.stringMatching(/bob will not answer m\d+: alice interrupted it/)])
    expect((await bob.turn()).texts).toEqual(['@bob and then this'])
  })

  test('holds though the host goes before it has obeyed', async () => {
    const { alice, turn, sent } = await working()
    const interrupting = alice.call('agents.interrupt', { name: 'bob' })
    await halted(turn)
    await alice.call('agents.stop', { name: 'bob' })
    await interrupting
    expect(await alice.deliveries(sent)).toMatchObject([{ state: 'acked' }])
  })

  test('of one conversation drops what waits there, and leaves a turn elsewhere alone', async () => {
    const { alice, turn } = await working()
    const sent = await alice.send('#app', '@bob a run', { title: 'Run' })
    expect(await alice.call('agents.interrupt', { name: 'bob', in: sent.threadId })).toMatchObject({
      interrupted: false,
    })
    expect(await alice.deliveries(sent)).toMatchObject([{ state: 'acked' }])
    expect((await turn.orders()).interrupt).toBe(false)
  })
})

test("the roster has each agent's context fill, and for owners its current action", async () => {
  const { alice, bob, turn } = await working()
  const context = { tokens: 5000, windowTokens: 200_000 }
  await bob.call('supervision.measured', { context })
  await bob.call('activity.append', {
    entries: [
      { kind: 'tool', text: 'Bash: make' },
      { kind: 'result', text: 'ok' },
    ],
  })
  expect(await alice.call('agents.vitals', {})).toMatchObject([{ name: 'bob', context, action: 'Bash: make' }])
  expect(await bob.call('agents.vitals', {})).toMatchObject([{ action: null }])
  await turn.say('done')
  expect(await alice.call('agents.vitals', {})).toMatchObject([{ action: null }])
})
