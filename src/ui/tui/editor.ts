import type { Key } from './keys.ts'
import { columnsOf, graphemes, type Line, span } from './text/line.ts'

/** A text being typed. The cursor is an index into it, between two graphemes. */
export interface Editing {
  text: string
  cursor: number
  /** What was last cut, for Ctrl+Y. */
  cut?: string | undefined
}

export interface Point {
  x: number
  y: number
}

/** More than any grapheme or word that matters, so that a key in a long text does not read all of it. */
const NEARBY = 64

export function editing(text = ''): Editing {
  return { text, cursor: text.length }
}

type Motion = (before: string, after: string) => number

const left: Motion = (before) => -([...graphemes(before.slice(-NEARBY))].at(-1)?.length ?? 0)
const right: Motion = (_, after) => [...graphemes(after.slice(0, NEARBY))][0]?.length ?? 0
const wordLeft: Motion = (before) => -(/\S*\s*$/.exec(before.slice(-NEARBY * 4))?.[0].length ?? 0)
const wordRight: Motion = (_, after) => /^\s*\S*/.exec(after)?.[0].length ?? 0
const lineStart: Motion = (before) => before.lastIndexOf('\n') + 1 - before.length
const lineEnd: Motion = (_, after) => `${after}\n`.indexOf('\n')

const MOVES = new Map(
  Object.entries({
    left,
    right,
    home: lineStart,
    end: lineEnd,
    'ctrl+a': lineStart,
    'ctrl+e': lineEnd,
    'ctrl+left': wordLeft,
    'ctrl+right': wordRight,
    'alt+left': wordLeft,
    'alt+right': wordRight,
    'alt+b': wordLeft,
    'alt+f': wordRight,
  }),
)
const DELETES = new Map(Object.entries({ backspace: left, delete: right, 'ctrl+d': right }))
const CUTS = new Map(
  Object.entries({ 'ctrl+w': wordLeft, 'alt+backspace': wordLeft, 'alt+d': wordRight, 'ctrl+u': lineStart }),
)

/** The text after a key, or undefined if the key is not for editing. */
export function edit(state: Editing, { name, text: typed }: Key): Editing | undefined {
  const { text, cursor } = state
  const [before, after] = [text.slice(0, cursor), text.slice(cursor)]
  const inserted = name === 'ctrl+y' ? state.cut : typed
  if (inserted) return { ...state, text: before + inserted + after, cursor: cursor + inserted.length }
  if (name === 'up' || name === 'down') return vertically(state, name)

  const motion = MOVES.get(name) ?? DELETES.get(name) ?? CUTS.get(name)
  if (!motion) return undefined
  const target = cursor + motion(before, after)
  if (MOVES.has(name)) return { ...state, cursor: target }
  const [from, to] = [Math.min(cursor, target), Math.max(cursor, target)]
  const cut = CUTS.has(name) ? text.slice(from, to) : state.cut
  return { text: text.slice(0, from) + text.slice(to), cursor: from, cut }
}

function vertically(state: Editing, direction: 'up' | 'down'): Editing | undefined {
  const { text, cursor } = state
  const start = cursor + lineStart(text.slice(0, cursor), '')
  const end = cursor + lineEnd('', text.slice(cursor))
  if (direction === 'up' ? start === 0 : end === text.length) return undefined
  let target = direction === 'up' ? start - 1 + lineStart(text.slice(0, start - 1), '') : end + 1
  let columns = columnsOf(text.slice(start, cursor))
  for (const grapheme of graphemes(text.slice(target, target + lineEnd('', text.slice(target))))) {
    columns -= columnsOf(grapheme)
    if (columns < 0) break
    target += grapheme.length
  }
  return { ...state, cursor: target }
}

/** The rows around the cursor, `height` at most, and where in them the cursor is. */
export function layOut({ text, cursor }: Editing, width: number, height: number): { rows: Line[]; cursor: Point } {
  const reach = width * height * 4
  const from = Math.max(0, cursor - reach) - (Math.max(0, cursor - reach) % width)
  const rows = ['']
  let point: Point | undefined
  let [x, at] = [0, from]
  // The space stands for the cursor at the end of the text.
  for (const grapheme of graphemes(`${text.slice(from, cursor + reach)} `)) {
    const shown = grapheme === '\n' ? '' : span(grapheme).text
    if (x + Math.max(1, columnsOf(shown)) > width) x = newRow(rows)
    if (at >= cursor) point ??= { x, y: rows.length - 1 }
    rows[rows.length - 1] += shown
    x = grapheme === '\n' ? newRow(rows) : x + columnsOf(shown)
    at += grapheme.length
  }
  const { x: column = 0, y: row = 0 } = point ?? {}
  const top = Math.max(0, row - height + 1)
  return { rows: rows.slice(top, top + height).map((one) => [span(one)]), cursor: { x: column, y: row - top } }
}

function newRow(rows: string[]): 0 {
  rows.push('')
  return 0
}
