import { HARNESS_NAMES } from '../protocol/core/choices.ts'
import { BullpenError } from '../protocol/core/errors.ts'
import type { HarnessName } from '../protocol/core/fields.ts'
import { ownPath } from '../workspace/exec/own-path.ts'
import { PRESETS } from './acp/command.ts'
import { acp } from './acp/index.ts'
import { claude } from './claude/index.ts'
import { codex } from './codex/index.ts'
import { copilot } from './copilot/index.ts'
import type { Harness, Located, Search } from './harness.ts'

export const HARNESSES: Record<HarnessName, Harness> = { claude, codex, copilot, acp }

/** An agent program that Bullpen knows by name: a harness, or one of the ACP presets. */
export interface Known {
  name: string
  title: string
  installCommand: string
  tested: boolean
  harness: HarnessName
  acpCommand?: string
}

/** In the order of preference. */
export const KNOWN: Known[] = [
  ...HARNESS_NAMES.filter((name) => name !== 'acp').map((name) => {
    const { title, installCommand } = HARNESSES[name]
    return { name, title, installCommand, tested: true, harness: name }
  }),
  ...Object.entries(PRESETS).map(([name, { title, installCommand, tested }]) => {
    return { name, title, installCommand, tested, harness: 'acp' as const, acpCommand: name }
  }),
]

function located(name: HarnessName, search: Search): Located {
  return HARNESSES[name].locate({ ...search, path: ownPath(search.path ?? '') })
}

export function findProgram(name: HarnessName, search: Search): string | undefined {
  const program = located(name, search)
  return typeof program === 'string' ? program : undefined
}

export function getProgram(name: HarnessName, search: Search): string {
  if (name !== 'acp' && search.acpCommand !== undefined)
    throw new BullpenError('invalid_input', `An ACP command is of no use to the harness ${name}.`, 'Add --harness acp.')
  const program = located(name, search)
  if (typeof program === 'string') return program
  throw new BullpenError('harness_unavailable', program.message, program.hint)
}

export function installedPrograms(search: Search): Known[] {
  return KNOWN.filter(({ harness, acpCommand }) => findProgram(harness, { ...search, acpCommand }))
}

export function installedHarnesses(search: Search): HarnessName[] {
  return [...new Set(installedPrograms(search).map(({ harness }) => harness))]
}

export function howToInstall(known = KNOWN.filter(({ tested }) => tested)): string {
  return known.map(({ title, installCommand }) => `${title}: \`${installCommand}\``).join('; ')
}
