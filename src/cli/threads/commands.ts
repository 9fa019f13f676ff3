import type { Command } from 'commander'
import type { Thread } from '../../protocol/core/records.ts'
import { commaSeparated, limitOption, textOrStdin } from '../shell/input.ts'
import type { Shell } from '../shell/shell.ts'
import { placeOf, table } from '../shell/wording.ts'

export function addThreadCommands(program: Command, shell: Shell): void {
  const threads = program.command('thread').alias('threads').description('list, retitle and close threads')
  const command = (name: string, description: string) =>
    threads.command(name).description(description).argument('<thread>')

  threads
    .command('list', { isDefault: true })
    .description('list threads, newest first; `send --title` starts one')
    .option('--in <conversation>', "only in this '#channel' or DM")
    .option('--tag <tag>', 'only with this tag')
    .addOption(limitOption('threads', 50))
    .action((flags: { in?: string; tag?: string; limit?: number }) => shell.show('threads.list', flags, showThreads))

  command('update', "change a thread's title or tags")
    .option('--title <title>')
    .option('--tag <tags>', 'all its tags, comma-separated', commaSeparated)
    .action((id: string, { title, tag }: { title?: string; tag?: string[] }) =>
      shell.show('threads.update', { id, title, tags: tag }, (thread) => showThreads([thread])),
    )

  command('close', 'close a thread with a summary; it takes no posts until it is reopened')
    .argument('<summary>', 'or - to read it from stdin')
    .action(async (id: string, summary: string) =>
      shell.show('threads.close', { id, summary: await textOrStdin(summary) }, () => `Closed ${id}.`),
    )

  command('reopen', 'open a closed thread again').action((id: string) =>
    shell.show('threads.reopen', { id }, () => `${id} is open.`),
  )
}

function showThreads(threads: Thread[]): string {
  const rows = threads.map((thread) => [
    thread.id,
    placeOf(thread),
    thread.author,
    thread.supersededBy ? 'superseded' : thread.underReview ? 'under review' : thread.state,
    thread.tags.join(',') || null,
    thread.title,
  ])
  return table(['THREAD', 'IN', 'BY', 'STATE', 'TAGS', 'TITLE'], rows, 'No threads.')
}
