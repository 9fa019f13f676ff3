import { readFile } from 'node:fs/promises'
import { join } from 'node:path'
import { BullpenError } from '../../protocol/core/errors.ts'
import type { Side, Trees } from '../../protocol/features/changes/change.ts'
import { isHuge, SUBMODULE } from './entries.ts'
import { listingOf } from './listing.ts'
import { withScratch } from './scratch.ts'

/** One side of a file that differs between two trees. No other file can be read this way. */
export async function contentOf(cwd: string, { from, to }: Trees, path: string, side: Side): Promise<Buffer> {
  const { objects, files } = await listingOf(cwd, from, to)
  const file = files.find((one) => one.path === path)
  const blob = side === 'old' ? file?.before : file?.after
  if (!file || !blob || blob.mode === SUBMODULE)
    throw new BullpenError('not_found', `The change has no ${side} side of ${path}.`)
  if (isHuge(file))
    throw new BullpenError('limit_exceeded', `${path} is over the limit of 8 MiB for a file that is shown.`)
  // Through a file, since the bytes need not be UTF-8.
  return withScratch(objects, async ({ git, directory }) =>
    readFile(join(directory, (await git(['unpack-file', blob.id])).trim())),
  )
}
