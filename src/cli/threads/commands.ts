import type { Command } from 'commander'
import type { Thread } from '../../protocol/core/records.ts'
import { commaSeparated, limitOption, textOrStdin } from '../shell/input.ts'
import type { Shell } from '../shell/shell.ts'
import { placeOf, table } from '../shell/wording.ts'

export function addThreadCommands(program: Command, shell: Shell): void {
  const threads = program.command('thread').alias('threads').description('list, retitle and close threads')

  threads
    .command('list', { isDefault: true })
    .description('list threads, newest first; `send --title` starts one')
    .option('--in <conversation>', "only in this '#channel' or DM")
    .option('--tag <tag>', 'only with this tag')
    .addOption(limitOption('threads', 50))
    .action(async (flags: { in?: string; tag?: string; limit?: number }) => {
      shell.result(await shell.call('threads.list', flags), showThreads)
    })

  threads
    .command('update')
    .description("change a thread's title or tags")
    .argument('<thread>')
    .option('--title <title>')
    .option('--tag <tags>', 'all its tags, comma-separated', commaSeparated)
    .action(async (id: string, { title, tag }: { title?: string; tag?: string[] }) => {
      shell.result(await shell.call('threads.update', { id, title, tags: tag }), (thread) => showThreads([thread]))
    })

  threads
    .command('close')
    .description('close a thread with a summary; it takes no posts until it is reopened')
    .argument('<thread>')
    .argument('<summary>', 'or - to read it from stdin')
    .action(async (id: string, summary: string) => {
      shell.result(
        await shell.call('threads.close', { id, summary: await textOrStdin(summary) }),
        () => `Closed ${id}.`,
      )
    })

  threads
    .command('reopen')
    .description('open a closed thread again')
    .argument('<thread>')
    .action(async (id: string) => shell.result(await shell.call('threads.reopen', { id }), () => `${id} is open.`))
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
