import { onTestFinished } from 'vitest'
import { BullpenError } from '../../src/protocol/core/errors.ts'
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
  /** Harnesses that pass their check and then do not start. */
  const broken = new Set<string>()

  async function carryOut(call) {
    if (call.kind === 'prepare') {
      const { name: _, ...spec } = { harness: 'claude', ...call.spec }
      const { cwd, permissions = 'edits', permissionMode, maySpawn = false } = spec
      const project = { name: 'app', root: cwd }
      return { spec, project, checkout: cwd, permissions, permissionMode, maySpawn, warnings: [] }
    }
    if (call.kind !== 'start') return {}
    const { token, name, spec } = await runner.call('hosts.take', { hostId, member: call.agentId })
    if (broken.has(spec.harness)) throw new BullpenError('harness_unavailable', 'It exited at once.')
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
        const reply = await carryOut(call).then(
          (result) => ({ result }),
          (error) => ({ error: BullpenError.from(error).toJSON() }),
        )
        await runner.call('hosts.reply', { hostId, callId, ...reply })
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
    broken,
    runner: { ...runner, hostId },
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
