import { type Document, isMap, isNode, isScalar, Lexer, LineCounter, type Node, parseDocument, visit } from 'yaml'
import { isMapping } from '../lib/json.ts'
import { BullpenError, explain } from '../protocol/core/errors.ts'
import { withProseQuoted } from './prose.ts'

/** One `key: value` of a mapping. The value is null where none was given. */
export interface Field {
  key: string
  node: unknown
  value: unknown
  /** The file and line. */
  where: string
}

/** `lease_seconds`, `lease-seconds` and `leaseSeconds` are one key. */
export function bareKey(key: string): string {
  return key.replace(/[-_]/g, '').toLowerCase()
}

export function fault(where: string, cause: string, hint?: string | null): BullpenError {
  return new BullpenError('invalid_settings', `${where}: ${cause}`, hint)
}

/** YAML that a person wrote, read so that every fault can name its file and line. */
export class YamlSource {
  /** Undefined if there is nothing but comments. */
  readonly contents: Node | undefined
  readonly #path: string
  readonly #lines = new LineCounter()
  readonly #document: Document.Parsed

  /** `channelKeys` are those whose values may hold a #channel, which YAML would take for a comment. */
  constructor(path: string, written: string, channelKeys: readonly string[] = []) {
    const text = withProseQuoted(written)
    this.#path = path
    this.#document = parseDocument(text, { lineCounter: this.#lines, prettyErrors: false, merge: true })
    const lost = text.includes('#') && lostChannel(text, channelKeys.map(bareKey))
    if (lost) {
      const hint = `Put the value in quotes, as in "${lost.name}". If it is a comment, put a space after the #.`
      throw fault(this.#at(lost.offset), `YAML reads ${lost.name} and the rest of the line as a comment.`, hint)
    }
    const [error] = this.#document.errors
    if (error) throw fault(this.#at(error.pos[0]), `${error.message}.`, pastingHint(text))
    // As a number, 3.10 would lose its last digit. Text can still be read as a number where one is wanted.
    visit(this.#document, {
      Scalar(_, node) {
        if (typeof node.value === 'number' && String(node.value) !== node.source) node.value = node.source
      },
    })
    const { contents } = this.#document
    this.contents = contents === null || (isScalar(contents) && contents.value === null) ? undefined : contents
  }

  where(node: unknown): string {
    return this.#at(isNode(node) ? node.range?.[0] : 0)
  }

  /** The fields of a mapping, with those that `<<` merges in. Anything else is refused with `expected`. */
  fields(node: unknown, expected: string): Field[] {
    const values = this.#valueOf(node)
    if (!isMapping(values)) throw fault(this.where(node), expected)
    const pairs = isMap(node) ? node.items : []
    return Object.entries(values).map(([key, value]) => {
      const pair = pairs.find((item) => String(item.key) === key)
      return { key, value, node: pair?.value, where: this.where(pair?.key ?? node) }
    })
  }

  #valueOf(node: unknown): unknown {
    try {
      return isNode(node) ? node.toJS(this.#document) : null
    } catch (error) {
      throw fault(this.where(node), `${explain(error)}.`)
    }
  }

  #at(offset = 0): string {
    return `${this.#path}, line ${this.#lines.linePos(offset).line}`
  }
}

/** Causes of a syntax error that cannot be seen, or that the parser's message does not name. */
function pastingHint(text: string): string | null {
  if (/^\s*```/.test(text)) return 'Remove the ``` lines round it.'
  return text.includes('\u00a0') ? 'The file holds no-break spaces. Replace them with ordinary ones.' : null
}

/** The lexer's own marks, which are not in the text. */
const MARKS = ['\x02', '\x18', '\x1f']

/** The first comment that stands where a channel could: straight after one of these keys, or in its value. */
function lostChannel(text: string, keys: string[]): { name: string; offset: number } | undefined {
  let offset = 0
  let key = ''
  let previous = ''
  let inBrackets = false
  for (const token of new Lexer().lex(text)) {
    if (MARKS.includes(token)) continue
    const name = /^#[^\s#,\]]+/.exec(token)?.[0]
    const afterValue = previous === '\n' || /^["'\]|>]/.test(previous)
    if (name && keys.includes(key) && (inBrackets || !afterValue)) return { name, offset }
    if (token === ':') key = bareKey(previous.replace(/["']/g, '').trim())
    if (token === '[' || token === ']') inBrackets = token === '['
    if (token.includes('\n') && (token.trim() === '' || token.endsWith('\n'))) previous = '\n'
    else if (token.trim() !== '') previous = token
    offset += token.length
  }
  return undefined
}
