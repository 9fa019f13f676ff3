import { stripVTControlCharacters } from 'node:util'
import { BullpenError } from '../protocol/core/errors.ts'
import { assertNoCredential } from '../protocol/core/secrets.ts'
import type { MemoryWrite } from '../protocol/features/memory/memory.ts'
import { isSystem, type Note, newNote, parseNote, SYSTEM_FILES, titleOf, withHead } from './files.ts'
import type { Seen } from './seen.ts'

export interface Edited {
  note: Note
  /** What the writer gave, without front matter. */
  own: string
  /** Lines of others that a replacement left in place. */
  kept: string[]
}

/** What a write makes of a file. A replacement removes only lines that its writer has seen, so none is lost in a race. */
export function edited(before: Note | undefined, write: MemoryWrite, seen: Seen, usualLimit: number): Edited {
  const { path, mode } = write
  assertNoCredential(stripVTControlCharacters([path, write.description, write.text].join('\n')))
  if (before?.readOnly) throw new BullpenError('forbidden', `${path} is read-only.`, 'Only a person can change it.')
  if (!before && isSystem(path)) {
    const hint = `They are ${Object.keys(SYSTEM_FILES).join(', ')}. Other notes go into project/.`
    throw new BullpenError('invalid_input', `${path} is not one of the system files.`, hint)
  }

  const { text: own, description = write.description } = split(write)
  const earlier = before?.text ?? ''
  const kept = mode === 'replace' ? unseen(earlier, own, seen, path) : []
  const text = (mode === 'replace' ? [own, ...kept].join('\n') : appended(earlier, own)).trim()
  const base = before ?? newNote(path, usualLimit, description ?? titleOf(text))
  const note =
    description && description !== base.description ? withHead({ ...base, description, text }) : { ...base, text }
  if (text.length <= note.limit) return { note, own, kept }
  throw new BullpenError(
    'limit_exceeded',
    `Nothing was saved: ${path} would hold ${text.length} characters, and its limit is ${note.limit}.`,
    'Consolidate it: read it, then write a shorter version that includes the new text. Details can move to another file in project/.',
  )
}

/** A writer may give front matter, but only the description is its to set. */
function split({ path, text: given }: MemoryWrite): { text: string; description?: string } {
  const { head, text, description } = parseNote(path, path, given.replace(/\r\n?/g, '\n'), 1)
  return /^description:/im.test(head) ? { text, description } : { text }
}

function unseen(earlier: string, own: string, seen: Seen, path: string): string[] {
  const lines = new Set(own.split('\n'))
  return seen.news(path, earlier).added.filter((line) => !lines.has(line))
}

/** A write that is repeated, as after a timeout, adds nothing. */
function appended(earlier: string, own: string): string {
  return `\n${earlier}\n`.includes(`\n${own}\n`) ? earlier : `${earlier}\n${own}`
}
