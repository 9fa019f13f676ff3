import { lstatSync, unlinkSync, writeFileSync } from 'node:fs'
import { createRequire } from 'node:module'

const ignore = () => undefined

/**
 * Replaces a file whole or not at all, by default readable by its owner alone. A link in its place is replaced, not
 * followed. It is not for a directory in which an agent could plant one meanwhile.
 */
export function writePrivateFile(path: string, text: string, { mode = 0o600, fsync = true } = {}): void {
  // It takes 10 ms to load, and most commands write nothing.
  const { sync } = createRequire(import.meta.url)('write-file-atomic') as typeof import('write-file-atomic')
  // Node ignores SIGXFSZ until the library has listened for it. After that, a limit on file size would kill the process.
  if (!process.listeners('SIGXFSZ').includes(ignore)) process.on('SIGXFSZ', ignore)
  if (lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink()) unlinkSync(path)
  // The library's own write would take a part of the text for all of it when the disk fills up.
  sync(path, '', { mode, fsync, tmpfileCreated: (draft) => writeFileSync(draft, text) })
}
