import type { Command } from 'commander'
import type { Shell } from '../shell/shell.ts'

export function addWebCommands(program: Command, shell: Shell): void {
  program
    .command('web')
    .description('open the web UI, with a link that signs one browser in')
    .option('--no-open', 'only print the link')
    .option(
      '--phone [address]',
      'show the link as a QR code, at that https address; by default the first of `allowed_hosts`',
    )
    .option('--sign-out', 'sign all of your browsers out instead')
    .action(async ({ open, phone, signOut }: { open: boolean; phone?: true | string; signOut?: boolean }) => {
      if (phone) return (await import('./web.ts')).pairPhone(shell, phone === true ? undefined : phone)
      if (!signOut) return (await import('./web.ts')).openWebUi(shell, open)
      await shell.show('browsers.signOut', {}, () => 'All of your browsers are signed out.')
    })
}
