// Cuts one file's patch into pieces that are small enough to be drawn within a frame.

import { parsePatch } from 'diff'
import type { ChangeData, HunkData } from 'react-diff-view'
import { inert } from '../../../lib/text.ts'

const PIECE_LINES = 30

/** Unchanged lines that are not shown, by their numbers in the new file. The last gap has no known end. */
export interface Gap {
  first: number
  last: number | undefined
}

export type Piece =
  | { type: 'gap'; gap: Gap }
  /** `before` is what leads up to it, which colouring needs. */
  | { type: 'lines'; hunk: HunkData; before: ChangeData[] }

/** The new file's lines, once a gap has been opened, and the ranges of them that are shown. */
export interface Context {
  lines: string[]
  shown: { first: number; last: number }[]
}

export function lineOf(change: ChangeData, side: 'old' | 'new'): number | undefined {
  if (change.type === 'normal') return side === 'old' ? change.oldLineNumber : change.newLineNumber
  return (change.type === 'insert') === (side === 'new') ? change.lineNumber : undefined
}

const unchanged = (content: string, oldLineNumber: number, newLineNumber: number): ChangeData => ({
  type: 'normal',
  isNormal: true,
  content,
  oldLineNumber,
  newLineNumber,
})

/** With `isWhole`, the patch has all of the file, which is new or gone. */
function rowsOf(patch: string, isWhole: boolean, context: Context | undefined): (ChangeData | Gap)[] {
  const rows: (ChangeData | Gap)[] = []
  let [before, after] = [1, 1]
  const skipTo = (end: number | undefined) => {
    const last = end === undefined ? context?.lines.length : end - 1
    if (last === undefined) return void rows.push({ first: after, last })
    for (; after <= last; before++, after++) {
      const previous = rows.at(-1)
      if (context?.shown.some((range) => range.first <= after && after <= range.last))
        rows.push(unchanged(inert(context.lines[after - 1] ?? ''), before, after))
      else if (previous && 'first' in previous) previous.last = after
      else rows.push({ first: after, last: after })
    }
  }

  const hunks = parsePatch(patch).flatMap((file) => file.hunks)
  for (const { oldStart, newStart, lines } of hunks) {
    if (!isWhole) skipTo(newStart)
    ;[before, after] = [oldStart, newStart]
    for (const line of lines) {
      const content = inert(line.slice(1).replace(/\r$/, '␍'))
      if (line[0] === '+') rows.push({ type: 'insert', isInsert: true, content, lineNumber: after++ })
      else if (line[0] === '-') rows.push({ type: 'delete', isDelete: true, content, lineNumber: before++ })
      else if (line[0] === ' ') rows.push(unchanged(content, before++, after++))
      else Object.assign(rows.at(-1) ?? {}, { content: `${(rows.at(-1) as ChangeData).content} ∅` })
    }
  }
  // Git gives three lines after a change, unless the file ends first.
  const mayGoOn = hunks
    .at(-1)
    ?.lines.slice(-3)
    .every((line) => line[0] === ' ')
  if (!isWhole && mayGoOn) skipTo(undefined)
  return rows
}

/** Side by side, a long run of removed lines is cut together with the added ones that face it. */
function cutUp(run: ChangeData[], isSplit: boolean): ChangeData[][] {
  const pieces: ChangeData[][] = [[]]
  for (let at = 0; at < run.length; ) {
    let end = at + 1
    while (isSplit && run[at]?.type !== 'normal' && end < run.length && run[end]?.type !== 'normal') end++
    const block = run.slice(at, end)
    const [removed, others] = [
      block.filter(({ type }) => type === 'delete'),
      block.filter(({ type }) => type !== 'delete'),
    ]
    for (let from = 0; from < Math.max(removed.length, others.length); from += PIECE_LINES) {
      if ((pieces.at(-1)?.length ?? 0) >= PIECE_LINES) pieces.push([])
      pieces.at(-1)?.push(...removed.slice(from, from + PIECE_LINES), ...others.slice(from, from + PIECE_LINES))
    }
    at = end
  }
  return pieces
}

export function piecesOf(
  patch: string,
  { isWhole, isSplit, context }: { isWhole: boolean; isSplit: boolean; context: Context | undefined },
): Piece[] {
  const runs: (Gap | ChangeData[])[] = []
  for (const row of rowsOf(patch, isWhole, context)) {
    const run = runs.at(-1)
    if ('first' in row) runs.push(row)
    else if (Array.isArray(run)) run.push(row)
    else runs.push([row])
  }
  return runs.flatMap((run): Piece[] => {
    if (!Array.isArray(run)) return [{ type: 'gap', gap: run }]
    return cutUp(run, isSplit).map((changes, at, all) => {
      const hunk = { content: '', oldStart: 1, newStart: 1, oldLines: 0, newLines: 0, changes }
      return { type: 'lines', hunk, before: all[at - 1] ?? [] }
    })
  })
}
