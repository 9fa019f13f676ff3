import { rmSync } from 'node:fs'
import { join } from 'node:path'
import { getProgram } from '../../harnesses/index.ts'
import type { AgentSpec } from '../../protocol/core/agent.ts'
import { BullpenError } from '../../protocol/core/errors.ts'
import { Confinement } from '../../runner/confinement.ts'
import { launchPlan } from '../../runner/launch.ts'
import type { Machine } from '../../runner/machine.ts'
import { ConfinedTurns } from '../../terminal/confined-turns.ts'
import type { Plan } from '../../terminal/program.ts'
import { runInTerminal } from '../../terminal/run.ts'
import type { SeatOptions, Ticket, Venue } from '../../terminal/seat.ts'
import { MAIN } from '../background.ts'
import type { Shell } from '../shell.ts'
import { UsageError } from '../shell.ts'
import { toolbox } from './toolbox.ts'
import { machineAt, projectAt } from './venue.ts'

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

/** Opens the seated member's harness on this terminal, and gives its exit code. The seat is left whatever happens. */
export async function host(
  shell: Shell,
  venue: Venue,
  ticket: Ticket,
  args: string[],
  options: SeatOptions = {},
): Promise<number> {
  let directory: string | undefined
  let plan: Plan | undefined
  try {
    const { machine, ...place } = await machineAt(shell, venue)
    directory = place.directory
    const link = join(directory, 'host.sock')
    plan = {
      ...(ticket.kind === 'own' ? asThePerson(shell, ticket) : await asTheAgent(machine, ticket)),
      resume: ticket.sessionId,
      args,
      directory,
      link,
      teamServer: { command: process.execPath, args: [MAIN, 'mcp', '--link', link] },
      processes: machine.processes,
    }
    return await runInTerminal({ venue, ticket, plan, toolbox, ...options })
  } catch (error) {
    await venue.client.call('hosts.leave', { hostId: ticket.hostId }).catch(() => undefined)
    throw error
  } finally {
    await plan?.agent?.turns.close()
    if (directory) rmSync(directory, { recursive: true, force: true })
  }
}

/** The person keeps their settings and their forge tokens. Only Bullpen's own credentials are held back. */
function asThePerson(shell: Shell, { spec }: Ticket) {
  const kept = Object.entries(shell.env).filter(([name]) => !/^BULLPEN_(TOKEN|DATABASE_URL)$/.test(name))
  return {
    program: terminalProgram(shell, spec),
    spec,
    env: Object.fromEntries(kept) as Plan['env'],
    agent: undefined,
  }
}

/** The same role, environment and limits as a runner would give it. */
async function asTheAgent(machine: Machine, ticket: Ticket) {
  const { options, confined, role } = launchPlan(machine, ticket.spec, ticket)
  const { program, env, model, effort, permissionMode } = options
  const confinement = await Confinement.open(machine, confined)
  const agent = {
    ...options,
    ...confinement.limits,
    role: [role.text, confinement.guide?.inside].filter(Boolean).join('\n\n'),
    turns: new ConfinedTurns(confinement, machine.grants),
  }
  return { program, spec: { ...ticket.spec, model, effort, permissionMode }, env, agent }
}
