import { columnsOf, graphemes, type Line, type Span, span, widthOf } from './line.ts'

/** Breaks at line breaks and between words, and inside a word that is wider than a line. */
export function wrap(line: Line, width: number): Line[] {
  return broken(line, width, /\n| +|[^ \n]+/g, true)
}

/** Breaks only where it must, and drops no space: for commands and code. */
export function wrapExactly(line: Line, width: number): Line[] {
  return broken(line, width, /\n|[^\n]+/g, false)
}

/** Puts `first` before the first line, and as much space before the others. */
export function hanging(first: Line, lines: readonly Line[]): Line[] {
  const rest = span(' '.repeat(widthOf(first)))
  return lines.map((line, index) => (index === 0 ? [...first, ...line] : [rest, ...line]))
}

/** Wraps a text beside a marker. */
export function item(marker: Line, line: Line, width: number): Line[] {
  return hanging(marker, wrap(line, width - widthOf(marker)))
}

function broken(line: Line, given: number, pieces: RegExp, isProse: boolean): Line[] {
  const width = Math.max(2, given)
  let row: Span[] = []
  let used = 0
  const rows = [row]
  const next = () => {
    row = []
    used = 0
    rows.push(row)
  }
  const put = (text: string, style: Span['style'], columns: number) => {
    const last = row.at(-1)
    if (last?.style === style) last.text += text
    else row.push({ text, style })
    used += columns
  }

  for (const { text, style } of line) {
    for (const piece of text.match(pieces) ?? []) {
      const columns = piece.length > width * 8 ? Number.POSITIVE_INFINITY : columnsOf(piece)
      if (piece === '\n') next()
      else if (used + columns <= width) put(piece, style, columns)
      else if (isProse && piece.startsWith(' ')) used = width
      else if (isProse && columns <= width && !isUnspaced(piece, columns)) {
        next()
        put(piece, style, columns)
      } else {
        for (const grapheme of graphemes(piece)) {
          if (used + columnsOf(grapheme) > width) next()
          put(grapheme, style, columnsOf(grapheme))
        }
      }
    }
  }
  return rows
}

/** Chinese and Japanese have no spaces, and break between any two characters. */
function isUnspaced(piece: string, columns: number): boolean {
  return columns > piece.length * 1.5
}
