import { rmSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { shellWord } from '../../lib/text.ts'
import { pathOutside } from '../exec/own-path.ts'
import { folderFor } from '../git/private/places.ts'
import { writeShims } from './bwrap-shim.ts'
import { SandboxDirectory } from './directory.ts'
import { LIMITS_FILE, type Limits, launcherText } from './launcher.ts'
import { lockedWithin, type Policy } from './policy.ts'

/** Sandboxes for git's filters and merge drivers. They have no network, and their files go when this process ends. */
export class DriverSandboxes {
  readonly #parent: string
  #directory: SandboxDirectory | undefined

  constructor(parent: string) {
    this.#parent = parent
  }

  /** A shell command that runs `command` under a policy, with `path` for its PATH. */
  wrap(command: string, policy: Policy, { path, mayWrite }: { path: string; mayWrite: boolean }): string {
    const directory = this.#open()
    const { root, hidden, withheld } = policy
    const name = `${folderFor(root)}-${mayWrite ? 'write' : 'read'}`
    const safePath = pathOutside(path, policy.writable).join(':')
    const limits: Limits = {
      hidden,
      withheld,
      // A filter needs no more, and what a sandbox puts at a locked path would be taken by the `git add` that runs it.
      writable: [directory.temporary, ...(mayWrite ? [root] : [])],
      locked: mayWrite ? lockedWithin({ ...policy, writable: [root] }) : [],
      ...writeShims(directory, name, policy, safePath),
      path: safePath,
    }
    directory.write(join(name, LIMITS_FILE), JSON.stringify(limits))
    const launcher = directory.write(join(name, 'run'), launcherText(join(directory.path, name)), 0o700)
    const inside = ['env', `PATH=${path}`, `TMPDIR=${directory.temporary}`, '/bin/sh', '-c', command]
    return [launcher, ...inside].map(shellWord).join(' ')
  }

  #open(): SandboxDirectory {
    if (this.#directory) return this.#directory
    const directory = new SandboxDirectory(this.#parent)
    process.once('exit', () => {
      for (const path of [directory.path, dirname(directory.temporary)]) rmSync(path, { recursive: true, force: true })
    })
    this.#directory = directory
    return directory
  }
}
