import type { DiffLine } from '../../model/diff.ts'
import { type Block, codeBlock, type Inline, parseMarkdown } from '../../model/markdown.ts'
import { cell, dim, joined, type Line, restyled, rule, type Span, type Style, span, textOf, widthOf } from './line.ts'
import { hanging, wrap, wrapExactly } from './wrap.ts'

const DIFF: Record<DiffLine['kind'], Style> = {
  file: { bold: true },
  hunk: { color: 'cyan' },
  added: { color: 'green' },
  removed: { color: 'red' },
  context: {},
}
const MARKS = { strong: { bold: true }, em: { italic: true }, del: { strikethrough: true } }
const COLUMN_GAP = '  '

export function markdown(text: string, width: number): Line[] {
  return blocks(parseMarkdown(text), width)
}

/** A command, a diff or a program's output, with nothing left out. */
export function verbatim(text: string, width: number, language = ''): Line[] {
  return block(codeBlock(text.trimEnd(), language), width)
}

function blocks(all: Block[], width: number, gap: Line[] = [[]]): Line[] {
  const isProse = (one: Block | undefined) => one?.type === 'paragraph' || one?.type === 'heading'
  return all.flatMap((one, index) => {
    const before = all[index - 1]
    const isIntroduced = isProse(before) && (!isProse(one) || before?.type === 'heading')
    return [...(before && !isIntroduced ? gap : []), ...block(one, width)]
  })
}

function block(one: Block, width: number): Line[] {
  const barred = (bar: string, lines: Line[]) => lines.map((line) => [dim(bar), ...line])
  const exactly = (lines: Span[]) => lines.flatMap((line) => wrapExactly([line], width - 2))
  switch (one.type) {
    case 'paragraph':
      return wrap(inlines(one.children), width)
    case 'heading':
      return wrap(inlines(one.children, { bold: true, underline: one.depth === 1 }), width)
    case 'code':
      return barred('│ ', exactly([span(one.text)]))
    case 'diff':
      return barred('│ ', exactly(one.lines.map(({ kind, text }) => span(text, DIFF[kind]))))
    case 'quote':
      return barred('▎ ', blocks(one.blocks, width - 2)).map((line) => restyled(line, { italic: true }))
    case 'list':
      return one.items.flatMap(({ checked, blocks: inner }, index) => {
        const bullet = one.start === null ? '•' : `${one.start + index}.`
        const marker = `${checked === null ? bullet : checked ? '[x]' : '[ ]'} `
        const lines = blocks(inner, width - marker.length, [])
        return hanging([dim(marker)], lines.length > 0 ? lines : [[]])
      })
    case 'table':
      return table(one, width)
    case 'rule':
      return [rule(width)]
  }
}

/** A table that is too wide becomes a list of records, so that no cell is cut. */
function table({ header, rows }: Block & { type: 'table' }, width: number): Line[] {
  const names = header.map((name) => inlines(name, { bold: true }))
  const cells = rows.map((row) => row.map((value) => inlines(value)))
  const widths = names.map((name, column) => Math.max(widthOf(name), ...cells.map((row) => widthOf(row[column] ?? []))))
  const total = widths.reduce((sum, one) => sum + one + COLUMN_GAP.length, -COLUMN_GAP.length)
  if (total > width) {
    const field = (value: Line, column: number) => wrap([...(names[column] ?? []), dim(': '), ...value], width)
    return cells.flatMap((row, index) => [...(index ? [[]] : []), ...row.flatMap(field)])
  }
  const aligned = (row: Line[]) =>
    joined(
      row.map((value, column) => cell(value, widths[column] ?? 0)),
      span(COLUMN_GAP),
    )
  return [aligned(names), rule(total), ...cells.map(aligned)]
}

function inlines(all: Inline[], style: Style = {}): Line {
  return all.flatMap((one): Line => {
    switch (one.type) {
      case 'text':
        return [span(one.text, style)]
      case 'code':
        return [span(one.text, { ...style, color: 'magenta' })]
      case 'mention':
      case 'channel':
        return [span(one.text, { ...style, color: 'cyan', bold: one.type === 'mention' })]
      case 'link': {
        // The address is always shown, so a link cannot pass for another.
        const label = inlines(one.children, { ...style, underline: true })
        const isBare = [one.href, one.href.replace(/^mailto:|\/$/, '')].includes(textOf(label))
        return isBare ? label : [...label, dim(` (${one.href})`)]
      }
      default:
        return inlines(one.children, { ...style, ...MARKS[one.type] })
    }
  })
}
