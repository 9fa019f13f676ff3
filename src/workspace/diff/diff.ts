import { parsePatch } from 'diff'
import { fairShares } from '../../lib/shares.ts'
import { clip, count } from '../../lib/text.ts'
import type { Changes, FileChange } from '../../protocol/features/runs/evidence.ts'
import { type Hunks, withHunks } from './compare.ts'
import { hasNewContent } from './entries.ts'
import { type Listed, listingOf } from './listing.ts'
import { type FileDiff, isReadable, needsHunks, shown } from './show.ts'

export type { FileDiff }

export interface Lines {
  added: string[]
  removed: string[]
}

/** Is shown each text file whose content changed, generated ones too. `lines` is null if there are too many to read. */
export type Examiner = (file: FileChange, lines: Lines | null) => void

const FILES_LISTED = 200
/** Once the patches that are kept come to `all`, a further one keeps only its start. */
const KEPT_CHARACTERS = { all: 4_000_000, further: 16_000 }
/** The most of one file's change that is examined. */
const EXAMINED = { lines: 50_000, bytes: 4 * 1024 * 1024 }

/**
 * What changed between two trees or commits, file by file. Only the first 200 ordinary files and the first 200
 * summarised ones have a patch, and the others an empty one. `diffPage` gives them all.
 */
export async function diffOf(cwd: string, from: string, to: string, examine?: Examiner): Promise<FileDiff[]> {
  if (from === to) return []
  const { objects, files } = await listingOf(cwd, from, to)
  const diff: FileDiff[] = []
  const kept = { ordinary: 0, summarised: 0, characters: 0 }
  const isExamined = (file: Listed) => examine !== undefined && file.added + file.removed <= EXAMINED.lines
  const isWanted = (file: Listed) => needsHunks(file, false) || (isReadable(file) && isExamined(file))
  for await (const [listed, hunks] of withHunks(objects, files, { context: 3, isWanted })) {
    const file = shown(listed, hunks)
    if (examine && hasNewContent(listed) && !listed.isBinary)
      examine(file, hunks && isExamined(listed) ? linesIn(hunks) : null)
    const room = kept.characters < KEPT_CHARACTERS.all ? Infinity : KEPT_CHARACTERS.further
    const patch = kept[file.summarised ? 'summarised' : 'ordinary']++ < FILES_LISTED ? within(file, room) : ''
    kept.characters += patch.length
    diff.push({ ...file, patch })
  }
  return diff
}

function linesIn(hunks: Hunks): Lines | null {
  if (hunks.some(({ length }) => length > EXAMINED.bytes)) return null
  const patches = hunks.flatMap((part) => parsePatch(part.toString()))
  const lines = patches.flatMap((patch) => patch.hunks.flatMap((hunk) => hunk.lines))
  const signed = (sign: string) => lines.filter((line) => line[0] === sign).map((line) => line.slice(1))
  return { added: signed('+'), removed: signed('-') }
}

export function totalsOf(files: Pick<FileChange, 'added' | 'removed'>[]): Omit<Changes, 'files'> {
  return {
    total: files.length,
    added: files.reduce((sum, file) => sum + file.added, 0),
    removed: files.reduce((sum, file) => sum + file.removed, 0),
  }
}

export function summarise(files: FileDiff[]): Changes {
  return { files: files.slice(0, FILES_LISTED).map(({ patch: _, ...file }) => file), ...totalsOf(files) }
}

/** The patch within a size. Small files are whole and large ones share the rest, so that none crowds another out. */
export function patchWithin(files: FileDiff[], characters: number): string {
  const listed = files.filter(({ patch }) => patch !== '')
  const shares = fairShares(
    listed.map(({ patch }) => patch.length),
    characters,
  )
  const unlisted = files.length - listed.length
  const rest = unlisted > 0 ? `[${count(unlisted, 'more file is', 'more files are')} left out.]\n` : ''
  return listed.map((file, at) => within(file, shares[at] ?? 0)).join('') + rest
}

function within({ path, patch }: FileDiff, characters: number): string {
  if (patch.length <= characters) return patch
  // A slice would keep the whole of the string in memory.
  const start = Buffer.from(clip(patch, Math.max(characters, 1))).toString()
  return `${start}\n[The rest of the change to ${JSON.stringify(path)} is left out.]\n`
}
