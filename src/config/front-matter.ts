import { stripVTControlCharacters } from 'node:util'
import { type Field, fault, YamlSource } from './yaml-source.ts'

export interface Markdown {
  /** The front matter as it was written, with both of its "---" lines; or nothing. */
  head: string
  fields: Field[]
  text: string
}

/** Splits Markdown from its front matter, which is optional. A fault names the file, the line and the cause. */
export function readFrontMatter(path: string, saved: string, channelKeys: readonly string[] = []): Markdown {
  // Text that was piped from a terminal has colour codes, which would turn a key into an unknown one.
  const content = stripVTControlCharacters(saved)
  if (!/^\s*---[ \t]*\n/.test(content)) return { head: '', fields: [], text: content.trim() }
  const [, yaml, end, text = ''] = /^(\s*---[ \t]*\n.*?)^(---|\.\.\.)[ \t]*$(.*)/ms.exec(content) ?? []
  if (!yaml) {
    const line = content.slice(0, content.indexOf('---')).split('\n').length
    throw fault(`${path}, line ${line}`, 'its front matter has no closing "---" line.')
  }
  const source = new YamlSource(path, yaml, channelKeys)
  const fields = source.contents
    ? source.fields(source.contents, 'front matter is lines of the form "key: value".')
    : []
  return { head: `${yaml}${end}`.trim(), fields, text: text.trim() }
}
