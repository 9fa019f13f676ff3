import { type Command, Option } from 'commander'
import { WAKE_POLICIES } from '../../protocol/core/choices.ts'
import type { WakePolicy } from '../../protocol/core/fields.ts'
import type { Thread } from '../../protocol/core/records.ts'
import { channelName, commaSeparated, limitOption, textOrStdin } from '../input.ts'
import type { Shell } from '../shell.ts'
import { placeOf, table } from '../wording.ts'

export function addChannelCommands(program: Command, shell: Shell): void {
  const channels = program.command('channel').alias('channels').description('list, join and run channels')
  const command = (name: string, description: string) =>
    channels.command(name).description(description).argument('<channel>', 'with or without the #', channelName)

  channels
    .command('list', { isDefault: true })
    .description('list channels with your unread counts')
    .action(async () => {
      const [all, counts] = await Promise.all([shell.call('channels.list', {}), shell.call('messages.unread', {})])
      const listed = all.map((one) => ({ ...one, unread: counts.find((place) => place.in === one.name)?.count ?? 0 }))
      const rows = listed.map(({ name, wake, unread, topic }) => [name, wake ?? 'not joined', unread, topic])
      shell.result(listed, () => table(['CHANNEL', 'WAKE', 'UNREAD', 'TOPIC'], rows, 'No channels.'))
    })

  command('join', 'join a channel, creating it if needed')
    .option('--member <name>', 'put this member in instead')
    .addOption(new Option('--wake <policy>', 'what wakes the member there').choices(WAKE_POLICIES))
    .action(async (channel: string, flags: { member?: string; wake?: WakePolicy }) => {
      const joined = await shell.call('channels.join', { channel, ...flags })
      shell.result(
        joined,
        ({ name, wake }) => `${flags.member ? `${flags.member} is` : 'You are'} in ${name} (wake: ${wake}).`,
      )
    })

  command('leave', 'leave a channel').action(async (channel: string) => {
    shell.result(await shell.call('channels.leave', { channel }), ({ name }) => `You left ${name}.`)
  })

  command('kick', 'remove a member from a channel')
    .argument('<member>')
    .argument('[reason]')
    .action(async (channel: string, member: string, reason?: string) => {
      shell.result(
        await shell.call('channels.kick', { channel, member, reason }),
        ({ name }) => `${member} is out of ${name}.`,
      )
    })

  command('topic', "show or set a channel's topic")
    .argument('[topic]')
    .action(async (channel: string, topic?: string) => {
      shell.result(
        await shell.call('channels.topic', { channel, topic }),
        (one) => `${one.name}: ${one.topic || '(no topic)'}`,
      )
    })

  command('who', "list a channel's members").action(async (channel: string) => {
    const members = await shell.call('channels.who', { channel })
    const rows = members.map(({ name, kind, presence, wake }) => [name, kind, kind === 'agent' ? presence : null, wake])
    shell.result(members, () => table(['NAME', 'KIND', 'PRESENCE', 'WAKE'], rows, 'Nobody.'))
  })

  addThreadCommands(program.command('thread').alias('threads').description('list, retitle and close threads'), shell)
}

function addThreadCommands(threads: Command, shell: Shell): void {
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
