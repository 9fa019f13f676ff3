import type { Command } from 'commander'
import { addAllCommands } from '../../src/cli/commands/index.ts'
import { buildProgram } from '../../src/cli/program.ts'
import { Shell } from '../../src/cli/shell.ts'

/** Every command that help shows, parents first, by its words after `bullpen`. */
export function allCommands(
  parent = buildProgram(new Shell({}, false, []), addAllCommands),
  words = '',
): [string, Command][] {
  const shown = parent
    .createHelp()
    .visibleCommands(parent)
    .filter((command) => command.name() !== 'help')
  return shown.flatMap((command) => {
    const path = `${words} ${command.name()}`.trim()
    return [[path, command], ...allCommands(command, path)]
  })
}
