import { lstatSync } from 'node:fs'
import { join } from 'node:path'
import { shellWord } from '../../lib/text.ts'
import { BullpenError } from '../../protocol/core/errors.ts'
import { valuesOf } from '../../protocol/core/grant.ts'
import { homeOf, isWithin, realPath, withHome } from '../paths.ts'
import type { Site } from './policy.ts'

/** Throws where a sandbox that lets commands write their workspace would not hold. */
export function refuseUnfitWorkspace(site: Site): void {
  refuseLinkedSettings(site)
  refuseHome(site)
}

/** Where a link cannot be locked, a command could put settings with grants of its own in that one's place. */
function refuseLinkedSettings({ workspace: { root, project } }: Site): void {
  const path = join(root, '.bullpen')
  if (root !== realPath(project) || !lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink()) return
  const hint = 'Make it a directory. The files in it can be links.'
  throw new BullpenError('invalid_settings', `${path} is a symbolic link, which not every sandbox can lock.`, hint)
}

/** Programs replace their files of credentials all the time, and in a writable directory nothing can hide the new ones. */
function refuseHome({ workspace: { root }, env, grants }: Site): void {
  const home = realPath(homeOf(env))
  const granted = valuesOf(grants, 'write').map((path) => realPath(withHome(path, home)))
  if (!isWithin(root, home) || granted.includes(root)) return
  throw new BullpenError(
    'invalid_settings',
    `${root} ${root === home ? 'is' : 'holds'} your home directory. The sandbox cannot keep your credentials from a command that may write there.`,
    `Work in a project's own directory, or in a worktree. To allow it anyway, run there: bullpen grant add write ${shellWord(root)}`,
  )
}
