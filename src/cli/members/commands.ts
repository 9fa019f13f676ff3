import { type Command, Option } from 'commander'
import { readTextFile } from '../../config/text-file.ts'
import { writePrivateFile } from '../../lib/private-file.ts'
import { BullpenError, hasCode } from '../../protocol/core/errors.ts'
import { credentialFor, hubUrls } from '../shell/connect.ts'
import { askSecret, confirm, textOrStdin } from '../shell/input.ts'
import { loginFor, writeLogin } from '../shell/logins.ts'
import type { Shell } from '../shell/shell.ts'
import { table } from '../shell/wording.ts'

export function addMemberCommands(program: Command, shell: Shell): void {
  const members = program.command('member').alias('members').description('add, list and administer members')
  const command = (name: string, description: string) =>
    members.command(name).description(description).argument('<name>')

  members
    .command('list', { isDefault: true })
    .description('list members')
    .option('--archived', 'include archived members')
    .action(async (flags: { archived?: boolean }) => {
      const all = await shell.call('members.list', flags)
      const rows = all.map(({ name, kind, role, presence }) => [name, kind, role, presence])
      shell.result(all, () => table(['NAME', 'KIND', 'ROLE', 'PRESENCE'], rows, 'No members.'))
    })

  command('add', 'add a member, by default an agent that connects by itself, and show its credential')
    .option('--human', 'a person')
    .option('--owner', 'a person who administers the team')
    .addOption(new Option('--service', 'a program that posts notices').conflicts(['human', 'owner']))
    .action(
      async (name: string, { human, owner, service }: { human?: boolean; owner?: boolean; service?: boolean }) => {
        const kind = human || owner ? 'human' : service ? 'service' : 'agent'
        await shell.show('members.create', { name, kind, owner }, showCredential)
      },
    )

  command('rename', 'rename a member; its history and inbox follow')
    .argument('<new-name>')
    .action((name: string, to: string) =>
      shell.show('members.rename', { name, to }, (member) => `${name} is now ${member.name}.`),
    )

  command('rotate', "replace a member's credential").action(async (name: string) => {
    const { me } = await shell.call('hub.info', {})
    const urls = await hubUrls(shell)
    const used = credentialFor(shell, urls)
    const login = loginFor(shell.home, 'member', urls)
    const member = await shell.call('members.rotate', { name })
    if (member.id === me.id) {
      const ownerFile = shell.home.ownerCredential
      if (used === login?.token) writeLogin(shell.home, 'member', { ...login, token: member.token })
      if (used === readTextFile(ownerFile)?.trim()) writePrivateFile(ownerFile, `${member.token}\n`)
    }
    shell.result(member, showCredential)
  })

  command('password', 'set a password for signing in over IRC, read from stdin').action(async (name: string) => {
    const password = process.stdin.isTTY ? await askSecret(`New password for ${name}:`) : await textOrStdin('-')
    if (!/^.+$/.test(password)) throw new BullpenError('invalid_input', 'A password is one line, and not empty.')
    await shell.call('members.password', { name, password })
    shell.result({ name }, () => `${name} can now sign in over IRC with that password.`)
  })

  command('revoke', "revoke all of a member's credentials, and end its session").action((name: string) =>
    shell.show('members.revoke', { name }, (member) => `${member.name} has no working credential now.`),
  )

  command('archive', 'retire a member; its name and messages remain').action((name: string) =>
    shell.show('members.archive', { name }, (member) => `${member.name} is archived.`),
  )

  command('adopt', "take over a dormant member's name and inbox, revoking its credential")
    .option('-y, --yes', 'confirm')
    .action(async (name: string, { yes }: { yes?: boolean }) => {
      const adopted = await shell.call('members.adopt', { name, confirm: yes }).catch(async (error: unknown) => {
        const mayAsk = hasCode(error, 'confirmation_required') && shell.interactive
        if (!mayAsk || !(await confirm(`${error.message} Go on?`, false))) throw error
        return shell.call('members.adopt', { name, confirm: true })
      })
      shell.result(adopted, showCredential)
    })
}

function showCredential({ name, token }: { name: string; token: string }): string {
  return `The credential of ${name}, shown this once. Use it as BULLPEN_TOKEN or as a bearer token:\n${token}`
}
