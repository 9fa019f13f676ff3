import { Lexer, type MarkedToken, type Token } from 'marked'
import { inert } from '../../lib/text.ts'
import { type DiffLine, looksLikeDiff, parseDiff } from './diff.ts'
import { apartFromTraces } from './traces.ts'

/** Every `text` is plain text with no control character, and every `href` is http, https or mailto. */
export type Inline =
  | { type: 'text' | 'code' | 'mention' | 'channel'; text: string }
  | { type: 'strong' | 'em' | 'del'; children: Inline[] }
  | { type: 'link'; href: string; children: Inline[] }

/** A line break inside a paragraph is a `\n` in its text, and is meant to be kept. */
export type Block =
  | { type: 'paragraph'; children: Inline[] }
  | { type: 'heading'; depth: number; children: Inline[] }
  | { type: 'code'; language: string; text: string }
  | { type: 'diff'; lines: DiffLine[] }
  | { type: 'quote'; blocks: Block[] }
  | { type: 'list'; start: number | null; items: { checked: boolean | null; blocks: Block[] }[] }
  | { type: 'table'; header: Inline[][]; rows: Inline[][][] }
  | { type: 'rule' }

/** The lexer takes quadratic time on some texts, so past these sizes text is shown as it was typed. */
const INLINE_CHARACTERS = 3000
const BLOCK_CHARACTERS = 40_000
const DEEP_NESTING = /^(?:[ \t]*(?:>|[-+*] |\d+[.)] )){12}/m
const OPTIONS = { gfm: true, breaks: false }
const NAMES = /((?<![\w@/&])(?:@[A-Za-z_][\w-]*|#[A-Za-z][\w-]*))/

/** Members' Markdown as a tree that holds no markup. HTML stays text, and an image becomes a link to it. */
export function parseMarkdown(source: string): Block[] {
  const text = inert(source)
  if (text.length > BLOCK_CHARACTERS || DEEP_NESTING.test(text)) return [plain(text)]
  if (/^(?:diff --git |--- .*\n\+\+\+ )/.test(text)) return [codeBlock(text)]
  return apartFromTraces(text).flatMap(({ isTrace, text: part }) =>
    isTrace ? codeBlock(part) : blocks(new Lexer({ ...OPTIONS }).blockTokens(part)),
  )
}

/** A command, a diff or a program's output: shown exactly, and coloured if it is a diff. */
export function codeBlock(source: string, language = ''): Block {
  const text = inert(source)
  const isDiff = language === 'diff' || language === 'patch' || (language === '' && looksLikeDiff(text))
  return isDiff ? { type: 'diff', lines: parseDiff(text) } : { type: 'code', language, text }
}

export function safeUrl(href: string): string | undefined {
  const url = URL.canParse(href) ? new URL(href) : undefined
  return url && ['http:', 'https:', 'mailto:'].includes(url.protocol) ? url.href : undefined
}

function plain(text: string): Block {
  return { type: 'paragraph', children: [{ type: 'text', text }] }
}

function blocks(tokens: Token[]): Block[] {
  return (tokens as MarkedToken[]).flatMap((token): Block | Block[] => {
    switch (token.type) {
      case 'space':
      case 'checkbox':
        return []
      case 'paragraph':
      case 'text':
        return { type: 'paragraph', children: parseInline(token.raw.replace(/\n+$/, '')) }
      case 'heading':
        // A line of dashes under a line of output makes no heading.
        if (!token.raw.trimStart().startsWith('#')) return plain(token.raw.trimEnd())
        return { type: 'heading', depth: token.depth, children: parseInline(token.text) }
      case 'code':
        return codeBlock(
          token.codeBlockStyle === 'indented' ? token.raw.trimEnd() : token.text,
          token.lang?.split(/\s/)[0],
        )
      case 'blockquote':
        return { type: 'quote', blocks: blocks(token.tokens) }
      case 'list': {
        const items = token.items.map((item) => ({ checked: item.checked ?? null, blocks: blocks(item.tokens) }))
        return { type: 'list', start: token.ordered ? Number(token.start) : null, items }
      }
      case 'table': {
        const cells = (row: { text: string }[]) => row.map(({ text }) => parseInline(text))
        return { type: 'table', header: cells(token.header), rows: token.rows.map(cells) }
      }
      case 'hr':
        return { type: 'rule' }
      default:
        return plain(token.raw.trimEnd())
    }
  })
}

function parseInline(text: string): Inline[] {
  return text.length > INLINE_CHARACTERS ? withNames(text) : inlines(Lexer.lexInline(text, { ...OPTIONS }))
}

function inlines(tokens: Token[]): Inline[] {
  return (tokens as MarkedToken[]).flatMap((token, at): Inline | Inline[] => {
    switch (token.type) {
      case 'strong':
      case 'em':
      case 'del':
        if (!isEmphasis(token.raw, tokens[at - 1]?.raw, tokens[at + 1]?.raw)) return withNames(token.raw)
        return { type: token.type, children: inlines(token.tokens) }
      case 'codespan':
        return { type: 'code', text: token.text }
      case 'link':
      case 'image': {
        const href = safeUrl(token.href)
        if (!href) return { type: 'text', text: token.raw }
        return { type: 'link', href, children: [{ type: 'text', text: token.text || href }] }
      }
      default:
        return withNames(token.raw)
    }
  })
}

/** Not so in `__init__.py`, `src/**\/*.ts`, `a*b*c`, `*args, **kwargs` or `~/a ~/b`. */
function isEmphasis(raw: string, before = '', after = ''): boolean {
  const standsAlone =
    /(^|[\s(["'“‘—*_~]|[^\0-\x7f])$/.test(before) &&
    /^($|[\s)\]"'”’—*_~-]|[.,;:!?]+($|[\s)"'*_])|[^\0-\x7f])/.test(after)
  if (raw.startsWith('_')) return standsAlone && raw.includes(' ')
  return standsAlone && !/^~[^~]|^\*+[./]/.test(raw)
}

function withNames(text: string): Inline[] {
  return text.split(NAMES).flatMap((part, index): Inline | Inline[] => {
    if (index % 2 === 1) return { type: part.startsWith('@') ? 'mention' : 'channel', text: part }
    return part === '' ? [] : { type: 'text', text: part }
  })
}
