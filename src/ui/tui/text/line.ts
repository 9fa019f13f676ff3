import stringWidth from 'string-width'
import { inert } from '../../../lib/text.ts'

/** The terminal's own sixteen colours, so that its theme decides how they look, light or dark. */
export type Colour = 'red' | 'green' | 'yellow' | 'blue' | 'magenta' | 'cyan'

export interface Style {
  color?: Colour
  bold?: boolean
  dim?: boolean
  italic?: boolean
  underline?: boolean
  strikethrough?: boolean
  inverse?: boolean
}

export interface Span {
  text: string
  style: Style
}

export type Line = readonly Span[]

const SEGMENTER = new Intl.Segmenter()
const SEGMENTED_AT_ONCE = 1000
const ASCII = /^[ -~]*$/

/** All text reaches the screen through here, which is what keeps it from steering the terminal. */
export function span(text: string, style: Style = {}): Span {
  return { text: inert(text).replaceAll('\t', '    '), style }
}

export const dim = (text: string) => span(text, { dim: true })
export const bold = (text: string) => span(text, { bold: true })
export const tinted = (color: Colour, text: string) => span(text, { color })

export function restyled(line: Line, style: Style): Line {
  return line.map((part) => ({ text: part.text, style: { ...part.style, ...style } }))
}

export function textOf(line: Line): string {
  return line.map(({ text }) => text).join('')
}

export function columnsOf(text: string): number {
  return ASCII.test(text) ? text.length : stringWidth(text)
}

export function widthOf(line: Line): number {
  return line.reduce((sum, { text }) => sum + columnsOf(text), 0)
}

/** `Intl.Segmenter` takes quadratic time on Node 20, so a long text is fed to it in parts. */
export function* graphemes(text: string): Generator<string> {
  if (ASCII.test(text)) return yield* text
  for (let at = 0; at < text.length; ) {
    const parts = Array.from(SEGMENTER.segment(text.slice(at, at + SEGMENTED_AT_ONCE)), ({ segment }) => segment)
    const mayGoOn = at + SEGMENTED_AT_ONCE < text.length && parts.length > 2
    for (const part of mayGoOn ? parts.slice(0, -2) : parts) {
      at += part.length
      yield part
    }
  }
}

/** Cuts a line to a width, ending it with an ellipsis if something was cut. Line breaks become spaces. */
export function fit(given: Line, width: number): Line {
  const line = given.map(({ text, style }) => ({ text: text.replaceAll('\n', ' '), style }))
  if (widthOf(line) <= width) return line
  const kept: Span[] = []
  let columnsLeft = width - 1
  for (const { text, style } of width > 0 ? line : []) {
    let part = ''
    for (const grapheme of graphemes(text)) {
      columnsLeft -= columnsOf(grapheme)
      if (columnsLeft < 0) return [...kept, { text: `${part}…`, style }]
      part += grapheme
    }
    kept.push({ text: part, style })
  }
  return kept
}

/** Exactly that wide. */
export function cell(line: Line, width: number): Line {
  const fitted = fit(line, width)
  return [...fitted, span(' '.repeat(Math.max(0, width - widthOf(fitted))))]
}

/** One line with a part at each end. The left one gives way. */
export function spread(left: Line, right: Line, width: number): Line {
  if (right.length === 0) return fit(left, width)
  const end = fit([span(' '), ...right], width)
  return [...cell(left, width - widthOf(end)), ...end]
}

export function joined(parts: readonly Line[], separator: Span = dim(' · ')): Line {
  return parts.filter((part) => textOf(part) !== '').flatMap((part, index) => (index ? [separator, ...part] : part))
}

export function rule(width: number, label: Line = []): Line {
  const start = label.length > 0 ? fit([dim('── '), ...label, span(' ')], width) : []
  return [...start, dim('─'.repeat(Math.max(0, width - widthOf(start))))]
}
