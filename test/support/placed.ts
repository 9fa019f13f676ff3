import { onTestFinished } from 'vitest'
import { startHub } from './hub.ts'

/** A hub whose runner is the test itself: it answers host calls at once, and each agent's turns are the test's to take. */
export async function hubWithRunner(settings = {}) {
  const team = await startHub({ leaseSeconds: 1_000_000, ...settings })
  const runner = team.as(await team.hub.localCredential({ role: 'runner', name: 'runner', token: undefined }))
  const { id: hostId } = await runner.call('hosts.register', { name: 'local' })
  const { seq } = await runner.call('hub.info', {})
  const sessions = {}
  const specs = {}
  const offers: string[] = []

  async function carryOut(call) {
    if (call.kind === 'prepare') {
      const { name: _, ...spec } = { harness: 'claude', ...call.spec }
      const { cwd, permissions = 'edits', permissionMode, maySpawn = false } = spec
      const project = { name: 'app', root: cwd }
      return { spec, project, checkout: cwd, permissions, permissionMode, maySpawn, warnings: [] }
    }
    if (call.kind !== 'start') return {}
    const { token, name, spec } = await runner.call('hosts.take', { hostId, member: call.agentId })
    const session = team.as(token)
    await session.call('agents.report', { state: 'ready', permissions: spec.permissions ?? 'edits' })
    sessions[name] = { ...session, wake: () => wake(session), id: call.agentId }
    specs[name] = spec
  }

  const stopping = new AbortController()
  const following = (async () => {
    for await (const event of runner.client.events({ after: seq, signal: stopping.signal })) {
      if (event.type === 'turn.offered') offers.push(event.memberId)
      if (event.type !== 'host.called') continue
      for (const { id: callId, call } of await runner.call('hosts.calls', { hostId })) {
        await runner.call('hosts.reply', { hostId, callId, result: await carryOut(call) })
      }
    }
  })()
  onTestFinished(async () => {
    stopping.abort()
    await following
  })

  return {
    ...team,
    specs,
    sessions,
    offers,
    async spawn(name: string, options = {}) {
      await team.alice.call('agents.spawn', { name, cwd: '/app', ...options })
      return sessions[name]
    },
    agent: async (name: string) => (await team.alice.call('agents.list', {})).find((agent) => agent.name === name),
  }
}

async function wake({ call }) {
  const { turn, deliveries } = await call('turns.claim', {})
  const seen = deliveries.map(({ id }) => id)
  return {
    texts: deliveries.map(({ message }) => message.text),
    say: (text: string) => call('turns.finish', { turnId: turn.id, seen, outcome: { kind: 'completed', text } }),
  }
}
