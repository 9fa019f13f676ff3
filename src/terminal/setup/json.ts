import {
  createScanner,
  findNodeAtLocation,
  type JSONPath,
  type Node,
  type ParseError,
  parse,
  parseTree,
  printParseErrorCode,
} from 'jsonc-parser'

// jsonc-parser's own `modify` reformats the neighbours of a change and can drop their comments. These edits add and
// remove only the bytes of one entry, so that a removal gives back the text that there was.

export function parseObject(text: string): Record<string, unknown> {
  const errors: ParseError[] = []
  const value: unknown = parse(text, errors, { allowTrailingComma: true })
  const [first] = errors
  if (first) {
    const line = text.slice(0, first.offset).split('\n').length
    throw new Error(`it is not valid JSON (${printParseErrorCode(first.error)} on line ${line}).`)
  }
  if (typeof value !== 'object' || value === null || Array.isArray(value)) throw new Error('it is not a JSON object.')
  return value as Record<string, unknown>
}

export function nodeAt(text: string, path: JSONPath): Node | undefined {
  const root = parseTree(text)
  return root && findNodeAtLocation(root, path)
}

/** Puts a value first in the array at `path` or, with a key, the object there. What is missing on the way is made. */
export function prepend(text: string, path: string[], key: string | undefined, value: unknown): string {
  const parent = nodeAt(text, path)
  if (!parent) return prepend(text, path.slice(0, -1), path.at(-1), key === undefined ? [value] : { [key]: value })
  const expected = key === undefined ? 'array' : 'object'
  if (parent.type !== expected) throw new Error(`"${path.join('.')}" is not an ${expected}.`)

  const unit = /^[ \t]+(?=")/m.exec(text)?.[0] ?? '  '
  const newline = `${text.includes('\r\n') ? '\r\n' : '\n'}${unit.repeat(path.length + 1)}`
  const entry = `${key === undefined ? '' : `"${key}": `}${JSON.stringify(value, null, unit).replaceAll('\n', newline)}`
  const at = parent.offset + 1
  return `${text.slice(0, at)}${newline}${entry}${parent.children?.length ? ',' : ''}${text.slice(at)}`
}

/** Removes an entry, and the containers that this leaves with nothing in them, not even a comment. */
export function remove(text: string, path: JSONPath): string {
  const value = nodeAt(text, path)
  if (!value || path.length === 0) return text
  const node = value.parent?.type === 'property' ? value.parent : value
  const siblings = node.parent?.children ?? []
  const previous = siblings[siblings.indexOf(node) - 1]
  const end = node.offset + node.length
  const before = text.slice(0, node.offset)
  // After a line comment, the line break has to stay.
  const start = /\/\/.*\s*$/.test(before.slice(-400)) ? node.offset : before.trimEnd().length
  const comma = commaAfter(text, end) ?? (previous && commaAfter(text, previous.offset + previous.length))

  const cuts: [number, number][] = [[start, end]]
  if (comma !== undefined) cuts.push([comma, comma + 1])
  const cut = cuts.sort(([a], [b]) => b - a).reduce((rest, [from, to]) => rest.slice(0, from) + rest.slice(to), text)
  const parent = nodeAt(cut, path.slice(0, -1))
  const isBare = parent && cut.slice(parent.offset + 1, parent.offset + parent.length - 1).trim() === ''
  return isBare ? remove(cut, path.slice(0, -1)) : cut
}

function commaAfter(text: string, offset: number): number | undefined {
  const scanner = createScanner(text, true)
  scanner.setPosition(offset)
  scanner.scan()
  return text[scanner.getTokenOffset()] === ',' ? scanner.getTokenOffset() : undefined
}
