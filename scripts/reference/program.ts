import type { Command } from 'commander'
import { addAllCommands } from '../../src/cli/commands.ts'
import { EXAMPLES } from '../../src/cli/help.ts'
import { buildProgram } from '../../src/cli/program.ts'
import { Shell } from '../../src/cli/shell/shell.ts'

const HELP_ORDER = Object.values(EXAMPLES).flatMap((examples) => examples.map((example) => example.split(' ')[0]))

/** Every command that help shows, parents first, by its words after `bullpen`. */
export function allCommands(
  parent = buildProgram(new Shell({}, false, []), addAllCommands),
  words = '',
): [string, Command][] {
  const rank = (command: Command) => (words ? 0 : HELP_ORDER.indexOf(command.name()))
  const shown = parent
    .createHelp()
    .visibleCommands(parent)
    .filter((command) => command.name() !== 'help')
    .sort((a, b) => rank(a) - rank(b))
  return shown.flatMap((command) => {
    const path = `${words} ${command.name()}`.trim()
    return [[path, command], ...allCommands(command, path)]
  })
}
