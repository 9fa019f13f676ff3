import { existsSync, mkdirSync, rmSync } from 'node:fs'
import { dirname, join } from 'node:path'
import pLimit from 'p-limit'
import { z } from 'zod'
import { readTextFile } from '../config/text-file.ts'
import { orUndefined } from '../lib/or-undefined.ts'
import { writePrivateFile } from '../lib/private-file.ts'
import { drained } from '../lib/queues.ts'
import { BullpenError, explain } from '../protocol/core/errors.ts'
import { credentialIn } from '../protocol/core/secrets.ts'
import { OPERATOR_PROFILE, type Preference } from '../protocol/features/memory/memory.ts'
import { Catalogue } from './catalogue.ts'
import type { Erased } from './erased.ts'
import { contentOf, FOLDERS, type Note, placeOf, readNote, SYSTEM_FILES } from './files.ts'
import { COPIED_FILE, mergedProfile } from './profile.ts'
import { Repository } from './repository.ts'

/** One commit: the new content of some files, or null for those that go. */
export interface Change {
  files: Record<string, string | null>
  subject: string
  author?: string
}

/** One memory on disk. Its repository is made at the first change, and changes take turns, across processes too. */
export class Memory {
  readonly directory: string
  readonly usualLimit: number
  readonly catalogue: Catalogue
  readonly repository: Repository
  readonly #queue = pLimit(1)

  constructor(directory: string, usualLimit: number) {
    this.directory = directory
    this.usualLimit = usualLimit
    this.catalogue = new Catalogue(directory, usualLimit)
    this.repository = new Repository(directory)
  }

  /** From the disk, not the index. */
  read(path: string): Note | undefined {
    return readNote(this.directory, path, this.usualLimit)
  }

  /** Commits what `decide` makes of the files as they are then, and gives the commit's id unless nothing changed. */
  change(decide: () => Change): Promise<string | null> {
    return this.#inTurn(async () => {
      const { files, subject, author } = decide()
      const paths = Object.keys(files).filter((path) => files[path] !== this.#contentOnDisk(path))
      if (paths.length === 0) return null
      const hindrance = await this.#commitEdits().catch((error: unknown) => error)
      // Git has taken a while, and an editor does not wait for our lock.
      const latest = decide().files
      for (const path of paths) this.#put(path, latest[path] === undefined ? (files[path] ?? null) : latest[path])
      try {
        if (hindrance) throw hindrance
        return await this.repository.commit(paths, subject, author)
      } catch (error) {
        const message = `The text is saved in ${paths.join(', ')}, but could not be committed. ${explain(error)}`
        throw new BullpenError('storage_failed', message, '`bullpen doctor` says how to mend the repository.')
      }
    })
  }

  /** Erases from the files, the history and the index. A `subject` makes a commit that says so. */
  erase(erased: Erased, subject?: string, author?: string): Promise<void> {
    return this.#inTurn(async () => {
      await this.#commitEdits()
      await this.repository.erase(erased)
      if (subject) await this.repository.commit([], subject, author)
      await this.catalogue.refresh(true)
    })
  }

  /** The files that have been edited by hand, and may be committed. */
  async edits(): Promise<string[]> {
    return (await this.repository.changes()).filter((path) => this.#mayCommit(path))
  }

  /** Commits what has been edited by hand. */
  async pickUp(): Promise<void> {
    if (existsSync(this.directory)) await this.#inTurn(() => this.#commitEdits())
  }

  /** Waits for its turn, and does nothing with it. */
  async settle(): Promise<void> {
    if (this.repository.exists) await this.#inTurn(async () => undefined)
  }

  /** The operator profile as it is once these preferences have been copied into it. */
  profileWith(profile: Note, preferences: Preference[]): Note {
    return { ...profile, text: mergedProfile(profile.text, this.#copied(), preferences) }
  }

  /** Starts no process unless the preferences have changed. */
  async copyPreferences(preferences: Preference[]): Promise<void> {
    const ids = preferences.map(({ id }) => id)
    if (ids.join() === this.#copied().join()) return
    await this.change(() => {
      const profile = this.profileWith(this.system(OPERATOR_PROFILE), preferences)
      const copied = this.#copied()
      const causes = [
        ...preferences
          .filter(({ id }) => !copied.includes(id))
          .map(({ id, person, source }) => `remember ${id}, from ${person}${source ? ` in ${source}` : ''}`),
        ...copied.filter((id) => !ids.includes(id)).map((id) => `forget ${id}`),
      ]
      const files = { [OPERATOR_PROFILE]: contentOf(profile), [COPIED_FILE]: `${JSON.stringify(ids)}\n` }
      return { files, subject: `Preferences: ${causes.join('; ')}` }
    })
  }

  /** One of the files that every memory has. */
  system(path: string): Note {
    const note = this.read(path)
    if (!note) throw new BullpenError('not_found', `${path} is not a system file.`)
    return note
  }

  async close(): Promise<void> {
    this.catalogue.close()
    await drained(this.#queue)
  }

  #inTurn<T>(work: () => Promise<T>): Promise<T> {
    return this.#queue(() => {
      mkdirSync(dirname(this.directory), { recursive: true, mode: 0o700 })
      return this.repository.alone(work)
    })
  }

  async #commitEdits(): Promise<void> {
    const isNew = !this.repository.exists
    if (isNew) {
      for (const path of Object.keys(SYSTEM_FILES))
        if (!existsSync(join(this.directory, path))) this.#put(path, contentOf(this.system(path)))
      await this.repository.create()
    }
    this.catalogue.touched = false
    const paths = await this.edits()
    for (const path of paths) if (FOLDERS.some((folder) => path.startsWith(`${folder}/`))) this.catalogue.changed(path)
    if (paths.length > 0)
      await this.repository.commit(paths, isNew ? 'Start the memory' : `Pick up edits by hand: ${paths.join(', ')}`)
  }

  #mayCommit(path: string): boolean {
    if (path !== COPIED_FILE && !/^(?!(.*\/)?\.).*\.md$/.test(path)) return false
    // A file that cannot be read cannot be checked for credentials. The catalogue reports why.
    return orUndefined(() => !credentialIn(this.#contentOnDisk(path) ?? '')) ?? false
  }

  #contentOnDisk(path: string): string | null {
    return readTextFile(placeOf(this.directory, path)) ?? null
  }

  #put(path: string, content: string | null): void {
    const place = placeOf(this.directory, path)
    mkdirSync(dirname(place), { recursive: true, mode: 0o700 })
    if (content === null) rmSync(place, { force: true })
    else writePrivateFile(place, content)
    if (path !== COPIED_FILE) this.catalogue.changed(path)
  }

  #copied(): string[] {
    // If it is damaged, at worst a preference that was removed by hand is copied again.
    return orUndefined(() => z.array(z.string()).parse(JSON.parse(this.#contentOnDisk(COPIED_FILE) ?? '[]'))) ?? []
  }
}
