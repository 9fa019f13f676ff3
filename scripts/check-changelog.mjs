// Fails a packing of a version that CHANGELOG.md says nothing of.
import { readFileSync } from 'node:fs'

const { version } = JSON.parse(readFileSync('package.json', 'utf8'))
const sections = readFileSync('CHANGELOG.md', 'utf8').split(/^## /m).slice(1)
const [, ...lines] = sections.find((section) => section.split(/\s/)[0] === version)?.split('\n') ?? []
if (lines.join('').trim() === '') {
  console.error(`CHANGELOG.md has no section for ${version}. Add "## ${version}" and say what it gives users.`)
  process.exit(1)
}
