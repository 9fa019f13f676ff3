import { readFileSync, statSync } from 'node:fs'
import { BullpenError, explain, systemCode } from '../protocol/core/errors.ts'
import { LIMITS } from '../protocol/core/limits.ts'

export type Reader = (path: string) => Buffer

/** Reads a file as people's editors save it: with or without a BOM, in UTF-8 or UTF-16, with any line ending. */
export function readTextFile(path: string, read: Reader = readFileSync): string | undefined {
  const bytes = readBytes(path, read)
  if (!bytes) return undefined
  const encoding = encodingOf(bytes)
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes).replace(/\r\n?/g, '\n')
  } catch {
    throw new BullpenError(
      'invalid_settings',
      `${path} is not valid ${encoding.toUpperCase()} text.`,
      'Save it as UTF-8.',
    )
  }
}

function readBytes(path: string, read: Reader): Buffer | undefined {
  try {
    const stats = statSync(path, { throwIfNoEntry: false })
    if (!stats) return undefined
    // A cloned repository can link its settings to a pipe or a device, which would never end.
    if (!stats.isFile()) throw new Error('it is not a regular file.')
    if (stats.size <= LIMITS.settingsFileBytes) return read(path)
  } catch (error) {
    if (error instanceof BullpenError) throw error
    if (systemCode(error) === 'ENOENT' || systemCode(error) === 'ENOTDIR') return undefined
    throw new BullpenError('invalid_settings', `Cannot read ${path}: ${explain(error)}`)
  }
  throw new BullpenError('limit_exceeded', `${path} is over the limit of 1 MiB.`)
}

function encodingOf([first, second]: Buffer): string {
  if ((first === 0xff && second === 0xfe) || (first && second === 0)) return 'utf-16le'
  if ((first === 0xfe && second === 0xff) || (first === 0 && second)) return 'utf-16be'
  return 'utf-8'
}
