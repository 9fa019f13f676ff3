import { kept } from '../../../lib/maps.ts'
import type { Comment } from '../../../protocol/features/comments/comment.ts'
import { lineOf, type Piece, piecesOf } from './pieces.ts'
// A whole diff as one flat list, of which only the part in view is drawn.
import type { FileState } from './reader.ts'

export const LINE_PX = 20

export type Row = { key: string; index: number; state: FileState } & (
  | { type: 'header' | 'unread' | 'note' }
  /** Comments whose lines are not in view. */
  | { type: 'apart'; comments: Comment[] }
  | (Piece & { comments: Comment[] })
)

const known = new WeakMap<FileState, { isSplit: boolean; pieces: Piece[] }>()

function piecesFor(state: FileState, isSplit: boolean): Piece[] {
  const { file, read, context } = state
  if (!read || read.summarised) return []
  if (known.get(state)?.isSplit !== isSplit)
    known.set(state, {
      isSplit,
      pieces: piecesOf(read.patch, { isWhole: file.kind === 'added' || file.kind === 'deleted', isSplit, context }),
    })
  return known.get(state)?.pieces ?? []
}

export function rowsOf(
  files: FileState[],
  comments: Comment[],
  { isSplit, onlyNew }: { isSplit: boolean; onlyNew: boolean },
): Row[] {
  const byPath = new Map<string, Comment[]>()
  for (const comment of comments) if (comment.place) kept(byPath, comment.place.path, () => []).push(comment)

  return files.flatMap((state, index): Row[] => {
    const row = (name: string | number) => ({ key: `${index} ${name}`, index, state })
    const header: Row = { ...row('header'), type: 'header' }
    if (state.isFolded) return [header]
    if (!state.read) return [header, { ...row('unread'), type: 'unread' }]

    const left = new Set(byPath.get(state.file.path))
    const pieces = piecesFor(state, isSplit).map((piece): Row => {
      if (piece.type === 'gap') return { ...row(`gap ${piece.gap.first}`), ...piece, comments: [] }
      // Among what is new, the old side is an earlier patch and not the base.
      const own = [...left].filter(
        ({ place }) =>
          place &&
          !(onlyNew && place.side === 'old') &&
          piece.hunk.changes.some((change) => lineOf(change, place.side) === place.line),
      )
      for (const comment of own) left.delete(comment)
      const [first] = piece.hunk.changes
      return { ...row(`${first && lineOf(first, 'old')} ${first && lineOf(first, 'new')}`), ...piece, comments: own }
    })
    const apart: Row[] = left.size > 0 ? [{ ...row('apart'), type: 'apart', comments: [...left] }] : []
    const hasNote =
      pieces.length === 0 || /^(old|new) mode |^new file mode 1(?!00644)/m.test(state.read.patch.slice(0, 2000))
    return [header, ...apart, ...(hasNote ? [{ ...row('note'), type: 'note' as const }] : []), ...pieces]
  })
}

export function heightOf(row: Row): number {
  if (row.type === 'lines') return row.hunk.changes.length * LINE_PX
  const { added, removed, summarised } = row.state.file
  return row.type === 'unread' && !summarised ? Math.min(added + removed + 6, 400) * LINE_PX : 48
}
