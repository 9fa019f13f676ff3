import { mkdirSync, rmSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { getProgram } from '../../harnesses/index.ts'
import type { AgentSpec } from '../../protocol/agent.ts'
import { BullpenError } from '../../protocol/errors.ts'
import { harnessEnvironment } from '../../runner/environment.ts'
import type { Plan } from '../../terminal/program.ts'
import { prepareTerminalsDirectory } from '../../terminal/rooms.ts'
import { runInTerminal } from '../../terminal/run.ts'
import type { SeatOptions, Ticket, Venue } from '../../terminal/seat.ts'
import { detectChecks } from '../../workspace/checks.ts'
import { Processes } from '../../workspace/processes.ts'
import { MAIN } from '../background.ts'
import type { Shell } from '../shell.ts'
import { toolbox } from './toolbox.ts'
import { projectAt } from './venue.ts'

/** Fails unless the harness has a terminal that we can wake, and is installed. */
export function terminalProgram(shell: Shell, { harness, cwd }: Pick<AgentSpec, 'harness' | 'cwd'>): string {
  if (harness !== 'claude' && harness !== 'codex') {
    throw new BullpenError('invalid_input', `The ${harness} harness has no terminal session.`, 'claude and codex have.')
  }
  const { settings, project } = projectAt(shell, cwd)
  return getProgram(harness, { settings, root: project.root, path: shell.env.PATH })
}

export function assertTerminal(shell: Shell, command: string): void {
  if (!shell.interactive)
    throw new BullpenError('invalid_input', `\`bullpen ${command}\` needs a terminal, and has no --json.`)
}

/** Opens the seated member's harness on this terminal, and gives its exit code. The seat is left whatever happens. */
export async function host(
  shell: Shell,
  venue: Venue,
  ticket: Ticket,
  args: string[],
  options: SeatOptions = {},
): Promise<number> {
  const { stopGraceSeconds } = venue.settings
  let directory: string | undefined
  try {
    directory = join(await prepareTerminalsDirectory(shell.home.root, stopGraceSeconds), String(process.pid))
    mkdirSync(directory, { recursive: true })
    const link = join(directory, 'host.sock')
    const plan: Plan = {
      ...(ticket.kind === 'own' ? asThePerson(shell, ticket) : asTheAgent(shell, ticket)),
      program: terminalProgram(shell, ticket.spec),
      resume: ticket.sessionId,
      args,
      directory,
      link,
      teamServer: { command: process.execPath, args: [MAIN, 'mcp', '--link', link] },
      processes: new Processes(directory, stopGraceSeconds),
    }
    return await runInTerminal({ venue, ticket, plan, toolbox, allowAll: plan.permissions === 'full', ...options })
  } catch (error) {
    await venue.client.call('hosts.leave', { hostId: ticket.hostId }).catch(() => undefined)
    throw error
  } finally {
    if (directory) rmSync(directory, { recursive: true, force: true })
  }
}

/** The person keeps their settings and their forge tokens. Only Bullpen's own credentials are held back. */
function asThePerson({ env }: Shell, { spec }: Ticket) {
  const kept = Object.entries(env).filter(([name]) => !/^BULLPEN_(TOKEN|DATABASE_URL)$/.test(name))
  return { spec, env: Object.fromEntries(kept) as Plan['env'], permissions: undefined, checks: [], secretPaths: [] }
}

function asTheAgent(shell: Shell, { spec }: Ticket) {
  const { settings, project } = projectAt(shell, spec.cwd)
  const { home } = shell
  const defaults = (settings.harness ?? spec.harness) === spec.harness ? settings : undefined
  return {
    spec: { model: defaults?.model, effort: defaults?.effort, cacheTtl: settings.cacheTtl, ...spec },
    env: harnessEnvironment(shell.env, { ...settings.env, ...spec.env, PWD: spec.cwd }),
    permissions: spec.permissions ?? settings.permissions,
    checks: settings.checks ?? detectChecks(project.root),
    secretPaths: [dirname(home.ownerCredential), dirname(home.store), home.settings],
  }
}
