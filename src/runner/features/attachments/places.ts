import { randomBytes } from 'node:crypto'
import { mkdirSync, readdirSync, readlinkSync, symlinkSync } from 'node:fs'
import { rm } from 'node:fs/promises'
import { join } from 'node:path'
import { orUndefined } from '../../../lib/or-undefined.ts'

// Every agent's sandbox can read these files, if it knows where they are. So each agent's have a random name in a directory
// that cannot be listed, and the names are kept where no agent may read.

const UNLISTABLE = 0o300
const indexIn = (homeRoot: string) => join(homeRoot, 'credentials', 'files')

const filesIn = (homeRoot: string) => join(homeRoot, 'run', 'files')

/** It is made if the agent has none. */
export function directoryOf(homeRoot: string, memberId: string): string {
  const link = join(indexIn(homeRoot), memberId)
  const known = orUndefined(() => readlinkSync(link))
  if (known) return known
  const directory = join(filesIn(homeRoot), randomBytes(16).toString('hex'))
  for (const made of [indexIn(homeRoot), join(homeRoot, 'run')]) mkdirSync(made, { recursive: true, mode: 0o700 })
  mkdirSync(filesIn(homeRoot), { recursive: true, mode: UNLISTABLE })
  symlinkSync(directory, link)
  return directory
}

/** Removes the files of those messages, whichever agents were given them. */
export async function removeFiles(
  homeRoot: string,
  isMeant: (messageId: string, path: string) => boolean,
): Promise<void> {
  const entries = (directory: string) => orUndefined(() => readdirSync(directory)) ?? []
  for (const directory of entries(indexIn(homeRoot)).map((memberId) => directoryOf(homeRoot, memberId))) {
    for (const messageId of entries(directory).filter((name) => isMeant(name, join(directory, name))))
      await rm(join(directory, messageId), { recursive: true, force: true })
  }
}
