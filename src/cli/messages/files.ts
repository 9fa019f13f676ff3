import { createWriteStream, existsSync, openAsBlob } from 'node:fs'
import { basename } from 'node:path'
import { pipeline } from 'node:stream/promises'
import { assertAttachable, download, upload } from '../../client/attachments.ts'
import { BullpenError } from '../../protocol/core/errors.ts'
import { isFile } from '../../workspace/paths.ts'
import type { Shell } from '../shell/shell.ts'

/** Uploads files, and gives their ids. If one cannot go, none does. */
export async function attach(shell: Shell, paths: string[]): Promise<string[]> {
  const files: File[] = []
  for (const path of paths.map((given) => shell.path(given))) {
    if (!isFile(path)) throw new BullpenError('not_found', `There is no file ${path}.`)
    files.push(new File([await openAsBlob(path)], basename(path)))
  }
  assertAttachable(files)
  const ids: string[] = []
  for (const file of files) ids.push((await shell.during(`Uploading ${file.name}`, upload(shell, file.name, file))).id)
  return ids
}

/** Writes a message's files into the current directory, over nothing that is there. */
export async function save(shell: Shell, id: string): Promise<string[]> {
  const { attachments } = await shell.call('messages.get', { id })
  if (attachments.length === 0) throw new BullpenError('not_found', `${id} has no attachment.`)
  const paths = attachments.map(({ name }, at) => shell.path(`./${id}-${at + 1}-${name}`))
  const taken = paths.find((path) => existsSync(path))
  if (taken) throw new BullpenError('conflict', `${taken} exists already.`, 'Move it away first.')
  for (const [at, file] of attachments.entries())
    await pipeline(download(shell, file.id), createWriteStream(paths[at] as string, { flags: 'wx' }))
  return paths
}
