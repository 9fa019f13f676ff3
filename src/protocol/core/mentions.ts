import { NICK_CHARACTERS, nameKey } from './names.ts'

export interface Mention {
  /** What the writer may have meant, longest first: nicks can hold brackets, so `[@bob]` is `bob]` or `bob`. */
  spellings: string[]
  /** False for `name:` at the start, which is ordinary prose unless a member has that name. */
  explicit: boolean
}

const NICK = `(?![0-9-])[${NICK_CHARACTERS}]{1,64}`
const AT_NAME = new RegExp(`(?<![\\p{sc=Latin}\\p{N}@\\\\])@(${NICK})`, 'gu')
const LEADING_NAME = new RegExp(`^\\s*(${NICK})[:,](?=\\s|$)`)
const URL_START = /:\/\/|\bwww\.|\bmailto:/
/** After a name, these make it part of a longer word or of a package path. */
const CONTINUES = /^(?:[\p{sc=Latin}\p{M}\d]|\/\w)/u

/** Finds who a text addresses, once each and in order. Code, URLs and e-mail addresses address nobody. */
export function parseMentions(text: string): Mention[] {
  const found = new Map<string, Mention>()
  const leading = LEADING_NAME.exec(text)?.[1]
  if (leading) found.set(nameKey(leading), { spellings: [leading], explicit: false })
  if (!text.includes('@')) return [...found.values()]

  for (const word of withoutCode(text).split(/\s+/)) {
    for (const name of namesIn(word)) found.set(nameKey(name), { spellings: spellings(name), explicit: true })
  }
  return [...found.values()]
}

function* namesIn(word: string): Generator<string> {
  if (!word.includes('@')) return
  const urlAt = word.search(URL_START)
  for (const { 1: name = '', index } of word.matchAll(AT_NAME)) {
    if (urlAt >= 0 && index > urlAt) return
    const rest = word.slice(index + 1 + name.length, index + 4 + name.length)
    const isAddress = index > 0 && /^\.[a-z]{2}/i.test(rest)
    if (!isAddress && !CONTINUES.test(rest)) yield name
  }
}

function spellings(name: string): string[] {
  const withoutTail = name.replace(/[^A-Za-z0-9]+$/, '')
  const firstWord = /^[\w-]*[A-Za-z0-9]/.exec(name)?.[0] ?? ''
  return [...new Set([name, withoutTail, firstWord])].filter((spelling) => spelling !== '')
}

function withoutCode(text: string): string {
  let fence: string | undefined
  const lines = text.split('\n').map((line) => {
    const [, marks, rest = ''] = /^\s*(`{3,}|~{3,})(.*)/.exec(line) ?? []
    if (fence) {
      if (marks?.startsWith(fence) && rest.trim() === '') fence = undefined
      return ''
    }
    if (marks && !rest.includes('`')) fence = marks
    return fence ? '' : line
  })
  return lines
    .join('\n')
    .split(/\n[ \t\r]*\n/)
    .map(withoutSpans)
    .join('\n')
}

/** A code span runs to the next backtick run of the same length. A run with no partner is plain text. */
function withoutSpans(paragraph: string): string {
  const parts = paragraph.split(/(`+)/)
  const lastAt = new Map(parts.map((part, index) => [part, index]))
  let open: string | undefined
  const kept = parts.map((part, index) => {
    const wasOpen = open !== undefined
    if (part === open) open = undefined
    else if (!wasOpen && index % 2 === 1 && lastAt.get(part) !== index) open = part
    return wasOpen || open !== undefined ? ' ' : part
  })
  return kept.join('')
}
