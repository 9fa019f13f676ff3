import { readFileSync, statSync } from 'node:fs'

const MOST_BYTES = 4 * 1024 * 1024

/** The text of a settings file that need not exist. An agent could put a pipe or a device in its place. */
export function textOf(path: string): string {
  try {
    const stats = statSync(path)
    return stats.isFile() && stats.size <= MOST_BYTES ? new TextDecoder().decode(readFileSync(path)) : ''
  } catch {
    return ''
  }
}
