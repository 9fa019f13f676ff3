import type { Command } from 'commander'
import type { Shell } from '../shell/shell.ts'

/** The command's name in 0.1.0, when "always" stored only rules. */
const FORMER_NAMES = ['rule', 'rules']

export function addGrantCommands(program: Command, shell: Shell): void {
  const load = () => import('./grants.ts')
  const grant = program
    .command('grant')
    .aliases(['grants', ...FORMER_NAMES])
    .description('list, add and remove what the sandbox lets through')

  grant
    .command('list', { isDefault: true })
    .description('list the stored grants, those of the settings here, and the rules for single commands')
    .action(async () => {
      // Scripts written for `rule list --json` expect a list of rules.
      if (shell.json && FORMER_NAMES.includes(program.args[0] ?? ''))
        shell.printJson(await shell.call('rules.list', {}))
      else await (await load()).listGrants(shell)
    })

  grant
    .command('add')
    .description('widen the sandbox of the project that you are in')
    .argument('<kind>', 'host, port, read, write, command, variable or unsandboxed')
    .argument('[value...]', 'one or more values, or the first words of a command; none for unsandboxed')
    .option('--everywhere', 'for every project')
    .action(async (kind: string, values: string[], { everywhere = false }: { everywhere?: boolean }) =>
      (await load()).addGrants(shell, kind, values, everywhere),
    )

  grant
    .command('remove')
    .description('remove a stored grant or a rule')
    .argument('<id>')
    .action(async (id: string) => (await load()).removeGrant(shell, id))
}
