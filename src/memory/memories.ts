import { existsSync, realpathSync } from 'node:fs'
import { basename, join } from 'node:path'
import { type Home, projectRoot } from '../config/home.ts'
import { readTextFile } from '../config/text-file.ts'
import { kept } from '../lib/maps.ts'
import { orUndefined } from '../lib/or-undefined.ts'
import { writePrivateFile } from '../lib/private-file.ts'
import { sha256 } from '../lib/sha256.ts'
import { nameKey, toName } from '../protocol/core/names.ts'
import type { Whose } from '../protocol/features/memory/memory.ts'
import { entriesIn } from '../workspace/paths.ts'
import { firstPath, presentPath } from '../workspace/worktree/moves.ts'
import { type Erased, eraser } from './erased.ts'
import { Memory } from './memory.ts'
import { Seen } from './seen.ts'

/** The role of a project's standing agent, and of a short-lived agent that has none. */
const USUAL_ROLE = 'worker'
const READERS_REMEMBERED = 500

/** The directory that holds someone's `memory/` and `skills/`. A shared one follows a project that moves. */
export function agentHome(home: Home, { agentId, directory = '/', role = USUAL_ROLE, shared }: Whose): string {
  if (agentId && !shared) return join(home.agentHomes, basename(agentId))
  const present = presentPath(home.worktrees, directory)
  const root = projectRoot(existsSync(present) ? realpathSync(present) : present)
  const [here, first] = [sharedHome(home, root, role), sharedHome(home, firstPath(home.worktrees, root), role)]
  return existsSync(here) ? here : first
}

function sharedHome(home: Home, root: string, role: string): string {
  const digest = sha256(`${root}\0${nameKey(role)}`)
  return join(home.agentHomes, `${toName(basename(root), 'project')}-${toName(role, 'role')}-${digest.slice(0, 8)}`)
}

/** The memories on this machine. One is in this process only while somebody has it open. */
export class Memories {
  /** A session may still have one of these from its last briefing, and must not copy it back. */
  readonly erasedPreferences = new Set<string>()
  readonly #home: Home
  readonly #open = new Map<string, { memory: Memory; users: number }>()
  readonly #seen = new Map<string, Seen>()

  constructor(home: Home) {
    this.#home = home
  }

  homeOf(whose: Whose): string {
    return agentHome(this.#home, whose)
  }

  /** Every call needs one of `release`. */
  open(whose: Whose, usualLimit: number): Memory {
    return this.openAt(join(this.homeOf(whose), 'memory'), usualLimit)
  }

  /** The directory of every memory here. */
  directories(): string[] {
    return entriesIn(this.#home.agentHomes, (entry) => entry.isDirectory()).map((home) => join(home, 'memory'))
  }

  /** Takes what has been erased out of the records of what each session has been shown. */
  withhold(erased: Erased): void {
    const erase = eraser(erased, true)
    for (const id of erased.preferenceIds) this.erasedPreferences.add(id)
    for (const seen of this.#seen.values()) seen.withhold(erase)
    for (const file of entriesIn(this.#home.sessions, ({ name }) => name.endsWith('.json'))) {
      const saved = readTextFile(file) ?? ''
      const change = (_key: string, value: unknown) => (typeof value === 'string' ? erase(value) : value)
      const after = orUndefined(() => JSON.stringify(JSON.parse(saved, change)))
      if (after && after !== saved) writePrivateFile(file, after)
    }
  }

  openAt(directory: string, usualLimit: number): Memory {
    const entry = kept(this.#open, directory, () => ({ memory: new Memory(directory, usualLimit), users: 0 }))
    entry.users++
    return entry.memory
  }

  async release(memory: Memory): Promise<void> {
    const entry = this.#open.get(memory.directory)
    if (!entry || --entry.users > 0) return
    this.#open.delete(memory.directory)
    await memory.close()
  }

  /** What a member has been shown of a memory, by its briefings and by its own reads and writes. */
  seenBy(memberId: string, memory: Memory): Seen {
    const key = `${memberId} ${memory.directory}`
    const seen = this.#seen.get(key) ?? new Seen()
    // The one that was asked for longest ago goes first.
    this.#seen.delete(key)
    this.#seen.set(key, seen)
    const [oldest] = this.#seen.keys()
    if (oldest && this.#seen.size > READERS_REMEMBERED) this.#seen.delete(oldest)
    return seen
  }
}
