import type { Command } from 'commander'
import { pause } from '../../lib/signals.ts'
import { oneLine } from '../../lib/text.ts'
import type { Activity } from '../../protocol/core/records.ts'
import { interruption, limitOption } from '../input.ts'
import { type Shell, UsageError } from '../shell.ts'
import { showAgents, when } from '../wording.ts'

const TAIL_POLL_MS = 300

export function addAgentCommands(program: Command, shell: Shell): void {
  program
    .command('list')
    .description('list agents with their status, branch and directory')
    .action(async () => shell.result(await shell.call('agents.list', {}), showAgents))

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
