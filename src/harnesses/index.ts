import { resolve } from 'node:path'
import which from 'which'
import { BullpenError } from '../protocol/core/errors.ts'
import type { HarnessName } from '../protocol/core/fields.ts'
import type { Settings } from '../protocol/settings.ts'
import { ownPath } from '../workspace/exec/own-path.ts'
import { PRESETS, PRESETS_HINT, parseCommand } from './acp/command.ts'
import { acp } from './acp/index.ts'
import { claude } from './claude/index.ts'
import { codex } from './codex/index.ts'
import { copilot } from './copilot/index.ts'
import { findSdk } from './copilot/sdk.ts'
import type { Harness } from './harness.ts'

export const HARNESSES: Record<HarnessName, Harness> = { claude, codex, copilot, acp }

export interface Search {
  settings: Settings
  path: string | undefined
  /** What a relative path in a setting is relative to. */
  root: string
  acpCommand?: string | undefined
}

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
  ...(['claude', 'codex', 'copilot'] as const).map((name) => {
    const { title, installCommand } = HARNESSES[name]
    return { name, title, installCommand, tested: true, harness: name }
  }),
  ...Object.entries(PRESETS).map(([name, { title, installCommand, tested }]) => {
    return { name, title, installCommand, tested, harness: 'acp' as const, acpCommand: name }
  }),
]

const STALE_PATH = 'A hub keeps the PATH that it started with; `bullpen down` and `bullpen up` renew it.'

export function findProgram(name: HarnessName, search: Search): string | undefined {
  const { settings, root, acpCommand } = search
  const path = ownPath(search.path ?? '')
  const onPath = (command: string) =>
    which.sync(command.includes('/') ? resolve(root, command) : command, { path, nothrow: true }) ?? undefined
  if (name === 'copilot') return findSdk(settings.copilotSdk && resolve(root, settings.copilotSdk), path)
  if (name !== 'acp') return onPath(settings[`${name}Command`])
  if (acpCommand !== undefined) return onPath(parseCommand(acpCommand).program)
  const tested = Object.values(PRESETS).filter((preset) => preset.tested)
  return tested.map(({ program }) => onPath(program)).find(Boolean)
}

export function getProgram(name: HarnessName, search: Search): string {
  if (name !== 'acp' && search.acpCommand !== undefined)
    throw new BullpenError('invalid_input', `An ACP command is of no use to the harness ${name}.`, 'Add --harness acp.')
  const program = findProgram(name, search)
  if (program) return program
  const [message, hint] = notFound(name, search)
  throw new BullpenError('harness_unavailable', message, hint)
}

function notFound(name: HarnessName, { settings, acpCommand }: Search): [message: string, hint: string] {
  const { title, installCommand } = HARNESSES[name]
  const noProgram = (what: string, program: string) =>
    `${what} was not found: there is no program "${program}" on the runner's PATH.`
  if (name === 'copilot') {
    return [
      `${title} needs its SDK, which ${settings.copilotSdk ? `is not in ${settings.copilotSdk}` : 'is not installed with Bullpen'}.`,
      `Install it with \`${installCommand}\`, or set \`copilot_sdk\` to a directory where you have installed it.`,
    ]
  }
  if (name !== 'acp') {
    const hint = `Install it with \`${installCommand}\`, or set \`${name}_command\` to its path. ${STALE_PATH}`
    return [noProgram(title, settings[`${name}Command`]), hint]
  }
  if (acpCommand === undefined)
    return ["No ACP agent was named, and none was found on the runner's PATH.", PRESETS_HINT]
  const { program, preset } = parseCommand(acpCommand)
  const remedy = preset ? `Install it with \`${preset.installCommand}\`, or give --acp-command its path.` : PRESETS_HINT
  return [noProgram(preset?.title ?? 'The ACP agent', program), `${remedy} ${STALE_PATH}`]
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
