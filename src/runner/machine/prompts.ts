import { existsSync, readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'

const BUNDLED = fileURLToPath(new URL('../../../prompts', import.meta.url))

/** `name` is the path of a file under prompts/, less `.md`. */
export type Prompts = (name: string, values?: Record<string, string>) => string

/** Fills in the bundled prompt texts. A file of the same name in `overrides` takes the place of one. */
export function promptsFrom(overrides: string): Prompts {
  return (name, values = {}) => {
    const own = join(overrides, `${name}.md`)
    const template = readFileSync(existsSync(own) ? own : join(BUNDLED, `${name}.md`), 'utf8')
    return template.trim().replace(/\{\{(\w+)\}\}/g, (placeholder, key: string) => values[key] ?? placeholder)
  }
}

/** The Markdown files in `overrides` that take the place of no prompt. */
export function unusedOverrides(overrides: string): string[] {
  const names = existsSync(overrides) ? readdirSync(overrides, { recursive: true, encoding: 'utf8' }) : []
  // Roles and skills are bundled with the prompts, but a person's own are kept elsewhere.
  const isPrompt = (name: string) => !/^(roles|skills)\//.test(name) && existsSync(join(BUNDLED, name))
  return names
    .filter((name) => name.endsWith('.md') && !isPrompt(name))
    .sort()
    .map((name) => join(overrides, name))
}
