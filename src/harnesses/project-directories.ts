import { existsSync } from 'node:fs'
import { dirname, join } from 'node:path'

/** Where a harness looks for a project's files: from `cwd` up to the top of its repository, if it is in one. */
export function projectDirectories(cwd: string): string[] {
  const directories = []
  for (let directory = cwd; directory !== dirname(directory); directory = dirname(directory)) {
    directories.push(directory)
    if (existsSync(join(directory, '.git'))) return directories
  }
  return [cwd]
}
