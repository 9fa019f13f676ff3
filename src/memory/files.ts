import { lstatSync } from 'node:fs'
import { join } from 'node:path'
import { stripVTControlCharacters } from 'node:util'
import { stringify } from 'yaml'
import { z } from 'zod'
import { readFrontMatter } from '../config/front-matter.ts'
import { readTextFile } from '../config/text-file.ts'
import { checked } from '../config/values.ts'
import { bareKey, fault } from '../config/yaml-source.ts'
import { oneLine } from '../lib/text.ts'
import { BullpenError } from '../protocol/core/errors.ts'
import { suggest } from '../protocol/core/names.ts'
import { credentialIn } from '../protocol/core/secrets.ts'
import { type MemoryFile, OPERATOR_PROFILE } from '../protocol/features/memory/memory.ts'

/** A memory file, with its front matter as it was written, so that a change keeps its comments and other keys. */
export type Note = MemoryFile & { head: string }

export const FOLDERS = ['system', 'project', 'episodes']
/** The name under which a file is written, before it takes its place. */
export const DRAFT = /\.(md|json)\.\d+$/
export const PROJECT_CONTEXT = 'system/project-context.md'

/** The files that every memory has, in the order in which they are given. */
export const SYSTEM_FILES: Record<string, string> = {
  [OPERATOR_PROFILE]: 'Lasting preferences of the people you work for',
  'system/identity.md': 'Who you are and how you work',
  [PROJECT_CONTEXT]: 'What every task in this project needs to know',
}

const Head = z.object({ description: z.string(), limit: z.int().positive(), read_only: z.boolean() }).partial()
const KEYS = Head.keyof().options

export function isSystem(path: string): boolean {
  return path.startsWith('system/')
}

/** The path of a memory file in its one spelling. A bare name is one in `project/`. */
export function memoryPath(given: string): string {
  const path = given.replace(/^\.\//, '').replace(/(\.md)?$/i, '.md')
  const parts = path.includes('/') ? path.split('/') : [`system/${path}` in SYSTEM_FILES ? 'system' : 'project', path]
  if (FOLDERS.includes(parts[0] ?? '') && parts.every((part) => /^[^.\\\p{Cc}][^\\\p{Cc}]*$/u.test(part)))
    return parts.join('/')
  const hint = 'A path is a Markdown file in system/, project/ or episodes/, such as project/testing.md.'
  throw new BullpenError('invalid_input', `${JSON.stringify(given)} is not a path in the memory.`, hint)
}

/** Where a file is on disk. No link is followed, since one could lead out of the repository. */
export function placeOf(directory: string, path: string): string {
  let place = directory
  for (const part of path.split('/')) {
    place = join(place, part)
    const stats = lstatSync(place, { throwIfNoEntry: false })
    if (stats?.isSymbolicLink())
      throw fault(place, 'it is a link, which memory does not follow.', 'Copy the file instead.')
    if (stats?.isFile() && place !== join(directory, path)) throw fault(place, 'it is a file, not a folder.')
  }
  return place
}

export function newNote(path: string, limit: number, description: string, text = ''): Note {
  return withHead({ path, description, limit, readOnly: path === OPERATOR_PROFILE, text })
}

export function withHead(file: MemoryFile): Note {
  const { description, limit, readOnly } = file
  const fields = stringify({ description, limit, ...(readOnly && { read_only: true }) }, { lineWidth: 0 })
  return { ...file, head: `---\n${fields}---` }
}

/** Undefined if there is no such file. The system files are there, empty, before anything has been written. */
export function readNote(directory: string, path: string, usualLimit: number): Note | undefined {
  const place = placeOf(directory, path)
  const saved = readTextFile(place)
  const description = SYSTEM_FILES[path]
  if (saved === undefined) return description ? newNote(path, usualLimit, description) : undefined
  const content = stripVTControlCharacters(saved)
  const kind = credentialIn(content)
  if (kind) {
    const line = content.split('\n').findIndex(credentialIn) + 1
    throw fault(
      `${place}, line ${line}`,
      `it seems to hold ${kind}, so it is neither used nor committed.`,
      'Remove that.',
    )
  }
  return parseNote(place, path, content, usualLimit)
}

export function parseNote(place: string, path: string, content: string, usualLimit: number): Note {
  const { head, fields, text } = readFrontMatter(place, content)
  const given: z.infer<typeof Head> = {}
  for (const { key, value, where } of fields) {
    const name = KEYS.find((known) => bareKey(known) === bareKey(key))
    // Other keys are the person's own. A near miss is refused, since it may be meant to protect the file.
    const suggestion = name ? null : suggest(key, KEYS)
    if (suggestion) throw fault(where, `a memory file has no key "${key}".`, suggestion)
    if (name && value !== null)
      Object.assign(given, { [name]: checked(Head.shape[name], value, `${where}: "${key}"`, false) })
  }
  const { description = SYSTEM_FILES[path] ?? titleOf(text), limit = usualLimit, read_only: readOnly = false } = given
  return { path, head, description: oneLine(description, 400), limit, readOnly, text }
}

export function titleOf(text: string): string {
  return oneLine(/[\p{L}\p{N}].*/u.exec(text)?.[0] ?? '', 120)
}

export function contentOf(note: Note): string {
  return `${note.head || withHead(note).head}\n${note.text && `\n${note.text}\n`}`
}

export function linesOf(text: string): string[] {
  return text.split('\n').filter((line) => line.trim() !== '')
}
