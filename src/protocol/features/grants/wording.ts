import { inert } from '../../../lib/text.ts'
import type { Grant } from '../../core/grant.ts'

/** Sets a value apart from the sentence round it. */
export type Quote = (value: string) => string

const EFFECTS: Record<Grant['kind'], (value: string) => string> = {
  host: (host) => `reach ${host}`,
  port: (port) => `use local port ${port}`,
  read: (path) => `read ${path}`,
  write: (path) => `write ${path}`,
  command: (prefix) => `run ${prefix} outside the sandbox`,
  variable: (name) => `see the variable ${name}`,
  unsandboxed: (machine) => `run with no sandbox on ${machine}`,
}

const WARNINGS: Partial<Record<Grant['kind'], string>> = {
  command:
    'Commands that start that way run outside the sandbox with full access to the machine, and never in a read-only turn.',
  unsandboxed: 'Code that agents write will run with your full access until a sandbox works on that machine.',
}

const plain: Quote = (value) => (/^[^\s"]+$/.test(value) ? value : `"${value.replaceAll('"', '\\"')}"`)

/** Finishes a sentence that starts "This lets". Values come from agents, so none can start a line of its own. */
export function grantEffect(grants: readonly Grant[], root: string | null, quote = plain): string {
  const shown = (value: string) => quote(inert(value).replaceAll('\n', '\\n'))
  const effects = grants.map(({ kind, value }) => EFFECTS[kind](shown(value)))
  const all = [effects.slice(0, -1).join(', '), effects.at(-1)].filter(Boolean).join(' and ')
  return `every agent and check of ${root === null ? 'every project' : shown(root)} ${all}`
}

/** What a person must be told before giving these. */
export function grantWarnings(grants: readonly Grant[]): string[] {
  return [...new Set(grants.flatMap(({ kind }) => WARNINGS[kind] ?? []))]
}
