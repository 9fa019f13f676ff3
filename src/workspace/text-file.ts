import { readFileSync, statSync } from 'node:fs'

const MOST_BYTES = 4 * 1024 * 1024

/** The text of a settings file that need not exist. An agent could put a pipe or a device in its place. */
export function textOf(path: string, { mostBytes = MOST_BYTES } = {}): string {
  try {
    const stats = statSync(path)
    return stats.isFile() && stats.size <= mostBytes ? new TextDecoder().decode(readFileSync(path)) : ''
  } catch {
    return ''
  }
}
