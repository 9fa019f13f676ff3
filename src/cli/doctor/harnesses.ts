import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { withSavedVariables } from '../../config/hub-environment.ts'
import { trustedRoots } from '../../config/trust.ts'
import type { Launch } from '../../harnesses/harness.ts'
import { getProgram, HARNESSES, howToInstall, installedPrograms, KNOWN, type Known } from '../../harnesses/index.ts'
import { BullpenError } from '../../protocol/core/errors.ts'
import { environmentOf } from '../../runner/machine/environment.ts'
import { untested } from '../../runner/machine/versions.ts'
import { withOwnPath } from '../../workspace/exec/own-path.ts'
import { Processes } from '../../workspace/exec/processes.ts'
import { type Check, type CheckContext, type Finding, failure, ok, warning } from './finding.ts'

export const checkHarnesses: Check = async (context) => {
  const found = installedPrograms({ ...context, path: context.shell.env.PATH })
  if (found.length === 0) return [failure('No harness is on PATH.', `Install one. ${howToInstall()}.`)]
  const absent = KNOWN.filter((known) => known.tested && !found.includes(known)).map(({ title }) => title)
  const findings = await Promise.all(
    found.map((known) => launchFor(known, context, (launch) => checkHarness(known, launch))),
  )
  return absent.length > 0 ? [...findings, ok(`Not installed: ${absent.join(', ')}.`)] : findings
}

/** Gives `use` the harness as a runner would start it. */
export async function launchFor<T>(
  { harness, acpCommand }: Known,
  { shell, root, settings }: Omit<CheckContext, 'hasHub'>,
  use: (launch: Launch) => Promise<T>,
): Promise<T> {
  const { env, keyMayPay } = environmentOf(harness, withSavedVariables(shell.home, shell.env), settings, settings.env)
  const program = getProgram(harness, { settings, root, path: shell.env.PATH, acpCommand })
  const trusted = trustedRoots(shell.home).includes(root)
  // Not the runner's directory: a runner that starts meanwhile would end these processes as leftovers.
  const directory = mkdtempSync(join(tmpdir(), 'bullpen-doctor-'))
  try {
    const processes = new Processes(directory, settings.stopGraceSeconds)
    return await use({ program, acpCommand, cwd: root, env: withOwnPath(env), keyMayPay, processes, trusted })
  } finally {
    rmSync(directory, { recursive: true, force: true })
  }
}

async function checkHarness({ harness, title }: Known, launch: Launch): Promise<Finding> {
  const { program } = launch
  const version = await HARNESSES[harness].version(launch)
  const name = `${title} ${version ?? 'of an unknown version'}`
  try {
    const signIn = await HARNESSES[harness].check(launch)
    const more = [signIn && `It is paid for by ${signIn}.`, untested(harness, launch, version)]
    return ok([`${name} is ready, at ${program}.`, ...more].filter(Boolean).join(' '))
  } catch (error) {
    const { message, hint } = BullpenError.from(error)
    return warning(`${name}: ${message}`, hint ?? `Run ${program} yourself to see why.`)
  }
}
