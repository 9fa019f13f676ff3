import type { Command } from 'commander'
import { WAKE_POLICIES } from '../../protocol/core/choices.ts'
import type { WakePolicy } from '../../protocol/core/fields.ts'
import { channelName, choiceOption } from '../shell/input.ts'
import type { Shell } from '../shell/shell.ts'
import { table } from '../shell/wording.ts'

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
    .addOption(choiceOption('--wake <policy>', 'what wakes the member there', WAKE_POLICIES))
    .action(async (channel: string, flags: { member?: string; wake?: WakePolicy }) => {
      const joined = await shell.call('channels.join', { channel, ...flags })
      shell.result(
        joined,
        ({ name, wake }) => `${flags.member ? `${flags.member} is` : 'You are'} in ${name} (wake: ${wake}).`,
      )
    })

  command('leave', 'leave a channel').action((channel: string) =>
    shell.show('channels.leave', { channel }, ({ name }) => `You left ${name}.`),
  )

  command('kick', 'remove a member from a channel')
    .argument('<member>')
    .argument('[reason]')
    .action((channel: string, member: string, reason?: string) =>
      shell.show('channels.kick', { channel, member, reason }, ({ name }) => `${member} is out of ${name}.`),
    )

  command('topic', "show or set a channel's topic")
    .argument('[topic]')
    .action((channel: string, topic?: string) =>
      shell.show('channels.topic', { channel, topic }, (one) => `${one.name}: ${one.topic || '(no topic)'}`),
    )

  command('who', "list a channel's members").action(async (channel: string) => {
    const members = await shell.call('channels.who', { channel })
    const rows = members.map(({ name, kind, presence, wake }) => [name, kind, kind === 'agent' ? presence : null, wake])
    shell.result(members, () => table(['NAME', 'KIND', 'PRESENCE', 'WAKE'], rows, 'Nobody.'))
  })
}
