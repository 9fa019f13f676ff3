import type { Command } from 'commander'
import type { Agent } from '../../protocol/core/agent.ts'
import { withRunOptions } from '../runs/commands.ts'
import type { ResumeFlags } from '../runs/resume.ts'
import { isInTurn } from '../shell/agent-status.ts'
import { assertNamesOrAll } from '../shell/input.ts'
import type { Shell } from '../shell/shell.ts'

const TEAM_PAUSED = 'The team is paused: an agent that is spawned before `bullpen resume --all` begins paused.'

export function addPauseCommands(program: Command, shell: Shell): void {
  program
    .command('pause')
    .description("hold an agent's messages until it is resumed; a running turn finishes")
    .argument('[name]')
    .option('--all', 'stop the whole team at once, but for sessions that a person is using; implies --now')
    .option('--now', 'interrupt a running turn; its messages are delivered again after the pause')
    .option('--no-now', 'with --all, let running turns finish')
    .action(async (name: string | undefined, { all, now }: { all?: boolean; now?: boolean }) => {
      assertNamesOrAll(name ? [name] : [], all)
      if (name) return shell.show('agents.pause', { name, now }, showPaused)
      await shell.show('agents.pauseAll', { now }, (agents) => [...agents.map(showPaused), TEAM_PAUSED].join('\n'))
    })

  withRunOptions(program.command('resume'))
    .description('end a pause and deliver what it held, or go on with a run')
    .argument('[name]')
    .option('--all', 'the whole team')
    .option('--run <id>', 'resume that run')
    .action(async (name: string | undefined, flags: ResumeFlags & { all?: boolean; run?: string }) => {
      if (await (await import('../runs/resume.ts')).resumeIfRun(shell, name, flags)) return
      assertNamesOrAll(name ? [name] : [], flags.all)
      if (name) return shell.show('agents.resume', { name }, showResumed)
      const agents = await shell.call('agents.resumeAll', {})
      shell.result(agents, () => agents.map(showResumed).join('\n') || 'There is no agent to resume.')
    })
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
