import { rmSync } from 'node:fs'
import { join } from 'node:path'
import { getProgram } from '../../harnesses/index.ts'
import type { AgentSpec } from '../../protocol/core/agent.ts'
import { BullpenError } from '../../protocol/core/errors.ts'
import { launchPlan } from '../../runner/core/launch.ts'
import type { Machine } from '../../runner/machine/machine.ts'
import { Confinement } from '../../runner/sandbox/confinement.ts'
import { ConfinedTurns } from '../../terminal/confined-turns.ts'
import type { HubConnection, TerminalLease } from '../../terminal/hub-connection.ts'
import type { Plan } from '../../terminal/program.ts'
import { runInTerminal } from '../../terminal/run.ts'
import type { HostOptions } from '../../terminal/session.ts'
import { projectAt } from '../projects/project.ts'
import { MAIN } from '../shell/installation.ts'
import { type Shell, UsageError } from '../shell/shell.ts'
import { machineAt } from './hub-connection.ts'
import { teamTools } from './team-tools.ts'

/** Fails unless the harness has a terminal that we can wake, and is installed. */
export function terminalProgram(shell: Shell, { harness, cwd }: Pick<AgentSpec, 'harness' | 'cwd'>): string {
  if (harness !== 'claude' && harness !== 'codex') {
    throw new BullpenError('invalid_input', `The ${harness} harness has no terminal session.`, 'claude and codex have.')
  }
  const { settings, project } = projectAt(shell, cwd)
  return getProgram(harness, { settings, root: project.root, path: shell.env.PATH })
}

export function assertTerminal(shell: Shell, command: string): void {
  if (!shell.interactive) throw new UsageError(`\`bullpen ${command}\` needs a terminal, and has no --json.`)
}

/** Opens the member's harness on this terminal, and gives its exit code. The lease is given up whatever happens. */
export async function host(
  shell: Shell,
  connection: HubConnection,
  lease: TerminalLease,
  args: string[],
  options: HostOptions = {},
): Promise<number> {
  let directory: string | undefined
  let plan: Plan | undefined
  try {
    const { machine, ...place } = await machineAt(shell, connection)
    directory = place.directory
    const link = join(directory, 'host.sock')
    const { launched, ...who } = lease.kind === 'own' ? asThePerson(shell, lease) : await asTheAgent(machine, lease)
    plan = {
      ...who,
      resume: lease.sessionId,
      args,
      directory,
      link,
      teamServer: { command: process.execPath, args: [MAIN, 'mcp', '--link', link] },
      processes: machine.processes,
    }
    return await runInTerminal({ connection, lease, plan, teamTools, launched, ...options })
  } catch (error) {
    await connection.client.call('hosts.leave', { hostId: lease.hostId }).catch(() => undefined)
    throw error
  } finally {
    await plan?.agent?.turns.close()
    if (directory) rmSync(directory, { recursive: true, force: true })
  }
}

/** The person keeps their settings and their forge tokens. Only Bullpen's own credentials are held back. */
function asThePerson(shell: Shell, { spec }: TerminalLease) {
  const kept = Object.entries(shell.env).filter(([name]) => !/^BULLPEN_(TOKEN|DATABASE_URL)$/.test(name))
  return {
    program: terminalProgram(shell, spec),
    spec,
    env: Object.fromEntries(kept) as Plan['env'],
    agent: undefined,
    launched: undefined,
  }
}

/** The same role, environment and limits as a runner would give it. */
async function asTheAgent(machine: Machine, lease: TerminalLease) {
  const { options, confined, role, project } = launchPlan(machine, lease.spec, lease)
  const { program, env, model, effort, permissionMode } = options
  const confinement = await Confinement.open(machine, confined)
  const agent = {
    ...options,
    ...confinement.limits,
    role: [role.text, confinement.guide?.inside].filter(Boolean).join('\n\n'),
    turns: new ConfinedTurns(confinement, machine.grants),
  }
  return {
    program,
    spec: { ...lease.spec, model, effort, permissionMode },
    env,
    agent,
    launched: { machine, project, launch: options },
  }
}
