import { afterEach, expect, test, vi } from 'vitest'
import { Settings } from '../../src/protocol/settings.ts'
import { supervise } from '../../src/runner/features/supervision/supervise.ts'
import { readVerdict } from '../../src/runner/features/supervision/verdict.ts'

const MINUTE = 60_000

afterEach(() => void vi.useRealTimers())

/** The watcher of one session, on a clock that the test moves. */
function watched() {
  vi.useFakeTimers()
  const orders = { mode: 'rules', interrupt: false, asking: false, whispers: [] }
  const calls = []
  const interventions = { isWhispering: false, poll: async () => true }
  const hub = async (name, input) => {
    calls.push({ name, ...input })
    return name === 'supervision.orders' ? orders : { action: 'whisper' }
  }
  const project = { settings: Settings.parse({}) }
  const agent = { hub, project, activity: { flush: async () => {} }, enqueue: (job) => job() }
  const { observe, onTurnStarted } = supervise(agent, interventions)
  const call = (callId, input) => observe({ type: 'tool-call', tool: 'Bash', summary: input, input, callId })
  const result = (callId, text) => observe({ type: 'tool-result', text, failed: false, callId })
  return {
    ...{ orders, calls, interventions, observe, call, result },
    start: () => onTurnStarted('turn1'),
    async steps(amount, input = (_) => 'ls') {
      for (let n = 0; n < amount; n++) await call('c', input(n)).then(() => result('c', 'same'))
    },
    found: () => calls.filter(({ name }) => name === 'supervision.report').map(({ source }) => source),
  }
}

test('a silent turn is found by the clock, and an idle day holds no timer and makes no call', async () => {
  const { start, observe, found, calls } = watched()
  start()
  await vi.advanceTimersByTimeAsync(9 * MINUTE)
  await observe({ type: 'text', text: 'Thinking.' })
  await vi.advanceTimersByTimeAsync(10 * MINUTE - 1)
  expect(found()).toEqual([])
  await vi.advanceTimersByTimeAsync(11 * MINUTE)
  expect(found()).toEqual(['silence', 'silence'])

  await observe({ type: 'turn-ended', outcome: { kind: 'interrupted' }, more: false })
  calls.length = 0
  await vi.advanceTimersByTimeAsync(24 * 60 * MINUTE)
  expect([vi.getTimerCount(), calls]).toEqual([0, []])
})

test('a laptop that slept, a wait for an approval and a long build are no silence', async () => {
  const { start, observe, call, orders, found } = watched()
  start()
  vi.setSystemTime(Date.now() + 8 * 60 * MINUTE)
  await vi.advanceTimersByTimeAsync(MINUTE)
  await call('c', 'make world')
  await observe({ type: 'permission-asked', requestId: 'r', tool: 'Bash', summary: '', detail: '' })
  orders.asking = true
  await vi.advanceTimersByTimeAsync(5 * 60 * MINUTE)
  orders.asking = false
  await vi.advanceTimersByTimeAsync(119 * MINUTE)
  expect(found()).toEqual([])
  await vi.advanceTimersByTimeAsync(5 * 60 * MINUTE)
  expect(found()).toEqual(['long-call'])
})

test('steps count against a whisper only once it is heard, and a stretch of progress is a recovery', async () => {
  const { start, steps, interventions, found, calls } = watched()
  start()
  await steps(4)
  interventions.isWhispering = true
  await steps(10)
  interventions.isWhispering = false
  await steps(3)
  expect(found()).toEqual(['cycle'])
  await steps(1)
  expect(found()).toEqual(['cycle', 'cycle'])
  const hasRecovered = () => calls.some(({ name }) => name === 'supervision.recovered')
  await steps(29, (n) => `cat part${n}`)
  expect(hasRecovered()).toBe(false)
  await steps(1)
  expect(hasRecovered()).toBe(true)
})

test('parallel calls are paired with their own results, and nothing is reported when supervision is off', async () => {
  const { start, call, result, steps, orders, found } = watched()
  start()
  for (let round = 0; round < 3; round++) {
    for (const name of round % 2 ? 'ab' : 'ba') await call(name, `cat ${name}`)
    for (const name of 'ab') await result(name, name)
  }
  expect(found()).toEqual(['cycle'])
  orders.mode = 'off'
  await steps(20)
  await vi.advanceTimersByTimeAsync(60 * MINUTE)
  expect(found()).toEqual(['cycle'])
})

test.each([
  ['{"verdict":"ok","message":""}', 'ok'],
  ['Here:\n```json\n{"verdict": "think_deeper", "message": "Why {x}?"}\n```', 'think_deeper'],
  ['OK', 'error'],
  ['', 'error'],
  ['{"verdict":"fine"}', 'error'],
  ['{"verdict":"correction","message":" "}', 'error'],
  ['{"verdict":"ok"} or {"verdict":"escalate","message":"x"}', 'error'],
])('the reply %j is the verdict %s', (reply, verdict) => expect(readVerdict(reply).verdict).toBe(verdict))
