import { Argument, type Command } from 'commander'
import type { Bridge, ChatService } from '../../protocol/features/bridges/index.ts'
import type { Shell } from '../shell/shell.ts'
import { indent, when } from '../shell/wording.ts'

const serviceArgument = () => new Argument('<service>').choices(['slack', 'telegram'])

export function addBridgeCommands(program: Command, shell: Shell): void {
  const bridges = program
    .command('bridge')
    .alias('bridges')
    .description('talk to the team, and answer it, from Slack or Telegram')

  bridges
    .command('list', { isDefault: true })
    .description('list the bridges, with what each mirrors')
    .action(() =>
      shell.show(
        'bridges.list',
        {},
        (all) => all.map(showBridge).join('\n\n') || 'No bridges. Add one with `bullpen bridge add slack`.',
      ),
    )

  bridges
    .command('add')
    .description('walk through the set-up, or give a bridge new tokens')
    .addArgument(serviceArgument())
    .option('--api-url <url>', "another server than the service's own")
    .action(async (service: ChatService, { apiUrl }: { apiUrl?: string }) =>
      (await import('./set-up.ts')).addBridge(shell, service, apiUrl),
    )

  bridges
    .command('link')
    .description('link your own account; or mirror a channel to a chat, or a DM to your chat with the bot')
    .addArgument(serviceArgument())
    .argument('[conversation]', '#channel or @member')
    .argument('[chat]', "for a channel: the chat's name or id there")
    .action(async (service: ChatService, conversation?: string, chat?: string) => {
      if (conversation) return shell.show('bridges.link', { service, conversation, chat }, showBridge)
      await shell.show(
        'bridges.code',
        { service },
        ({ code, bot, expiresAt }) =>
          `Send this to ${bot} in a private chat, by ${when(expiresAt)}. It makes that account you, once:\n\n  ${code}`,
      )
    })

  bridges
    .command('unlink')
    .description('stop mirroring a conversation, or with none unlink your account')
    .addArgument(serviceArgument())
    .argument('[conversation]')
    .action((service: ChatService, conversation?: string) =>
      shell.show('bridges.unlink', { service, conversation }, showBridge),
    )

  bridges
    .command('remove')
    .description('remove a bridge, with its tokens, links and accounts')
    .addArgument(serviceArgument())
    .action((service: ChatService) =>
      shell.show('bridges.remove', { service }, () => `Removed the bridge to ${service}.`),
    )
}

function showBridge({ service, bot, links, members, waiting, lastError }: Bridge): string {
  const lines = [
    ...links.map(({ conversation, chat }) => `${conversation} is mirrored to ${chat}`),
    `Linked accounts: ${members.join(', ') || 'none'}`,
    waiting > 0 && `${waiting} to be sent`,
    lastError && `Last trouble: ${lastError}`,
  ]
  return `${service}, as ${bot ?? 'nobody yet'}\n${indent(lines.filter(Boolean).join('\n'))}`
}
