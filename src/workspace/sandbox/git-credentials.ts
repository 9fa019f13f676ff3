import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { entriesIn } from '../paths.ts'
import { scan } from './secrets.ts'
import { nestedIn, type Workspace } from './workspace.ts'

/** The project's git configs that hold a credential, as a remote's address or an extra header can. */
export function gitConfigsWithCredentials({ project, nested, git }: Workspace): string[] {
  // A worktree's own submodules are given no credential, but the person's copies are within its sight.
  const inPlace = git?.private ? nestedIn(project) : nested
  const directories = [...(git ? withSubmodules(git.common) : []), ...inPlace]
  return directories.flatMap((directory) => scan(join(directory, 'config'))?.path ?? [])
}

/** Each linked worktree keeps its own submodules. */
function withSubmodules(directory: string): string[] {
  const holders = [directory, ...foldersIn(join(directory, 'worktrees'))]
  return [directory, ...holders.flatMap((holder) => submodulesIn(join(holder, 'modules'))).flatMap(withSubmodules)]
}

/** A submodule's name can have slashes in it. */
function submodulesIn(folder: string): string[] {
  return foldersIn(folder).flatMap((path) => (existsSync(join(path, 'HEAD')) ? path : submodulesIn(path)))
}

function foldersIn(folder: string): string[] {
  return entriesIn(folder, (entry) => entry.isDirectory())
}
