import { oneLine } from '../../lib/text.ts'
import { type Block, type Inline, parseMarkdown } from './markdown.ts'

const CHARACTERS = 160

/** The start of a text in one line, without its Markdown. */
export function gist(text: string): string {
  return oneLine(
    parseMarkdown(text.slice(0, CHARACTERS * 4).toWellFormed())
      .map(wordsOf)
      .join(' '),
    CHARACTERS,
  )
}

function wordsOf(part: Block | Inline): string {
  if ('text' in part) return part.text
  if ('children' in part) return part.children.map(wordsOf).join('')
  if ('blocks' in part) return part.blocks.map(wordsOf).join(' ')
  return 'items' in part ? part.items.flatMap(({ blocks }) => blocks.map(wordsOf)).join(', ') : '…'
}
