import { refractor, type Syntax } from 'refractor/core'

// Only `useColours` may import this, so that it stays out of the page until there is code to colour.

/** A stretch of one line in one colour. */
export interface Span {
  text: string
  /** Its classes in styles/code.css. Plain text has none. */
  className?: string | undefined
}

/** Gives the spans of each line, or nothing for a text that would take too long. */
export type Colour = (text: string) => Span[][] | undefined

type Node = ReturnType<typeof refractor.highlight>['children'][number]

/** Grammars are regular expressions, whose time grows faster than the line, and the page stands still meanwhile. */
const MOST_CHARACTERS = { text: 50_000, line: 1000 }

export function colourWith(grammar: Syntax): Colour {
  refractor.register(grammar)
  return (text) => {
    if (text.length > MOST_CHARACTERS.text) return undefined
    const isLong = (line: string) => line.length > MOST_CHARACTERS.line
    const source = text.split('\n')
    const lines: Span[][] = [[]]
    const short = source.map((line) => (isLong(line) ? '' : line)).join('\n')
    for (const node of refractor.highlight(short, grammar.displayName).children) addTo(lines, node)
    // A grammar may rewrite what it is given, and what is shown has to be what was written.
    return source.map((line, at) =>
      lines[at]?.map((span) => span.text).join('') === line ? lines[at] : [{ text: line }],
    )
  }
}

function addTo(lines: Span[][], node: Node, className?: string): void {
  if (node.type === 'element') {
    const kinds = (node.properties.className as string[]).filter((name) => name !== 'token')
    for (const child of node.children) addTo(lines, child, kinds.map((kind) => `code-${kind}`).join(' '))
  }
  if (node.type !== 'text') return
  for (const [at, text] of node.value.split('\n').entries()) {
    if (at > 0) lines.push([])
    if (text) lines.at(-1)?.push({ text, className })
  }
}
