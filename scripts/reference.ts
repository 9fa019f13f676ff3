// Writes docs/reference/ from the commands and the settings schema.

import { writeFileSync } from 'node:fs'
import type { Command } from 'commander'
import { addAllCommands } from '../src/cli/commands/index.ts'
import { buildProgram } from '../src/cli/program.ts'
import { Shell } from '../src/cli/shell.ts'
import { fileKey, SETTING_NAMES } from '../src/config/spellings.ts'
import { isPerProject, Settings } from '../src/protocol/settings.ts'

const NOTE = '<!-- Written by `npm run docs`. Change the source, not this file. -->'

function row(...cells: string[]): string {
  return `| ${cells.map((cell) => cell.replaceAll('|', '\\|')).join(' | ')} |`
}

function commandSections(command: Command, parents: string): string[] {
  const name = `${parents} ${command.name()}`
  if (command.commands.length > 0) return command.commands.flatMap((child) => commandSections(child, name))
  const help = command.createHelp()
  const rows = [
    ...command.registeredArguments
      .filter((one) => one.description)
      .map((one) => row(`\`${one.name()}\``, help.argumentDescription(one))),
    ...command.options.filter((one) => !one.hidden).map((one) => row(`\`${one.flags}\``, help.optionDescription(one))),
  ]
  const usage = command.usage().replace(/\[options\] ?/, '')
  const summary = command.description().replace(/^./, (first) => first.toUpperCase())
  const aliases = command
    .aliases()
    .map((alias) => ` Also spelt \`${alias}\`.`)
    .join('')
  const table = rows.length > 0 ? `\n\n| | |\n|---|---|\n${rows.join('\n')}` : ''
  return [`## \`${`${name} ${usage}`.trim()}\`\n\n${summary}.${aliases}${table}`]
}

function settingsTable(perProject: boolean): string {
  const defaults: Record<string, unknown> = Settings.parse({})
  const rows = SETTING_NAMES.filter((name) => isPerProject(name) === perProject).map((name) => {
    const byDefault = defaults[name] === undefined ? '' : `\`${JSON.stringify(defaults[name])}\``
    return row(`\`${fileKey(name)}\``, byDefault, Settings.shape[name].description ?? '')
  })
  return ['| Key | Default | Meaning |', '|---|---|---|', ...rows].join('\n')
}

const commands = `${NOTE}

# Commands

Every command also takes \`--json\` and \`--help\`.

${commandSections(buildProgram(new Shell({}, false, []), addAllCommands), '').join('\n\n')}
`

const settings = `${NOTE}

# Settings

Weakest first: \`$BULLPEN_HOME/config.yaml\`, the project's \`.bullpen/config.yaml\`, its \`.bullpen/config.local.yaml\`
(keep that out of git), the environment, flags. Each key has a variable: \`lease_seconds\` is \`BULLPEN_LEASE_SECONDS\`. In a
variable, write a list or a mapping as JSON.

## Of a project

These come from the directory of the agent concerned, each time it starts. A project's own files may give only \`project\`,
\`harness\`, \`model\`, \`effort\`, \`cache_ttl\` and stricter \`permissions\` until you run \`bullpen trust\` there. Where
\`harness\` is set, \`model\` and \`effort\` apply to that harness alone.

${settingsTable(true)}

## Of the hub and the machine

These are read when the hub or runner starts. A project's files cannot give them.

${settingsTable(false)}
`

writeFileSync(new URL('../docs/reference/commands.md', import.meta.url), commands)
writeFileSync(new URL('../docs/reference/settings.md', import.meta.url), settings)
