import { existsSync, type FSWatcher, readdirSync, statSync, watch } from 'node:fs'
import { join, posix } from 'node:path'
import { setImmediate as breathe } from 'node:timers/promises'
import pLimit from 'p-limit'
import { BullpenError } from '../protocol/core/errors.ts'
import type { Problem } from '../protocol/features/memory/memory.ts'
import { DRAFT, FOLDERS, isSystem, type Note, readNote, SYSTEM_FILES } from './files.ts'
import { Ranking } from './ranking.ts'

const FILES_PER_BREATH = 25

/** The files of one memory, parsed and indexed. It watches their folders, so keeping up costs no scan. */
export class Catalogue {
  readonly notes = new Map<string, Note>()
  readonly problems = new Map<string, Problem>()
  readonly ranking = new Ranking()
  /** Whether a file may have changed since this was last set to false. */
  touched = true
  readonly #directory: string
  readonly #usualLimit: number
  /** The size and time of each file when it was read. */
  readonly #stamps = new Map<string, string>()
  readonly #stale = new Set<string>()
  readonly #system = new Set<string>()
  readonly #watchers: FSWatcher[] = []
  readonly #queue = pLimit(1)
  #mustScan = true
  #closed = false

  constructor(directory: string, usualLimit: number) {
    this.#directory = directory
    this.#usualLimit = usualLimit
  }

  /** The files that are always given. They are few, and read afresh without waiting for the index. */
  system(): Note[] {
    for (const path of Object.keys(SYSTEM_FILES)) this.#read(path)
    const others = [...this.#system].filter((path) => !(path in SYSTEM_FILES)).sort()
    return [...Object.keys(SYSTEM_FILES), ...others].flatMap((path) => this.notes.get(path) ?? [])
  }

  /** For a writer that cannot wait for the watcher to notice. */
  changed(path: string): void {
    this.#stale.add(path)
    this.#stamps.set(path, '')
  }

  /** `thoroughly` looks at every file, in case the file system does not report changes. */
  refresh(thoroughly = false): Promise<void> {
    this.#mustScan ||= thoroughly
    return this.#queue(() => this.#catchUp())
  }

  close(): void {
    this.#closed = true
    for (const watcher of this.#watchers.splice(0)) watcher.close()
  }

  async #catchUp(): Promise<void> {
    if (this.#mustScan && !this.#closed) this.#scan()
    let done = 0
    for (const path of this.#stale) {
      if (this.#closed) return
      this.#stale.delete(path)
      this.#read(path)
      if (++done % FILES_PER_BREATH === 0) await breathe()
    }
  }

  #scan(): void {
    const former = this.#watchers.splice(0)
    for (const path of [...Object.keys(SYSTEM_FILES), ...this.#stamps.keys()]) this.#stale.add(path)
    // A memory that has not been made yet has nothing to watch, and is looked for again next time.
    this.#mustScan = !existsSync(this.#directory)
    try {
      if (!this.#mustScan) this.#walk('')
    } catch (error) {
      this.#mustScan = true
      throw error
    } finally {
      for (const watcher of former) watcher.close()
    }
  }

  #walk(folder: string): void {
    this.#watch(folder)
    for (const entry of readdirSync(join(this.#directory, folder), { withFileTypes: true })) {
      const path = posix.join(folder, entry.name)
      if (folder ? entry.name.startsWith('.') : !FOLDERS.includes(entry.name)) continue
      if (entry.isDirectory()) this.#walk(path)
      else if (path.endsWith('.md')) this.#stale.add(path)
    }
  }

  #watch(folder: string): void {
    const lost = () => {
      this.#mustScan = true
      this.touched = true
    }
    const onChange = (_event: string, name: string | null) => {
      // Editors' own files, and git's.
      if (name && (/^[.#]|~$|\.(tmp|sw.)$/.test(name) || DRAFT.test(name))) return
      if (!folder || !name?.endsWith('.md')) return lost()
      this.changed(posix.join(folder, name))
      this.touched = true
    }
    try {
      this.#watchers.push(watch(join(this.#directory, folder), { persistent: false }, onChange).on('error', lost))
    } catch {
      // The system has no watchers left, so every refresh has to scan.
      lost()
    }
  }

  #read(path: string): void {
    try {
      const stats = statSync(join(this.#directory, path), { throwIfNoEntry: false })
      const stamp = `${stats?.ino} ${stats?.size} ${stats?.ctimeMs}`
      if (this.#stamps.get(path) === stamp) return
      this.#stamps.set(path, stamp)
      this.problems.delete(path)
      this.#keep(path, readNote(this.#directory, path, this.#usualLimit))
    } catch (error) {
      // Its last good version stays in use.
      const { message, hint } = BullpenError.from(error)
      this.problems.set(path, { message, cure: hint ?? 'Correct the file.' })
    }
  }

  #keep(path: string, note: Note | undefined): void {
    if (note) {
      this.notes.set(path, note)
      if (isSystem(path)) this.#system.add(path)
      this.ranking.set(note)
    } else {
      this.notes.delete(path)
      this.#stamps.delete(path)
      this.ranking.delete(path)
    }
  }
}
