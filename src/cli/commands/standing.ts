import type { Command } from 'commander'
import type { Agent } from '../../protocol/core/agent.ts'
import { describeContext } from '../../protocol/core/context-wording.ts'
import { isInTurn } from '../agent-status.ts'
import type { ResumeFlags } from '../runs/resume.ts'
import { type Shell, UsageError } from '../shell.ts'
import { withRunOptions } from './runs.ts'

const TEAM_PAUSED = 'The team is paused: an agent that is spawned before `bullpen resume --all` begins paused.'

/** The commands that keep a standing team: start, stop, pause and resume, roles, and an agent's context. */
export function addStandingCommands(program: Command, shell: Shell): void {
  program
    .command('start')
    .description('start agents as agents.yaml describes them, or resume stopped ones')
    .argument('[names...]')
    .option('--all', 'every agent in agents.yaml')
    .action(async (names: string[], { all }: { all?: boolean }) => {
      assertNamesOrAll(names, all)
      await (await import('../start.ts')).start(shell, all ? undefined : names)
    })

  program
    .command('stop')
    .alias('shutdown')
    .description("end an agent's session; the member and its inbox remain")
    .argument('[name]')
    .option('--all', 'every agent but those that a person is using')
    .action(async (name: string | undefined, { all }: { all?: boolean }) => {
      assertNamesOrAll(name ? [name] : [], all)
      if (name)
        return shell.result(await shell.during(`Stopping ${name}`, shell.call('agents.stop', { name })), showStopped)
      const agents = await shell.during('Stopping the agents', stopAll(shell))
      shell.result(agents, () => agents.map(showStopped).join('\n') || 'There is no agent to stop.')
    })

  program
    .command('pause')
    .description("hold an agent's messages until it is resumed; a running turn finishes")
    .argument('[name]')
    .option('--all', 'stop the whole team at once, but for sessions that a person is using; implies --now')
    .option('--now', 'interrupt a running turn; its messages are delivered again after the pause')
    .option('--no-now', 'with --all, let running turns finish')
    .action(async (name: string | undefined, { all, now }: { all?: boolean; now?: boolean }) => {
      assertNamesOrAll(name ? [name] : [], all)
      if (name) return shell.result(await shell.call('agents.pause', { name, now }), showPaused)
      const agents = await shell.call('agents.pauseAll', { now })
      shell.result(agents, () => [...agents.map(showPaused), TEAM_PAUSED].join('\n'))
    })

  withRunOptions(program.command('resume'))
    .description('end a pause and deliver what it held, or go on with a run')
    .argument('[name]')
    .option('--all', 'the whole team')
    .option('--run <id>', 'resume that run')
    .action(async (name: string | undefined, flags: ResumeFlags & { all?: boolean; run?: string }) => {
      if (await (await import('../runs/resume.ts')).resumeIfRun(shell, name, flags)) return
      assertNamesOrAll(name ? [name] : [], flags.all)
      if (name) return shell.result(await shell.call('agents.resume', { name }), showResumed)
      const agents = await shell.call('agents.resumeAll', {})
      shell.result(agents, () => agents.map(showResumed).join('\n') || 'There is no agent to resume.')
    })

  const forContext = (command: string, action: 'usage' | 'compact' | 'clear', description: string) =>
    program
      .command(command)
      .description(description)
      .argument('<name>')
      .action(async (name: string, { keep }: { keep?: string }) => {
        const report = await shell.during(
          `Waiting for ${name}'s harness`,
          shell.call('agents.context', { name, action, keep }),
        )
        shell.result(report, () => describeContext(action, report))
      })
  forContext('context', 'usage', "show how full an agent's context is")
  forContext('compact', 'compact', "have an agent's harness summarise its context").option(
    '--keep <text>',
    'what the summary must keep',
  )
  forContext('clear', 'clear', 'give an agent a fresh context; its messages and inbox remain')

  program
    .command('roles')
    .description('list the roles that `spawn --role` can use here')
    .option('--cwd <directory>', 'for the project in that directory')
    .action(async ({ cwd }: { cwd?: string }) => (await import('../roles.ts')).listRoles(shell, cwd ?? '.'))
}

function showPaused(agent: Agent): string {
  const { name, detail } = agent
  const ofItsTurn = detail?.includes('interrupted') ? 'is being interrupted' : 'pauses after this turn'
  const state = isInTurn(agent) ? ofItsTurn : 'is paused'
  return `${name} ${state}. Its messages are held until \`bullpen resume ${name}\`.`
}

function showResumed({ name, status, detail }: Agent): string {
  return `${name} is not paused. It is ${status}${detail ? `: ${detail}` : ''}.`
}

function showStopped({ name }: Agent): string {
  return `${name} is stopped. \`bullpen spawn ${name}\` resumes it with its context.`
}

async function stopAll(shell: Shell): Promise<Agent[]> {
  const own = (await shell.call('hosts.terminals', {})).filter(({ kind }) => kind !== 'spawned')
  const isOurs = ({ id }: Agent) => !own.some(({ memberId }) => memberId === id)
  const running = (await shell.call('agents.list', {})).filter(isOurs).filter(({ status }) => status !== 'stopped')
  return Promise.all(running.map(({ id }) => shell.call('agents.stop', { name: id })))
}

function assertNamesOrAll(names: string[], all: boolean | undefined): void {
  if (names.length > 0 === Boolean(all)) throw new UsageError("Give either an agent's name or --all.")
}
