import type { Command } from 'commander'
import { choiceOption } from '../../shell/input.ts'
import type { Shell } from '../../shell/shell.ts'
import type { Init } from './definitions.ts'

const ACTIONS = [
  ['install', "start the hub now and at every login, with your login shell's PATH"],
  ['remove', 'stop the service and delete its file; the team is kept'],
] as const

export function addServiceCommand(program: Command, shell: Shell): void {
  const service = program.command('service').description('run the hub as a systemd user unit or a launchd agent')
  const usual: Init = process.platform === 'darwin' ? 'launchd' : 'systemd'
  for (const [name, description] of ACTIONS) {
    service
      .command(name)
      .description(description)
      .addOption(choiceOption('--init <program>', "by default this system's", ['systemd', 'launchd']))
      .action(async ({ init = usual }: { init?: Init }) => (await import('./install.ts'))[name](shell, init))
  }
}
