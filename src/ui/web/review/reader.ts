import { fromBase64 } from '../../../client/attachments.ts'
import type { Client } from '../../../client/client.ts'
import { explain } from '../../../protocol/core/errors.ts'
import type { DiffFile, FilePatch, Side } from '../../../protocol/features/changes/change.ts'
import type { Output } from '../../../protocol/operations.ts'
import { Store } from '../../model/store.ts'
import type { Listing } from '../../model/work/changes.ts'
import type { Context, Gap } from './pieces.ts'

/** What has been read of one file, and how the person has left it. */
export interface FileState {
  file: DiffFile
  isViewed: boolean
  isFolded: boolean
  read?: FilePatch
  /** It was asked for although it is generated or large. */
  isWhole?: boolean
  error?: string
  context?: Context
}

/** The first request is small, so that the first file is not kept waiting. */
const AHEAD = { first: 150, later: 3000, files: 100 }

/** Reads the files of one listed patch as they come into view. */
export class DiffReader {
  readonly files: Store<FileState[]>
  readonly #client: Client
  readonly #listed: { ref: string; patchId: string; onlyNew: boolean }
  readonly #asked = new Set<number>()

  constructor(client: Client, { id, patchId, onlyNew, files, viewed }: Listing) {
    this.#client = client
    this.#listed = { ref: id, patchId, onlyNew }
    const marked = new Set(viewed)
    this.files = new Store(
      files.map((file) => ({ file, isViewed: marked.has(file.path), isFolded: marked.has(file.path) })),
    )
  }

  change(index: number, changes: Partial<FileState>): void {
    this.files.update((all) => all.map((one, at) => (at === index ? { ...one, ...changes } : one)))
  }

  /** Reads a file's patch, and those that follow it. */
  async want(index: number): Promise<void> {
    if (this.#asked.has(index)) return
    const all = this.files.snapshot()
    const batch: number[] = []
    let room = this.#asked.size === 0 ? AHEAD.first : AHEAD.later
    for (let at = index; at < all.length && room > 0 && batch.length < AHEAD.files && !this.#asked.has(at); at++) {
      batch.push(at)
      room -= (all[at]?.file.added ?? 0) + (all[at]?.file.removed ?? 0) + 10
    }
    await this.#read(batch, false)
  }

  readWhole(index: number): Promise<void> {
    return this.#read([index], true)
  }

  async #read(batch: number[], isWhole: boolean): Promise<void> {
    for (const at of batch) this.#asked.add(at)
    const paths = batch.map((at) => this.files.snapshot()[at]?.file.path ?? '')
    try {
      const patches = await this.#client.call('changes.patches', { ...this.#listed, paths, whole: isWhole })
      const byPath = new Map(patches.map((read) => [read.path, read]))
      this.files.update((all) =>
        all.map((one) =>
          byPath.has(one.file.path) ? { ...one, read: byPath.get(one.file.path), isWhole, error: undefined } : one,
        ),
      )
      const rest = batch.filter((_, at) => !byPath.has(paths[at] ?? ''))
      if (rest.length === batch.length) throw new Error('The runner has no patch for this file.')
      if (rest.length > 0) await this.#read(rest, isWhole)
    } catch (error) {
      for (const at of batch) this.#asked.delete(at)
      this.files.update((all) =>
        all.map((one, at) => (batch.includes(at) && !one.read ? { ...one, error: explain(error) } : one)),
      )
      if (isWhole) throw error
    }
  }

  async content(path: string, side: Side, type = ''): Promise<Blob> {
    const parts: BlobPart[] = []
    for (let skip: number | null = 0; skip !== null; ) {
      const { base64, next }: Output<'changes.content'> = await this.#client.call('changes.content', {
        ...this.#listed,
        path,
        side,
        skip,
      })
      parts.push(fromBase64(base64))
      skip = next
    }
    return new Blob(parts, { type })
  }

  async reveal(index: number, { first, last = Number.POSITIVE_INFINITY }: Gap): Promise<void> {
    const state = () => this.files.snapshot()[index] as FileState
    const lines =
      state().context?.lines ??
      (await (await this.content(state().file.path, 'new')).text()).replace(/\n$/, '').replace(/\r$/gm, '␍').split('\n')
    this.change(index, { context: { lines, shown: [...(state().context?.shown ?? []), { first, last }] } })
  }

  async setViewed(index: number, isViewed: boolean): Promise<void> {
    const { path, version } = (this.files.snapshot()[index] as FileState).file
    this.change(index, { isViewed, isFolded: isViewed })
    await this.#client
      .call('changes.viewed', { ref: this.#listed.ref, path, version: isViewed ? version : null })
      .catch((error: unknown) => {
        this.change(index, { isViewed: !isViewed })
        throw error
      })
  }
}
