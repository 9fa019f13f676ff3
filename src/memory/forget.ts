import { basename } from 'node:path'
import { orUndefined } from '../lib/or-undefined.ts'
import { BullpenError } from '../protocol/core/errors.ts'
import { type Forgotten, OPERATOR_PROFILE } from '../protocol/features/memory/memory.ts'
import { hasWords, meantBy } from '../protocol/features/memory/statements.ts'
import { isSystem, memoryPath } from './files.ts'
import type { Memories } from './memories.ts'
import type { Memory } from './memory.ts'
import { entriesOf } from './profile.ts'

const LISTED = 10
/** This much of a long line stands for all of it. */
const SHOWN = 200

const statementsIn = (text: string) => entriesOf(text).filter((entry) => entry.text.trim() !== '')

/** Erases the file of this path, the one preference that has these words, or a line of any file that is given in full. */
export async function forget(memories: Memories, memory: Memory, words: string, by: string): Promise<Forgotten> {
  await memory.catalogue.refresh(true)
  const isPath = orUndefined(() => memoryPath(words)) === words
  const file = isPath && !isSystem(words) ? memory.read(words) : undefined
  if (file) {
    const lines = statementsIn(file.text).map(({ text }) => text.trim())
    await memory.erase({ lines: [], preferenceIds: [], paths: [file.path] }, `Forget a file, as ${by} asked`, by)
    memories.withhold({ lines, preferenceIds: [], paths: [] })
    return { text: file.path, lines }
  }

  const meant = meantBy(words, statementsIn(memory.system(OPERATOR_PROFILE).text)) ?? lineOf(memory, words)
  const erased = { lines: [meant.text.trim()], preferenceIds: meant.id ? [meant.id] : [], paths: [] }
  await memory.erase(erased, `Forget a line, as ${by} asked`, by)
  // A preference that is forgotten in one memory still holds in the others.
  memories.withhold({ ...erased, preferenceIds: [] })
  return { text: meant.text, lines: erased.lines }
}

/** A person has seldom read an agent's notes, so a few words only show the lines that have them. */
function lineOf(memory: Memory, words: string) {
  const lines = [...memory.catalogue.notes.values()].flatMap(({ path, text }) =>
    statementsIn(text).map((entry) => ({ ...entry, path })),
  )
  const isGiven = (text: string) =>
    text.trim() === words.trim() || (words.length >= SHOWN && text.trim().startsWith(words))
  const given = lines.filter(({ line, text }) => isGiven(text) || isGiven(line))
  if (given[0] && new Set(given.map(({ text }) => text.trim())).size === 1) return given[0]
  const near = lines.filter(({ path, text }) => hasWords(text, words) || basename(path) === words)
  if (near.length === 0) throw new BullpenError('not_found', `Nothing in that memory fits "${words}".`)
  const listed = near.slice(0, LISTED).map(({ path, text }) => `\n  ${path}: ${text.trim().slice(0, SHOWN)}`)
  const message = `Nothing was erased. No preference fits "${words}", but notes do:${listed.join('')}`
  throw new BullpenError(
    'conflict',
    message,
    "Give a line's whole text to erase it, or a file's path to erase the file.",
  )
}

/** Erases preferences from every memory here that has ever held one. One memory that is broken does not spare the others. */
export async function erasePreferences(memories: Memories, preferenceIds: string[], usualLimit: number): Promise<void> {
  memories.withhold({ lines: [], preferenceIds, paths: [] })
  const failures: unknown[] = []
  for (const directory of memories.directories()) {
    const memory = memories.openAt(directory, usualLimit)
    await eraseFrom(memories, memory, preferenceIds)
      .catch((error: unknown) => failures.push(error))
      .finally(() => memories.release(memory))
  }
  if (failures.length > 0) throw failures[0]
}

async function eraseFrom(memories: Memories, memory: Memory, preferenceIds: string[]): Promise<void> {
  // This waits for a copy that is under way, and finishes an erasure that a crash cut short.
  await memory.settle()
  const lines = new Set<string>()
  for (const id of preferenceIds) {
    const around = await memory.repository.linesAround(OPERATOR_PROFILE, `[${id}]`)
    for (const entry of entriesOf(around.join('\n'))) if (entry.id === id) lines.add(entry.text.trim())
  }
  if (lines.size === 0) return
  const erased = { lines: [...lines], preferenceIds, paths: [] }
  await memory.erase(erased)
  memories.withhold(erased)
}
