import { projectRoot } from '../../config/home.ts'
import { loadProjectSettings } from '../../config/settings.ts'
import { count } from '../../lib/text.ts'
import { BullpenError, explain } from '../../protocol/core/errors.ts'
import { Settings } from '../../protocol/settings.ts'
import type { Shell } from '../shell/shell.ts'
import { checkSettings } from './files.ts'
import { type Check, type CheckContext, type Finding, failure } from './finding.ts'
import { checkHarnesses } from './harnesses.ts'
import { checkGit, checkModes, checkNode, checkPorts } from './machine.ts'
import { checkMemory, checkSkills } from './memory.ts'
import { checkProcesses } from './processes.ts'
import { checkRuns } from './runs.ts'
import { checkSandbox } from './sandbox.ts'
import { checkStore } from './store.ts'
import { checkAgents, checkDeliveries, checkHub } from './team.ts'
import { checkWorktrees } from './worktrees.ts'

const CHECKS: Record<string, Check> = {
  node: checkNode,
  git: checkGit,
  sandbox: checkSandbox,
  harnesses: checkHarnesses,
  settings: checkSettings,
  ports: checkPorts,
  modes: checkModes,
  store: checkStore,
  memory: checkMemory,
  skills: checkSkills,
  hub: checkHub,
  agents: checkAgents,
  deliveries: checkDeliveries,
  processes: checkProcesses,
  runs: checkRuns,
  worktrees: checkWorktrees,
}

export interface Diagnosis {
  check: string
  level: Finding['level']
  text: string
  cure: string | null
  /** Whether `--fix` would see to it, and whether it just has. */
  fixable: boolean
  fixed: boolean
}

export async function diagnose(shell: Shell, fix: boolean): Promise<Diagnosis[]> {
  shell.assertPerson('examine the home')
  const root = projectRoot(shell.cwd)
  const hasHub = await shell.call('hub.info', {}).then(Boolean, () => false)
  const context = { shell, root, settings: settingsOrDefaults(shell, root), hasHub }
  const diagnoses: Diagnosis[] = []
  for (const [name, check] of Object.entries(CHECKS)) {
    for (const finding of await findingsOf(check, context)) diagnoses.push(await withFix(name, finding, fix))
  }
  return diagnoses
}

function settingsOrDefaults({ home, env }: Shell, root: string): Settings {
  try {
    return loadProjectSettings(home, env, root).settings
  } catch {
    // The check of the settings says what is wrong with them.
    return Settings.parse({})
  }
}

async function findingsOf(check: Check, context: CheckContext): Promise<Finding[]> {
  try {
    return await check(context)
  } catch (error) {
    const { message, hint } = BullpenError.from(error)
    return [failure(message, hint ?? 'Mend that, and run `bullpen doctor` again.')]
  }
}

async function withFix(check: string, { level, text, cure, fix }: Finding, wanted: boolean): Promise<Diagnosis> {
  const diagnosis = { check, level, text, cure: cure ?? null, fixable: fix !== undefined, fixed: false }
  if (!wanted || !fix) return diagnosis
  try {
    await fix()
    return { ...diagnosis, fixed: true }
  } catch (error) {
    return { ...diagnosis, text: `${text} The fix failed: ${explain(error)}` }
  }
}

export function hasErrors(diagnoses: Diagnosis[]): boolean {
  return diagnoses.some(({ level, fixed }) => level === 'error' && !fixed)
}

export function showDiagnoses(diagnoses: Diagnosis[]): string {
  const width = Math.max(...diagnoses.map(({ check }) => check.length))
  const line = (mark: string, check: string, text: string) => `${mark.padEnd(7)}  ${check.padEnd(width)}  ${text}`
  const lines = diagnoses.flatMap(({ check, level, text, cure, fixed }) => [
    line(fixed ? 'fixed' : level, check, text),
    ...(cure && !fixed ? [line('', '', cure)] : []),
  ])
  const left = diagnoses.filter(({ level, fixed }) => level !== 'ok' && !fixed)
  const fixable = left.filter((one) => one.fixable).length
  const offer = fixable > 0 ? ` \`bullpen doctor --fix\` can see to ${fixable}.` : ''
  return [...lines, '', left.length > 0 ? `${count(left.length, 'thing')} to look at.${offer}` : 'All is well.'].join(
    '\n',
  )
}
