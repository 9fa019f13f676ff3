// Writes docs/reference/ from the source. With --check it changes nothing, and fails if a file is stale.
import { existsSync, readFileSync, writeFileSync } from 'node:fs'
import { apiPage, toolsPage } from './reference/api.ts'
import { commandsPage } from './reference/commands.ts'
import { settingsPage, settingsSchema } from './reference/settings.ts'

const pages = {
  'commands.md': commandsPage(),
  'settings.md': settingsPage(),
  'settings.schema.json': settingsSchema(),
  'tools.md': toolsPage(),
  'api.md': apiPage(),
}

for (const [name, text] of Object.entries(pages)) {
  const file = new URL(`../docs/reference/${name}`, import.meta.url)
  if (!process.argv.includes('--check')) writeFileSync(file, text)
  else if (!existsSync(file) || readFileSync(file, 'utf8') !== text) {
    console.error(`docs/reference/${name} is stale. Run \`npm run docs\`.`)
    process.exitCode = 1
  }
}
