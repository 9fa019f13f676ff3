import type { Command } from 'commander'
import { pause } from '../../lib/signals.ts'
import { oneLine } from '../../lib/text.ts'
import { describeContext } from '../../protocol/core/context-wording.ts'
import type { Activity } from '../../protocol/core/records.ts'
import { interruption, limitOption } from '../shell/input.ts'
import { type Shell, UsageError } from '../shell/shell.ts'
import { showAgents, when } from '../shell/wording.ts'

const TAIL_POLL_MS = 300

export function addAgentCommands(program: Command, shell: Shell): void {
  program
    .command('list')
    .description('list agents with their status, branch and directory')
    .action(async () => {
      const [agents, changes] = await Promise.all([
        shell.call('agents.list', {}),
        shell.call('changes.list', { ended: 100 }),
      ])
      const withPositions = agents.map((agent) => {
        const {
          ahead = null,
          behind = null,
          dirty = null,
        } = changes.find(({ worktree }) => `${agent.cwd}/`.startsWith(`${worktree}/`)) ?? {}
        return { ...agent, ahead, behind, dirty }
      })
      shell.result(withPositions, showAgents)
    })

  program
    .command('tail')
    .description('show what an agent has been doing')
    .argument('<name>')
    .addOption(limitOption('entries', 30))
    .option('-f, --follow', 'keep printing')
    .action(async (agent: string, { limit, follow }: { limit?: number; follow?: boolean }) => {
      if (follow && shell.json) throw new UsageError('--follow never ends, so it cannot give one JSON value.')
      const entries = await shell.call('activity.list', { agent, limit })
      shell.result(entries, () => entries.map(showActivity).join('\n') || 'No activity yet.')
      if (follow) await keepTailing(shell, agent, entries.at(-1)?.id)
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
}

function showActivity({ at, kind, text }: Activity): string {
  const shown = kind === 'text' ? text.replaceAll('\n', '\n    ') : oneLine(text, 300)
  return `${when(at)}  ${kind.padEnd(7)}  ${shown}`
}

async function keepTailing(shell: Shell, agent: string, from = 'a0'): Promise<void> {
  const client = await shell.client()
  const signal = interruption()
  let after = from
  while (await pause(TAIL_POLL_MS, signal)) {
    for (const entry of await client.persist('activity.list', { agent, after, limit: 1000 }, signal)) {
      shell.say(showActivity(entry))
      after = entry.id
    }
  }
}
