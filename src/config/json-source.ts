import { getNodeValue, type ParseError, parseTree, printParseErrorCode } from 'jsonc-parser'
import { oneLine } from '../lib/text.ts'
import { type Field, fault } from './yaml-source.ts'

/** The fields of a JSON object that a person wrote, comments and trailing commas allowed. An empty file has none. */
export function jsonFields(path: string, text: string): Field[] {
  const at = (offset: number) => `${path}, line ${text.slice(0, offset).split('\n').length}`
  const errors: ParseError[] = []
  const root = parseTree(text, errors, { allowTrailingComma: true, allowEmptyContent: true })
  const [error] = errors
  if (error) {
    const cause = printParseErrorCode(error.error).replace(/\B[A-Z]/g, ' $&')
    const found = oneLine(text.slice(error.offset, error.offset + error.length), 40) || 'the end'
    const hint = /['“”]/.test(text.charAt(error.offset)) ? 'JSON takes straight double quotes.' : null
    throw fault(at(error.offset), `it is not JSON: ${cause.toLowerCase()} at ${found}.`, hint)
  }
  if (!root) return []
  if (root.type !== 'object') throw fault(at(root.offset), 'the file is one object, of the form {"key": value}.')
  const fields: Field[] = []
  for (const { offset, children: [name, node] = [] } of root.children ?? []) {
    const key = String(name?.value)
    if (fields.some((field) => field.key === key)) throw fault(at(offset), `"${key}" is given twice.`)
    fields.push({ key, node, value: node && getNodeValue(node), where: at(offset) })
  }
  return fields
}
