import { type Command, Option } from 'commander'
import { givenSettings } from '../../config/settings.ts'
import { count } from '../../lib/text.ts'
import { hubUrls } from '../shell/connect.ts'
import { positiveNumber } from '../shell/input.ts'
import { type Shell, UsageError } from '../shell/shell.ts'
import { when } from '../shell/wording.ts'
import type { LoginFlags } from './login.ts'

interface InviteFlags {
  owner?: boolean
  runner?: boolean
  again?: boolean
  hours?: number
  revoke?: boolean
}

export function addLoginCommands(program: Command, shell: Shell): void {
  program
    .command('invite')
    .description('make a single-use code with which a person or a runner joins from another machine')
    .argument('[name]', 'by default they choose')
    .option('--owner', 'a person who administers the team')
    .addOption(new Option('--runner', 'a machine that hosts agents and can do nothing else').conflicts('owner'))
    .addOption(
      new Option('--again', 'let an existing person or runner log in once more').conflicts(['owner', 'runner']),
    )
    .option('--hours <n>', 'how long the code lasts (default: 24)', positiveNumber)
    .addOption(new Option('--revoke', 'cancel every unused code').conflicts(['owner', 'runner', 'again', 'hours']))
    .action((name: string | undefined, flags: InviteFlags) => invite(shell, name, flags))

  program
    .command('login')
    .description("redeem an invite, and make that team this machine's")
    .argument('<url>', "the hub's address; several are separated by commas")
    .argument('[code]', 'by default it is asked for, or read from stdin')
    .option('--name <name>', "if the invite names nobody (default: your user's name, or this machine's)")
    .option('--force', 'replace an earlier login')
    .action(async (url: string, code: string | undefined, flags: LoginFlags) =>
      (await import('./login.ts')).login(shell, url, code, flags),
    )

  program
    .command('logout')
    .description('revoke and forget the credential that login stored')
    .option('--runner', "the runner's, where there is also a person's")
    .option('--force', 'forget it even if the hub cannot be reached')
    .action(async (flags: { runner?: boolean; force?: boolean }) => (await import('./login.ts')).logout(shell, flags))

  program
    .command('whoami')
    .description('show who commands act as, and on which hub')
    .action(async () => {
      const { me } = await shell.call('hub.info', {})
      const url = (await hubUrls(shell)).join(',')
      shell.result({ ...me, url }, () => `${me.name} (${me.kind}, ${me.role}) at ${url}`)
    })
}

async function invite(shell: Shell, name: string | undefined, { owner, runner, revoke, ...rest }: InviteFlags) {
  if (revoke) {
    if (name) throw new UsageError('--revoke cancels every unused code, so it takes no name.')
    return shell.show('invites.revoke', {}, ({ revoked }) => `Revoked ${count(revoked, 'invite')}.`)
  }
  const made = await shell.call('invites.create', {
    name,
    role: owner ? 'owner' : runner ? 'runner' : 'member',
    ...rest,
  })
  const url = await addressForOthers(shell)
  shell.result({ ...made, url }, () =>
    [
      `This code works once, until ${when(made.expiresAt)}:`,
      `  ${made.code}`,
      `On the other machine, with an address by which it reaches this hub: bullpen login ${url}`,
    ].join('\n'),
  )
}

/** Other machines reach a hub without TLS through its proxy, whose name is the first of `allowed_hosts`. */
async function addressForOthers(shell: Shell): Promise<string> {
  const urls = await hubUrls(shell)
  const [host] = givenSettings(shell.home, shell.env).allowedHosts ?? []
  return host && urls.every((url) => url.startsWith('http:')) ? `https://${host}` : urls.join(',')
}
