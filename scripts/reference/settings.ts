import { z } from 'zod'
import { fileKey, SETTING_NAMES } from '../../src/config/spellings.ts'
import { HARMLESS } from '../../src/config/trust.ts'
import { isPerProject, Settings } from '../../src/protocol/settings.ts'
import { code, NOTE, table } from './markdown.ts'

function settingsTable(perProject: boolean): string {
  const defaults: Record<string, unknown> = Settings.parse({})
  const rows = SETTING_NAMES.filter((name) => isPerProject(name) === perProject).map((name) => [
    code(fileKey(name)) + (HARMLESS.includes(name) ? ' †' : ''),
    defaults[name] === undefined ? '' : code(JSON.stringify(defaults[name])),
    Settings.shape[name].description ?? '',
  ])
  return table(['Key', 'Default', 'Meaning'], rows)
}

export function settingsPage(): string {
  return `${NOTE}

# Settings

Weakest first: \`$BULLPEN_HOME/config.yaml\`, the project's \`.bullpen/config.yaml\`, its \`.bullpen/config.local.yaml\`
(keep that out of git), the environment, flags. Each key has a variable: \`lease_seconds\` is \`BULLPEN_LEASE_SECONDS\`. In a
variable, write a list or a mapping as JSON. \`bullpen info\` shows where each value came from, and
[settings.schema.json](settings.schema.json) lets an editor check a file.

## Of a project

These come from the directory of the agent or run concerned, each time it starts. Until you run \`bullpen trust\` or
\`bullpen init\` there, a project's own files may give only those marked †, and stricter \`permissions\`. Where \`harness\` is
set, \`model\` and \`effort\` apply to that harness alone.

${settingsTable(true)}

## Of the hub and the machine

These are read when the hub or runner starts. A project's files cannot give them.

${settingsTable(false)}
`
}

export function settingsSchema(): string {
  const file = z.strictObject(Object.fromEntries(SETTING_NAMES.map((name) => [fileKey(name), Settings.shape[name]])))
  const schema = z.toJSONSchema(file.meta({ title: 'Bullpen settings' }), { io: 'input', unrepresentable: 'any' })
  return `${JSON.stringify(schema, null, 2)}\n`
}
