import type { Preference } from '../protocol/features/memory/memory.ts'

/** The ids of the preferences that have been copied into a memory's profile. */
export const COPIED_FILE = '.preferences.json'

const ENTRY = /^[-*] (?:\d{4}-\d\d-\d\d(?:, [^:]+)?: )?(.*?)(?: \[(p\d+)\])?\s*$/

export function entryFor({ person, text, createdAt, id }: Omit<Preference, 'source' | 'id'> & { id?: string }): string {
  return `- ${createdAt.slice(0, 10)}, ${person}: ${text}${id ? ` [${id}]` : ''}`
}

export function entriesOf(profile: string): { line: string; text: string; id: string | undefined }[] {
  return profile.split('\n').map((line) => {
    const [, text = line, id] = ENTRY.exec(line) ?? []
    return { line, text, id }
  })
}

/**
 * A profile brought up to date with the hub's preferences. Each is copied once, so a line that a person has
 * reworded or removed by hand stays so.
 */
export function mergedProfile(profile: string, copied: string[], preferences: Preference[]): string {
  const entries = entriesOf(profile)
  const holding = new Set(preferences.map(({ id }) => id))
  const present = new Set([...copied, ...entries.map(({ id }) => id)])
  const kept = entries.filter(({ id }) => id === undefined || holding.has(id)).map(({ line }) => line)
  return [...kept, ...preferences.filter(({ id }) => !present.has(id)).map(entryFor)].join('\n').trim()
}
