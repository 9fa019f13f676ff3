import { orUndefined } from '../lib/or-undefined.ts'
import { BullpenError } from '../protocol/core/errors.ts'
import { type Forgotten, OPERATOR_PROFILE } from '../protocol/features/memory/memory.ts'
import { meantBy } from '../protocol/features/memory/statements.ts'
import { isSystem, memoryPath } from './files.ts'
import type { Memories } from './memories.ts'
import type { Memory } from './memory.ts'
import { entriesOf } from './profile.ts'

const statementsIn = (text: string) => entriesOf(text).filter((entry) => entry.text.trim() !== '')

/** Erases the file of this path, or else the one line that the words fit: of the profile, or failing that of any file. */
export async function forget(memories: Memories, memory: Memory, words: string, by: string): Promise<Forgotten> {
  await memory.catalogue.refresh(true)
  const path = /\.md$/i.test(words) ? orUndefined(() => memoryPath(words)) : undefined
  const file = path && !isSystem(path) ? memory.read(path) : undefined
  if (file) {
    const lines = statementsIn(file.text).map(({ text }) => text.trim())
    await memory.erase({ lines: [], preferenceIds: [], paths: [file.path] }, `Forget a file, as ${by} asked`, by)
    memories.withhold({ lines, preferenceIds: [], paths: [] })
    return { text: file.path, lines }
  }

  const elsewhere = [...memory.catalogue.notes.values()].flatMap(({ text }) => statementsIn(text))
  const meant =
    meantBy(words, statementsIn(memory.system(OPERATOR_PROFILE).text)) ??
    meantBy(words, [...new Map(elsewhere.map((entry) => [entry.text, entry])).values()])
  if (!meant) throw new BullpenError('not_found', `Nothing in that memory fits "${words}".`)
  const erased = { lines: [meant.text.trim()], preferenceIds: meant.id ? [meant.id] : [], paths: [] }
  await memory.erase(erased, `Forget a line, as ${by} asked`, by)
  // A preference that is forgotten in one memory still holds in the others.
  memories.withhold({ ...erased, preferenceIds: [] })
  return { text: meant.text, lines: erased.lines }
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
