import { createHash } from 'node:crypto'
import { withHunks } from './compare.ts'
import { type Entry, entriesOf, hasNewContent, isHuge, sidesOf, type Trees, treesOf } from './entries.ts'

const DIGITS = 16
const REMEMBERED = 256
/** Trees never change, and each page of a diff and each step of a landing asks again. */
const known = new Map<string, string>()

/**
 * Names the patch between two trees or commits, for an approval to be bound to. It holds each changed line with one
 * line round it and no line number, so it stays the same when the base moves cleanly. Unlike `git patch-id`, it tells
 * white space apart.
 */
export async function patchIdOf(cwd: string, from: string, to: string): Promise<string> {
  const trees = await treesOf(cwd, from, to)
  const key = JSON.stringify(trees)
  const id = known.get(key) ?? (await hashOf(cwd, trees))
  if (known.size >= REMEMBERED) known.clear()
  known.set(key, id)
  return id
}

async function hashOf(cwd: string, trees: Trees): Promise<string> {
  const entries = await entriesOf(cwd, trees)
  const hash = createHash('sha256')
  for await (const [entry, hunks] of withHunks(trees.objects, entries, { context: 1, isWanted: isEditedFile })) {
    const { before, after } = entry
    // Git gives no lines for a binary file.
    const lines = hunks?.[0]?.toString('latin1').replace(/(?<=^|\n)@@ [^\n]*\n/g, '') ?? ''
    const modes = before?.mode === after?.mode ? null : [before?.mode, after?.mode]
    const ids = lines === '' && hasNewContent(entry) ? [before?.id, after?.id, after?.mode] : null
    hash.update(JSON.stringify([before?.quoted, after?.quoted, modes, ids, lines.length])).update(lines, 'latin1')
  }
  return hash.digest('hex').slice(0, DIGITS)
}

function isEditedFile(entry: Entry): boolean {
  const ordinary = sidesOf(entry).filter(({ mode }) => mode.startsWith('100'))
  return ordinary.length === 2 && hasNewContent(entry) && !isHuge(entry)
}
