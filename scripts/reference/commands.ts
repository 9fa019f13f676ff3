import type { Command } from 'commander'
import { code, NOTE, table } from './markdown.ts'
import { allCommands } from './program.ts'

function section([path, command]: [string, Command]): string {
  const help = command.createHelp()
  const rows = [
    ...command.registeredArguments
      .filter((one) => one.description)
      .map((one) => [code(one.name()), help.argumentDescription(one)]),
    ...command.options.filter((one) => !one.hidden).map((one) => [code(one.flags), help.optionDescription(one)]),
  ]
  const usage = command.usage().replace(/\[options\] ?/, '')
  const summary = command.description().replace(/^./, (first) => first.toUpperCase())
  const aliases = command.aliases().map((alias) => ` Also spelt ${code(alias)}.`)
  return [
    `## ${code(`bullpen ${path} ${usage}`.trim())}`,
    `${summary}.${aliases.join('')}`,
    rows.length > 0 && table(['', ''], rows),
  ]
    .filter(Boolean)
    .join('\n\n')
}

export function commandsPage(): string {
  const sections = allCommands()
    .filter(([, command]) => command.commands.length === 0 || command.options.length > 0)
    .map(section)
  return `${NOTE}

# Commands

\`bullpen help\` shows the main commands, \`bullpen help --all\` all of them, and \`bullpen help COMMAND\` one.
Every command also takes \`--json\` and \`--help\`. The exit code is 0 for done, 1 for failed and 2 for wrong usage.
Work that takes more than two seconds says on stderr what it is doing. \`mcp\`, \`attach\` to an agent and \`--follow\` refuse \`--json\`.

${sections.join('\n\n')}
`
}
