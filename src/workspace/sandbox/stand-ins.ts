import { lstatSync, mkdirSync, readdirSync, rmdirSync, unlinkSync, writeFileSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'
import { systemCode } from '../../protocol/core/errors.ts'

// On Linux a sandbox can lock only a path that exists. Left to themselves, sandboxes put an empty file there for each
// command, which `git add` would take and which one sandbox removes from under another. An empty directory is nothing
// to git. The sticky bit marks it as ours, so that any process can clear it away, after a crash too.

const STICKY = 0o1000
/** OpenCode fails on a directory of such a name. These get an empty file, which git has to be kept from. */
export const STOOD_IN_BY_FILES = ['opencode.json', 'opencode.jsonc']

/** Makes whichever of these paths are missing. Gives those that are stand-ins, new or not. */
export function placeStandIns(paths: string[]): string[] {
  if (process.platform !== 'linux') return []
  for (const path of paths) place(path)
  return paths.filter(isStandIn)
}

export function removeStandIns(paths: string[]): void {
  for (const path of paths) remove(path)
}

function place(path: string): void {
  try {
    if (lstatSync(path, { throwIfNoEntry: false })) return
    place(dirname(path))
    if (STOOD_IN_BY_FILES.includes(basename(path))) writeFileSync(path, '', { flag: 'wx', mode: STICKY | 0o644 })
    else mkdirSync(path, STICKY | 0o755)
  } catch (error) {
    // Another process was first, or nothing can be made there by anyone.
    if (!['EEXIST', 'ENOTDIR', 'EACCES', 'EROFS'].includes(systemCode(error) ?? '')) throw error
  }
}

function remove(path: string): void {
  if (!isStandIn(path)) return
  try {
    // Claude Code makes an empty directory of its own in `.claude`.
    if (basename(path) === '.claude') for (const name of readdirSync(path)) rmdirSync(join(path, name))
    if (lstatSync(path).isFile()) unlinkSync(path)
    else rmdirSync(path)
    remove(dirname(path))
  } catch {
    // Someone has put something in it.
  }
}

export function isStandIn(path: string): boolean {
  try {
    const stats = lstatSync(path)
    const isBlank = stats.isDirectory() || (stats.isFile() && stats.size === 0)
    return isBlank && (stats.mode & STICKY) !== 0 && (stats.mode & 0o002) === 0
  } catch {
    return false
  }
}
