import { type BigIntStats, statSync } from 'node:fs'

/** Changes whenever a file does, so that nothing need be read or started to learn that it has not. */
export function stampOf(path: string): string {
  return stampFrom(statsOf(path))
}

export function stampFrom(stats: BigIntStats | undefined): string {
  return stats ? `${stats.ino} ${stats.size} ${stats.mtimeNs} ${stats.ctimeNs}` : ''
}

export function statsOf(path: string): BigIntStats | undefined {
  try {
    return statSync(path, { bigint: true, throwIfNoEntry: false })
  } catch {
    // Git cannot read it either.
    return undefined
  }
}
