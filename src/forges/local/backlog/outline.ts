import { stripVTControlCharacters } from 'node:util'
import { Lexer, type Token, type Tokens } from 'marked'
import { storable } from '../../../lib/text.ts'
import { FOLLOW_UPS } from './entry.ts'

export interface Section {
  depth: number
  heading: string
  /** What comes before its first subheading. */
  own: Token[]
  sections: Section[]
}

export interface Item {
  /** What is in its box. Undefined if it has none. */
  mark: string | undefined
  line: string
  rest: string
  items: Item[]
}

export const BOX = /^(?:\[\s*([^\]\s]?)\ufe0f?\s*\](?![([:])|([☐☑☒⬜🔲🚧✅✔✓❌🚫])\ufe0f?)\s*/u
export const FENCED = /^ *(```|~~~).*?^ *\1/gms
/** A box as it is typed in a hurry, or pasted: with no bullet, with another, or with no space after it. */
const LOOSE_BOX = /^([ \t]*)(?:[-*+]|[•–—] *)?(?=\[[ xX]?\] *[^\s([:]|[☐☑☒] )/gm

export function outline(text: string): Section {
  const root: Section = { depth: 0, heading: '', own: [], sections: [] }
  const open = [root]
  for (const token of new Lexer().lex(tidied(text))) {
    if (token.type !== 'heading') {
      open.at(-1)?.own.push(token)
      continue
    }
    const section: Section = { depth: token.depth, heading: token.text, own: [], sections: [] }
    const depth = section.heading === FOLLOW_UPS ? 1 : section.depth
    while ((open.at(-1)?.depth ?? 0) >= depth) open.pop()
    open.at(-1)?.sections.push(section)
    open.push(section)
  }
  return root
}

/** After a no-break space a heading or an item would pass for prose, and front matter would pass for a heading. */
function tidied(saved: string): string {
  const text = storable(stripVTControlCharacters(saved))
    .replace(/\r\n?/g, '\n')
    .replaceAll('\u00a0', ' ')
    .replace(/^\s*---\s*\n[\w-]+:.*?\n---[ \t]*\n/s, '')
  const code = [...text.matchAll(FENCED)].map(({ index, 0: block }) => [index, index + block.length] as const)
  return text.replace(LOOSE_BOX, (found, indent: string, at: number) =>
    code.some(([from, to]) => from <= at && at < to) ? found : `${indent}- `,
  )
}

/** The items of lists, also of those that are quoted, indented too far, or wrapped in tags such as <details>. */
export function itemsIn(tokens: Token[]): Item[] {
  return tokens.flatMap((token): Item[] => {
    if (token.type === 'list') return (token as Tokens.List).items.map(toItem)
    if (token.type === 'blockquote') return itemsIn(token.tokens ?? [])
    const isWrapped = token.type === 'html' && !token.raw.trimStart().startsWith('<!--')
    const isIndented = token.type === 'code' && token.codeBlockStyle === 'indented'
    const start = isWrapped || isIndented ? token.raw.search(/^[ \t]*[-*+] \[.?\]/m) : -1
    if (start < 0) return []
    const indent = /^[ \t]*/.exec(token.raw.slice(start))?.[0]
    const list = token.raw.slice(start).replace(new RegExp(`^${indent}|</?(?:details|summary|div)>`, 'gm'), '')
    return itemsIn(new Lexer().lex(list))
  })
}

function toItem({ task, checked, text, tokens }: Tokens.ListItem): Item {
  const box = task ? null : BOX.exec(text)
  const [line = '', ...rest] = text.slice(box?.[0].length).split('\n')
  const mark = task ? (checked ? 'x' : ' ') : box ? box[1] || box[2] || ' ' : undefined
  return { mark, line, rest: rest.join('\n'), items: itemsIn(tokens) }
}

/** Those with a box, at any depth. */
export function boxesIn(items: Item[]): Item[] {
  return items.flatMap((item) => [...(item.mark === undefined ? [] : [item]), ...boxesIn(item.items)])
}

export function boxesUnder({ own, sections }: Section): Item[] {
  return [...boxesIn(itemsIn(own)), ...sections.flatMap(boxesUnder)]
}

/** What it says besides its lists. */
export function proseOf({ own }: Section): string {
  const paragraphs = own.filter(({ type }) => type === 'paragraph' || type === 'blockquote')
  return paragraphs.map(({ raw }) => raw.trim()).join('\n')
}

export function bodyOf({ own, sections }: Section): string {
  const parts = sections.map((section) => `${'#'.repeat(section.depth)} ${section.heading}\n\n${bodyOf(section)}`)
  return [own.map(({ raw }) => raw).join(''), ...parts].map((part) => part.trim()).join('\n\n')
}
