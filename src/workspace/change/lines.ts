// Ties a comment to lines of one tree, and finds those lines again in a later one.
import { clip, storable } from '../../lib/text.ts'
import type { Trees } from '../../protocol/features/changes/change.ts'
import type { Anchor, Followed, SeenPlace } from '../../protocol/features/comments/comment.ts'
import { withHunks } from '../diff/compare.ts'
import { isHuge } from '../diff/entries.ts'
import { listingOf } from '../diff/listing.ts'
import { gitWith } from '../git/git.ts'

const AROUND = 3
const EXCERPT = { lines: 40, characters: 300 }
const FILE_BYTES = 8 * 1024 * 1024
/** A shorter line, such as a closing brace, could be any of many. */
const TELLING_CHARACTERS = 8

async function linesOf(cwd: string, tree: string, path: string): Promise<string[] | undefined> {
  const read = await gitWith(cwd, ['cat-file', 'blob', `${tree}:${path}`], { allow: [128], maxBytes: FILE_BYTES })
  return read.code === 0 ? read.stdout.replace(/\n$/, '').split(/\r?\n/) : undefined
}

/** The line with this code that is nearest to a line number. */
function nearest(lines: string[], code: string, to: number): number | undefined {
  const found = lines.flatMap((line, at) => (line.trim() === code.trim() ? at + 1 : []))
  return found.sort((a, b) => Math.abs(a - to) - Math.abs(b - to))[0]
}

/** A renamed file is known by its new path on both sides. */
async function sideOf(cwd: string, trees: Trees, { path, side }: SeenPlace): Promise<{ tree: string; path: string }> {
  if (side === 'new') return { tree: trees.to, path }
  const { files } = await listingOf(cwd, trees.from, trees.to)
  return { tree: trees.from, path: files.find((file) => file.path === path)?.before?.path ?? path }
}

/** Null if the patch has no such line. */
export async function pin(cwd: string, trees: Trees, place: SeenPlace): Promise<Anchor | null> {
  const { tree, path } = await sideOf(cwd, trees, place)
  const lines = await linesOf(cwd, tree, path)
  const line = lines && (place.code === undefined ? place.line : nearest(lines, place.code, place.line))
  if (!lines || !line || line > lines.length) return null

  const first = Math.max(1, line - Math.max(0, place.line - (place.startLine ?? place.line)))
  const firstLine = Math.max(1, first - AROUND, line - EXCERPT.lines)
  const excerpt = lines.slice(firstLine - 1, line + AROUND).map((text) => storable(clip(text, EXCERPT.characters)))
  return { path, side: place.side, line, ...(first < line && { startLine: first }), firstLine, lines: excerpt, tree }
}

export async function trace(cwd: string, trees: Trees, anchor: Anchor): Promise<Followed> {
  const tree = anchor.side === 'new' ? trees.to : trees.from
  // Git prunes old trees that no commit has.
  const moved = await moveOf(cwd, anchor, tree).catch(() => ({ path: anchor.path, line: anchor.line, isSame: false }))
  const code = anchor.lines[anchor.line - anchor.firstLine] ?? ''
  const isSought = !moved.isSame && code.trim().length >= TELLING_CHARACTERS
  const found = isSought ? nearest((await linesOf(cwd, tree, moved.path)) ?? [], code, moved.line) : undefined
  const line = found ?? moved.line

  const { files } = await listingOf(cwd, trees.from, trees.to)
  const path = (anchor.side === 'old' && files.find(({ before }) => before?.path === moved.path)?.path) || moved.path
  const startLine = anchor.startLine && Math.max(1, line - (anchor.line - anchor.startLine))
  return {
    place: { path, side: anchor.side, line, ...(startLine && { startLine }) },
    outdated: !moved.isSame && !found,
  }
}

async function moveOf(cwd: string, { tree: then, path, line }: Anchor, now: string) {
  if (then === null) return { path, line, isSame: false }
  const { objects, files } = await listingOf(cwd, then, now)
  const file = files.find(({ before }) => before?.path === path)
  if (!file?.after || isHuge(file)) return { path, line, isSame: !file }

  let shift = 0
  for await (const [, hunks] of withHunks(objects, [file], { context: 0, isWanted: () => true })) {
    for (const header of Buffer.concat(hunks ?? [])
      .toString('latin1')
      .matchAll(/^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/gm)) {
      const [oldStart = 0, removed = 0, newStart = 0, added = 0] = header.slice(1).map((digits) => Number(digits ?? 1))
      // Git numbers an insertion by the line before it.
      if (line < oldStart + (removed === 0 ? 1 : 0)) break
      if (line < oldStart + removed)
        return {
          path: file.path,
          line: Math.max(1, newStart + Math.min(line - oldStart, Math.max(0, added - 1))),
          isSame: false,
        }
      shift += added - removed
    }
  }
  return { path: file.path, line: line + shift, isSame: true }
}
