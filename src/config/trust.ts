import { writePrivateFile } from '../lib/private-file.ts'
import { BullpenError } from '../protocol/core/errors.ts'
import type { Permissions } from '../protocol/core/fields.ts'
import { isLooser } from '../protocol/core/permissions.ts'
import type { SettingName, Settings } from '../protocol/settings.ts'
import { sameCheckout } from '../workspace/worktree/moves.ts'
import { type Home, prepareHome } from './home.ts'
import { readTextFile } from './text-file.ts'

export const HARMLESS: readonly SettingName[] = [
  'project',
  'harness',
  'model',
  'effort',
  'cacheTtl',
  'runMode',
  'runSupervisorMode',
  'runSupervisorHarness',
  'runSupervisorModel',
  'runSupervisorEffort',
  'runStallRepeats',
]

/** Whether a repository that nobody has vouched for must not give this setting. Anything not listed must not. */
export function needsTrust(name: SettingName, given: Partial<Settings>, usual: Permissions): boolean {
  if (name !== 'permissions') return !HARMLESS.includes(name)
  return isLooser(given.permissions ?? usual, usual)
}

export function trustedRoots(home: Home): string[] {
  const text = readTextFile(home.trusted) ?? '[]'
  try {
    return (JSON.parse(text) as unknown[]).map((root) => sameCheckout(home.worktrees, String(root)))
  } catch {
    throw new BullpenError(
      'invalid_settings',
      `${home.trusted} is not a JSON list.`,
      'Delete it and run `bullpen trust` again.',
    )
  }
}

export function setTrust(home: Home, root: string, trusted: boolean): void {
  prepareHome(home)
  const others = trustedRoots(home).filter((known) => known !== root)
  writePrivateFile(home.trusted, `${JSON.stringify(trusted ? [...others, root] : others, null, 2)}\n`)
}
