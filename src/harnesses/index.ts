import { resolve } from 'node:path'
import which from 'which'
import { BullpenError } from '../protocol/errors.ts'
import { HarnessName } from '../protocol/fields.ts'
import type { Settings } from '../protocol/settings.ts'
import { claude } from './claude/index.ts'
import { codex } from './codex/index.ts'
import type { Harness } from './harness.ts'

export const HARNESSES: Record<HarnessName, Harness> = { claude, codex }

export interface Search {
  settings: Settings
  path: string | undefined
  /** What a relative path in a setting is relative to. */
  root: string
  acpCommand?: string | undefined
}

export function findProgram(name: HarnessName, { settings, path = '', root }: Search): string | undefined {
  const command = settings[`${name}Command`]
  return which.sync(command.includes('/') ? resolve(root, command) : command, { path, nothrow: true }) ?? undefined
}

export function getProgram(name: HarnessName, search: Search): string {
  const program = findProgram(name, search)
  if (program) return program
  const { title, installCommand } = HARNESSES[name]
  throw new BullpenError(
    'harness_unavailable',
    `${title} was not found: there is no program "${search.settings[`${name}Command`]}" on the runner's PATH.`,
    `Install it with \`${installCommand}\`, or set \`${name}_command\` to its path. ` +
      'A hub keeps the PATH that it started with; `bullpen down` and `bullpen up` renew it.',
  )
}

export function installedHarnesses(search: Search): HarnessName[] {
  return HarnessName.options.filter((name) => findProgram(name, search))
}

export function howToInstall(): string {
  return Object.values(HARNESSES)
    .map(({ title, installCommand }) => `${title}: \`${installCommand}\``)
    .join('; ')
}
