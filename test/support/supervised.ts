import { randomUUID } from 'node:crypto'
import { once } from 'node:events'
import { createServer } from 'node:http'
import { text } from 'node:stream/consumers'
import { onTestFinished } from 'vitest'
import { texts } from './hub.ts'
import { hubWithRunner } from './placed.ts'

const NO_USAGE = { inputTokens: 0, outputTokens: 0, cacheReadTokens: 0, cacheWriteTokens: 0, costUsd: null }

/** A hub whose agents' spend, findings and turns are the test's to report. */
export async function supervisedHub(settings = {}) {
  const team = await hubWithRunner({ dayZone: 'UTC', ...settings })

  async function enrolled(name: string, { project = 'app', account = 'a', mode = 'on' } = {}) {
    const session = await team.spawn(name)
    const { call } = session
    await call('supervision.enrol', { project: { name: project, root: `/${project}` }, account, mode })
    return {
      ...session,
      spend: (usage, more = {}) =>
        call('usage.record', { key: randomUUID(), usage: { ...NO_USAGE, ...usage }, model: 'big', ...more }),
      turn: () => takeTurn(call),
    }
  }
  return { ...team, enrolled, alerts: async () => texts(await team.alice.read('#alerts')) }
}

async function takeTurn(call) {
  const { turn, deliveries, whispers } = await call('turns.claim', {})
  const turnId = turn?.id
  if (turnId) await call('turns.seen', { turnId, deliveryIds: deliveries.map(({ id }) => id) })
  const finish = (outcome) => call('turns.finish', { turnId, outcome })
  const orders = () => call('supervision.orders', { turnId })
  const report = (more = {}) =>
    call('supervision.report', {
      key: randomUUID(),
      turnId,
      source: 'cycle',
      verdict: 'correction',
      text: 'It loops.',
      ...more,
    })
  return {
    texts: deliveries.map(({ message }) => message.text),
    whispers,
    orders,
    report,
    /** Reports, has any whisper heard, and gives what came of it. */
    async strike(more = {}) {
      const { id, action } = await report(more)
      if (action === 'whisper') await call('supervision.heard', { ids: [id] })
      return action
    },
    say: (text: string) => finish({ kind: 'completed', text }),
    fail: (error: string, quota = undefined) => finish({ kind: 'failed', error, quota }),
    stop: () => finish({ kind: 'interrupted' }),
  }
}

/** A webhook receiver on loopback. `answer` gives a status and headers, `drop` to hang up, or `hang` to say nothing. */
export async function startReceiver() {
  const receiver = { url: '', requests: [], answer: (): unknown => [204] }
  const server = createServer(async (request, response) => {
    // The sender may time out, or be killed, in the middle of a request.
    const raw = await text(request).catch(() => undefined)
    if (raw === undefined) return
    const answer = receiver.answer()
    receiver.requests.push({ path: request.url, headers: request.headers, raw, body: JSON.parse(raw), answer })
    if (answer === 'drop') request.socket.destroy()
    else if (answer !== 'hang') response.writeHead(...answer).end()
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(async () => {
    server.closeAllConnections()
    await once(server.close(), 'close')
  })
  receiver.url = `http://127.0.0.1:${server.address().port}`
  return receiver
}
