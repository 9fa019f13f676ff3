import { mkdirSync } from 'node:fs'
import { join } from 'node:path'
import { onTestFinished } from 'vitest'
import { homePaths } from '../../src/config/home.ts'
import { type CombinedHooks, combineHooks } from '../../src/runner/core/combine-hooks.ts'
import { memory } from '../../src/runner/features/memory/index.ts'
import { skills } from '../../src/runner/features/skills/index.ts'
import { promptsFrom } from '../../src/runner/machine/prompts.ts'
import { librariesAt } from '../../src/server/libraries.ts'
import { temporaryDirectory } from './files.ts'
import { startHub } from './hub.ts'

export const skill = (description: string, more = '', body = 'Steps.') =>
  `---\ndescription: ${description}\n${more}---\n${body}\n`

/** The same text as editors on other systems save it. */
export const SAVED_AS: Record<string, (text: string) => string | Buffer> = {
  'with a BOM': (text) => `\ufeff${text}`,
  'with CRLF': (text) => text.replaceAll('\n', '\r\n'),
  'as UTF-16LE': (text) => Buffer.from(`\ufeff${text.replaceAll('\n', '\r\n')}`, 'utf16le'),
  'as UTF-16BE': (text) => Buffer.from(`\ufeff${text}`, 'utf16le').swap16(),
}

/** An empty home and an empty project. */
export function places() {
  const directory = temporaryDirectory()
  const repo = join(directory, 'app')
  mkdirSync(join(repo, '.git'), { recursive: true })
  return { directory, repo, home: homePaths({ BULLPEN_HOME: join(directory, 'home') }) }
}

/** A hub, and a runner with real memories and skills but no harness: the test takes each agent's turns. */
export async function learningTeam(given = {}) {
  const { directory, repo, home } = places()
  const team = await startHub({ leaseSeconds: 1_000_000, ...given })
  const warnings: string[] = []
  const log = { info() {}, error() {}, warn: (_fields, message) => warnings.push(message) }
  const machine = { ...librariesAt(home), settings: team.settings, log }
  const runner = team.as(await team.hub.localCredential({ role: 'runner', name: 'runner', token: undefined }))
  const { id: hostId } = await runner.call('hosts.register', { name: 'local' })
  const { seq } = await runner.call('hub.info', {})
  const leases = new Map()
  const opened: CombinedHooks[] = []

  async function carryOut(call) {
    if (call.kind === 'memory') return memory.sessionCalls.memory(call, machine)
    if (call.kind === 'skills') return skills.sessionCalls.skills(call, machine)
    if (call.kind === 'prepare') {
      const { name: _, ...spec } = { harness: 'claude', ...call.spec }
      const project = { name: 'app', root: spec.cwd }
      return { spec, project, checkout: spec.cwd, permissions: 'edits', maySpawn: false, warnings: [] }
    }
    if (call.kind !== 'start') return {}
    const lease = await runner.call('hosts.take', { hostId, member: call.agentId })
    await team.as(lease.token).call('agents.report', { state: 'ready' })
    leases.set(call.agentId, { ...lease, memberId: call.agentId })
  }

  const stopping = new AbortController()
  const answering = new Map()
  const following = (async () => {
    for await (const event of runner.client.events({ after: seq, signal: stopping.signal })) {
      if (event.type !== 'host.called') continue
      for (const { id: callId, call } of await runner.call('hosts.calls', { hostId })) {
        if (answering.has(callId)) continue
        const outcome = carryOut(call).then(
          (result) => ({ result }),
          (error) => ({ error: { code: error.code, message: error.message, hint: error.hint ?? null } }),
        )
        answering.set(
          callId,
          outcome.then((reply) => runner.call('hosts.reply', { hostId, callId, ...reply })),
        )
      }
    }
  })()
  onTestFinished(async () => {
    stopping.abort()
    await Promise.all([following, ...answering.values(), ...opened.map((hooks) => hooks.close())])
  })

  function open(lease, { resumed = false, isTerminal = false, takesSkills = !isTerminal } = {}) {
    const session = team.as(lease.token)
    const agent = { ...lease, machine, hub: session.call, isTerminal, takesSkills }
    const each = [memory, skills].flatMap((feature) => feature.session(agent) ?? [])
    const hooks = combineHooks(each, (error) => warnings.push(String(error)))
    opened.push(hooks)
    if (!isTerminal) hooks.onOpened({ id: 'session', resumed })
    let fresh = true
    const claim = async (text: string, from = team.alice) => {
      await from.send('#team', `@${lease.name} ${text}`)
      return session.call('turns.claim', {})
    }
    return {
      ...session,
      hooks,
      skillsRoot: each.at(-1)?.skillsRoot,
      claim,
      id: lease.memberId,
      home: join(home.agentHomes, lease.memberId),
      memory: join(home.agentHomes, lease.memberId, 'memory'),
      write: (path: string, text: string, mode = 'append') => session.call('memory.write', { path, text, mode }),
      /** Takes a whole turn, and gives what memory and skills added to its briefing. */
      async briefing(text: string, from = team.alice) {
        const wake = await claim(text, from)
        const added = await hooks.section({ hub: session.call, prompts: promptsFrom(home.prompts), wake, fresh })
        fresh = false
        await hooks.observe({ type: 'received', promptId: 'prompt' })
        const seen = wake.deliveries.map(({ id }) => id)
        await session.call('turns.finish', { turnId: wake.turn.id, seen, outcome: { kind: 'completed', text: '' } })
        await hooks.observe({ type: 'turn-ended', outcome: { kind: 'completed', text: '' }, more: false })
        return added ?? ''
      },
      compact() {
        hooks.observe({ type: 'compacted' })
        fresh = true
      },
      reopen: (options) => hooks.close().then(() => open(lease, options)),
    }
  }

  return {
    ...team,
    directory,
    repo,
    home,
    runner,
    warnings,
    async spawn(name: string, spec = {}, options = {}) {
      const { id } = await team.alice.call('agents.spawn', { name, cwd: repo, ...spec })
      return open(leases.get(id), options)
    },
  }
}
