import { statSync } from 'node:fs'
import { basename, dirname } from 'node:path'
import { isWithin, isWithinAny, listing } from '../paths.ts'
import type { Policy } from './policy.ts'

// Bubblewrap hides a file with a mount on it. Linux drops that mount when another program replaces the file, as git does
// with `.git-credentials` after each push. So a command is held to the listing that such a directory had when it began.

/** The directories that hold a hidden file, each before those in it. */
export interface Listings {
  /** These are made anew from mounts, where the sandbox takes any. */
  mounted: string[]
  /** These are left to Landlock. */
  others: string[]
}

/** Bubblewrap reads its table of mounts again for each one: 300 take a quarter of a second, and 1,000 take two. */
const MOST_MOUNTS = 300

export function listingsFor({ hidden, root, locked }: Policy): Listings {
  const all = [...new Set(hidden.filter(isFile).map(dirname))].filter((one) => one !== '/')
  const outside = all.filter((one) => !isWithin(root, one))
  // A worktree's git has to see the refs of the person's repository move.
  const small = outside.filter((one) => !isWithinAny(locked, one) && listing(one).length <= MOST_MOUNTS)
  // Landlock cannot close a part of the workspace.
  const inside = all.filter((one) => isWithin(root, one) && isWithinAny(locked, one))
  return { mounted: [...small, ...inside].sort(), others: outside.filter((one) => !small.includes(one)) }
}

/** One that is missing is judged by its name. */
function isFile(path: string): boolean {
  try {
    return statSync(path).isFile()
  } catch {
    return basename(path).includes('.')
  }
}
