import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { trustedRoots } from '../../config/trust.ts'
import { getProgram, HARNESSES, howToInstall, installedPrograms, KNOWN, type Known } from '../../harnesses/index.ts'
import { BullpenError } from '../../protocol/core/errors.ts'
import { harnessEnvironment } from '../../runner/machine/environment.ts'
import { withOwnPath } from '../../workspace/exec/own-path.ts'
import { Processes } from '../../workspace/exec/processes.ts'
import { type Check, type CheckContext, type Finding, failure, ok, warning } from './finding.ts'

export const checkHarnesses: Check = async (context) => {
  const found = installedPrograms({ ...context, path: context.shell.env.PATH })
  if (found.length === 0) return [failure('No harness is on PATH.', `Install one. ${howToInstall()}.`)]
  const absent = KNOWN.filter((known) => known.tested && !found.includes(known)).map(({ title }) => title)
  // Not the runner's directory: a runner that starts meanwhile would end these processes as leftovers.
  const directory = mkdtempSync(join(tmpdir(), 'bullpen-doctor-'))
  try {
    const processes = new Processes(directory, context.settings.stopGraceSeconds)
    const findings = await Promise.all(found.map((known) => checkHarness(known, context, processes)))
    return absent.length > 0 ? [...findings, ok(`Not installed: ${absent.join(', ')}.`)] : findings
  } finally {
    rmSync(directory, { recursive: true, force: true })
  }
}

async function checkHarness(
  known: Known,
  { shell, root, settings }: CheckContext,
  processes: Processes,
): Promise<Finding> {
  const { harness, acpCommand, title } = known
  const env = withOwnPath(harnessEnvironment(shell.env, settings.env))
  const program = getProgram(harness, { settings, root, path: shell.env.PATH, acpCommand })
  const launch = { program, acpCommand, cwd: root, env, processes, trusted: trustedRoots(shell.home).includes(root) }
  const name = `${title} ${(await HARNESSES[harness].version(launch)) ?? 'of an unknown version'}`
  try {
    await HARNESSES[harness].check(launch)
    return ok(`${name} is ready, at ${program}.`)
  } catch (error) {
    const { message, hint } = BullpenError.from(error)
    return warning(`${name}: ${message}`, hint ?? `Run ${program} yourself to see why.`)
  }
}
