import { join } from 'node:path'
import { isWithin, listing, under } from '../../workspace/paths.ts'
import type { Sandbox } from '../../workspace/sandbox/sandbox.ts'

// In the person's checkout, neither our mounts nor Landlock can keep a hidden `.git/config` from Claude Code's commands once
// git has replaced it. So its sandbox hides that whole directory, and shows the other entries again.

/** What git may make there after the session has started. */
const LATER = [
  ...['index', 'packed-refs', 'logs', 'shallow', 'worktrees', 'modules', 'lfs', 'rebase-merge', 'rebase-apply'],
  ...['ORIG_HEAD', 'FETCH_HEAD', 'MERGE_HEAD', 'MERGE_MSG', 'REBASE_HEAD', 'CHERRY_PICK_HEAD', 'REVERT_HEAD'],
]

export function gitDirectoryRules({ policy, options }: Sandbox): { hidden: string[]; shown: string[] } {
  const directory = options.workspace.git?.common
  const isNeeded = directory && isWithin(policy.root, directory) && policy.hidden.includes(join(directory, 'config'))
  if (process.platform !== 'linux' || !isNeeded) return { hidden: [], shown: [] }
  const present = listing(directory).map(({ name }) => name)
  const names = [...new Set([...present, ...LATER])].filter((name) => !/^config(\.lock)?$/.test(name))
  return { hidden: [directory], shown: under(directory, names) }
}
