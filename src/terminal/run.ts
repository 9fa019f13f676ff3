import { randomUUID } from 'node:crypto'
import { aborted } from '../lib/signals.ts'
import { exitCodeOf, start } from '../workspace/exec/exec.ts'
import { prepareClaude } from './claude/prepare.ts'
import { prepareCodex } from './codex/prepare.ts'
import { TerminalHost } from './host.ts'
import type { HubConnection, TerminalLease } from './hub-connection.ts'
import { serveLink } from './link.ts'
import type { Plan } from './program.ts'
import type { HostOptions } from './session.ts'
import type { TeamTools } from './team-tools.ts'

export interface Run extends HostOptions {
  connection: HubConnection
  lease: TerminalLease
  plan: Plan
  teamTools: TeamTools
}

/** Runs an interactive harness on this process's terminal, as the host of its member. Gives its exit code. */
export async function runInTerminal({ connection, lease, plan, teamTools, ...options }: Run): Promise<number> {
  const { agent } = plan
  const prepared = await (plan.spec.harness === 'claude' ? prepareClaude(plan) : prepareCodex(plan))
  const host = new TerminalHost(connection, lease, prepared.terminal, {
    ...options,
    permissions: agent?.permissions,
    // Plan mode only asks before a change, so saying yes would undo it.
    allowsAll: agent?.permissions === 'full' && agent.permissionMode !== 'plan',
    role: [agent?.role, prepared.instructions].filter(Boolean).join('\n\n'),
    turns: agent?.turns,
  })
  let closeLink: (() => void) | undefined
  try {
    closeLink = await serveLink(plan.link, async (request, hungUp) => {
      if (request.kind === 'hook') return prepared.onHook?.(request, hungUp)
      return teamTools.call(host.gone.aborted ? undefined : host, request)
    })
    // What a person leaves running from their own session is theirs, so only an agent's processes are recorded.
    const family = lease.kind === 'own' ? undefined : plan.processes.family()
    const env = { ...plan.env, ...prepared.env, BULLPEN_SESSION: family?.mark ?? randomUUID() }
    const child = start(prepared.program ?? plan.program, prepared.args, { cwd: plan.spec.cwd, env, stdio: 'inherit' })
    host.onStarted(child.pid)
    // A person's own session goes on without the team. Any other must not stay open once another host may have it.
    void aborted(host.gone).then(family?.end ?? (() => host.leave()))
    // The harness has the keyboard, and Ctrl-C reaches it directly.
    process.on('SIGINT', () => undefined).on('SIGQUIT', () => undefined)
    for (const signal of ['SIGTERM', 'SIGHUP'] as const) process.on(signal, family?.end ?? (() => child.kill(signal)))
    return await exitCodeOf(child).finally(family?.end)
  } finally {
    closeLink?.()
    await prepared.close?.()
    await host.leave()
  }
}
