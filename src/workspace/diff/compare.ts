import { readFile } from 'node:fs/promises'
import { join } from 'node:path'
import { setImmediate } from 'node:timers/promises'
import { type Entry, hasNewType, type Side, SUBMODULE, sidesOf } from './entries.ts'
import { type Objects, type Scratch, withScratch } from './scratch.ts'
import { mapInSlices } from './slices.ts'

// Git compares just the files that are wanted, as two flat trees in which each is named by its number. No path has to
// pass as an argument or be read back, and the cost does not depend on the rest of the change.

/** What git has for one file, from the first `@@` on. A file of a new type has two: the old one's and the new one's. */
export type Hunks = Buffer[]

const BATCH = { files: 1000, bytes: 2 * 1024 * 1024 }
/** How long a caller may work on what was read before the hub gets a turn. */
const SLICE_MS = 20
const NOTHING = Buffer.alloc(0)

export async function numberedTrees(scratch: Scratch, pairs: Pick<Entry, 'before' | 'after'>[]): Promise<string[]> {
  const line = (side: Side | null, at: number) =>
    side ? `${side.mode} ${side.mode === SUBMODULE ? 'commit' : 'blob'} ${side.id}\t${at}\n` : ''
  const listing = async (which: 'before' | 'after') =>
    (await mapInSlices(pairs, (pair, at) => line(pair[which], at))).join('')
  const listings = [await listing('before'), await listing('after')]
  const trees = await scratch.git(['mktree', '--missing', '--batch'], `${listings.join('\n')}\n`)
  return trees.trim().split('\n')
}

export function partsOf(entry: Entry): Pick<Entry, 'before' | 'after'>[] {
  const { before, after } = entry
  if (!hasNewType(entry)) return [{ before, after }]
  return [
    { before, after: null },
    { before: null, after },
  ]
}

interface Reading<T> {
  /** Lines round each change. */
  context: number
  /** Any other entry comes with null. */
  isWanted(entry: T): boolean
}

/** Each entry with its hunks, in order. Only a few megabytes are read at a time, and none ahead of the caller. */
export async function* withHunks<T extends Entry>(
  objects: Objects,
  entries: T[],
  { context, isWanted }: Reading<T>,
): AsyncGenerator<[T, Hunks | null]> {
  for (let at = 0; at < entries.length; ) {
    const [batch, wanted]: [T[], T[]] = [[], []]
    for (let bytes = 0; at < entries.length && wanted.length < BATCH.files && bytes < BATCH.bytes; at++) {
      const entry = entries[at] as T
      batch.push(entry)
      if (!isWanted(entry)) continue
      wanted.push(entry)
      for (const side of sidesOf(entry)) bytes += side.bytes
    }
    const read = wanted.length > 0 ? await withScratch(objects, (scratch) => hunksOf(scratch, wanted, context)) : null
    let pauseAtMs = performance.now() + SLICE_MS
    for (const entry of batch) {
      yield [entry, read?.get(entry) ?? null]
      if (performance.now() < pauseAtMs) continue
      await setImmediate()
      pauseAtMs = performance.now() + SLICE_MS
    }
  }
}

async function hunksOf(scratch: Scratch, entries: Entry[], context: number): Promise<Map<Entry, Hunks>> {
  const trees = await numberedTrees(scratch, entries.flatMap(partsOf))
  // Through a file, since the bytes need not be UTF-8.
  const path = join(scratch.directory, 'patch')
  await scratch.git(['diff-tree', `--unified=${context}`, `--output=${path}`, ...trees])
  const patch = await readFile(path)
  const byNumber = new Map<number, Buffer>()
  for (let start = 0; start < patch.length; ) {
    const end = patch.indexOf('\ndiff --git ', start) + 1 || patch.length
    const part = patch.subarray(start, end)
    const first = part.indexOf('\n@@ ') + 1
    const number = Number.parseInt(part.toString('latin1', 'diff --git a/'.length, 32), 10)
    if (first > 0) byNumber.set(number, part.subarray(first))
    start = end
  }
  let number = 0
  return new Map(entries.map((entry) => [entry, partsOf(entry).map(() => byNumber.get(number++) ?? NOTHING)]))
}
