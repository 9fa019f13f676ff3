import { stripVTControlCharacters } from 'node:util'
import { withProseQuoted } from './prose.ts'
import { type Field, fault, YamlSource } from './yaml-source.ts'

export interface Markdown {
  /** The front matter as it was written, with both of its "---" lines; or nothing. */
  head: string
  fields: Field[]
  text: string
}

interface Reading {
  /** The keys whose values may hold a #channel. */
  channelKeys?: readonly string[]
  /** Whether a key's value is wanted. Another program's keys are given with none, so that they need not be valid YAML. */
  wants?: (key: string) => boolean
}

/** Splits Markdown from its front matter, which is optional. A fault names the file, the line and the cause. */
export function readFrontMatter(path: string, saved: string, { channelKeys = [], wants }: Reading = {}): Markdown {
  // Text that was piped from a terminal has colour codes, which would turn a key into an unknown one.
  const content = stripVTControlCharacters(saved)
  if (!/^\s*---[ \t]*\n/.test(content)) return { head: '', fields: [], text: content.trim() }
  const [, yaml, end, text = ''] = /^(\s*---[ \t]*\n.*?)^(---|\.\.\.)[ \t]*$(.*)/ms.exec(content) ?? []
  if (!yaml) {
    const line = content.slice(0, content.indexOf('---')).split('\n').length
    throw fault(`${path}, line ${line}`, 'its front matter has no closing "---" line.')
  }
  const source = new YamlSource(path, wants ? withValuesOf(yaml, wants) : yaml, channelKeys)
  const fields = source.contents
    ? source.fields(source.contents, 'front matter is lines of the form "key: value".')
    : []
  return { head: `${yaml}${end}`.trim(), fields, text: text.trim() }
}

/** No line moves, so that a fault keeps its number. */
function withValuesOf(yaml: string, wants: (key: string) => boolean): string {
  const seen = new Set<string>()
  return withProseQuoted(yaml).replace(
    /^([A-Za-z][\w-]*):(?:[ \t].*)?$(?:\n(?:[ \t-].*|$))*/gm,
    (field, key: string) => {
      if (wants(key) || /&\w/.test(field)) return field
      const kept = seen.has(key) ? '' : `${key}:`
      seen.add(key)
      return `${kept}${field.replace(/.+/g, '')}`
    },
  )
}
