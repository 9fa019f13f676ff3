import { randomUUID } from 'node:crypto'
import { existsSync, readFileSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { readTextFile } from '../config/text-file.ts'
import { orUndefined } from '../lib/or-undefined.ts'
import { writePrivateFile } from '../lib/private-file.ts'
import { ERASED } from '../lib/quotations.ts'
import { Erased, eraser } from './erased.ts'
import { placeOf } from './files.ts'

type Git = (args: string[], options?: { input?: string }) => Promise<string>

const BLOBS_PER_READ = 500
/** Git's notes of its last commands, which hold a subject or keep an old commit alive. */
const LEFTOVERS = ['COMMIT_EDITMSG', 'FETCH_HEAD', 'ORIG_HEAD', 'logs']
const FILE_CHANGE = /^(?:M (\d+) ([\da-f]+)|D) (.*)$/

export const journalOf = (directory: string) => join(directory, '.git', 'erasing.json')

/** Carries out the erasure that the journal names, if there is one. Each step can be repeated, and the journal goes last. */
export async function finishErasing(directory: string, git: Git): Promise<void> {
  const journal = journalOf(directory)
  if (!existsSync(journal)) return
  const erased = Erased.parse(JSON.parse(readFileSync(journal, 'utf8')))
  const erase = eraser(erased)

  for (const path of erased.paths) rmSync(placeOf(directory, path), { force: true })
  const tracked = (await git(['ls-files', '-z'])).split('\0').filter((path) => path.endsWith('.md'))
  for (const path of tracked) {
    const content = orUndefined(() => readTextFile(placeOf(directory, path)))
    if (content && erase(content) !== content) writePrivateFile(placeOf(directory, path), erase(content))
  }

  const history = await git(['fast-export', '--all', '--no-data', '--reencode=yes', '--signed-tags=strip'])
  const blobs = await changedBlobs(history, erase, git)
  await git(['fast-import', '--quiet', '--force'], { input: rewritten(history, erased.paths, blobs, erase) })
  await git(['read-tree', 'HEAD'])
  for (const name of LEFTOVERS) rmSync(join(directory, '.git', name), { recursive: true, force: true })
  await git(['gc', '--quiet', '--prune=now'])
  rmSync(journal)
}

/** By id, the new content of each version of a file that held some of it. */
async function changedBlobs(history: string, erase: (text: string) => string, git: Git): Promise<Map<string, string>> {
  const ids = [...new Set([...history.matchAll(/^M \d+ ([\da-f]+) .*\.md"?$/gm)].map(([, id]) => id))]
  const changed = new Map<string, string>()
  const mark = randomUUID()
  for (let from = 0; from < ids.length; from += BLOBS_PER_READ) {
    const input = `${ids.slice(from, from + BLOBS_PER_READ).join('\n')}\n`
    for (const blob of (await git(['cat-file', `--batch=${mark}%(objectname)`], { input })).split(mark).slice(1)) {
      const content = blob.slice(blob.indexOf('\n') + 1, -1)
      if (erase(content) !== content) changed.set(blob.slice(0, blob.indexOf('\n')), erase(content))
    }
  }
  return changed
}

/** The same commits, in the format of git-fast-import(1), with their authors and dates. */
function rewritten(history: string, paths: string[], blobs: Map<string, string>, erase: (text: string) => string) {
  const data = (text: string) => `data ${Buffer.byteLength(text)}\n${text}\n`
  const bytes = Buffer.from(history)
  const output: string[] = []
  let subjectAt = 0
  for (let at = 0; at < bytes.length; ) {
    const end = bytes.indexOf('\n', at)
    const line = bytes.toString('utf8', at, end)
    at = end + 1
    const [, mode, id = '', path] = FILE_CHANGE.exec(line) ?? []
    const content = blobs.get(id)
    if (line.startsWith('data ')) {
      const length = Number(line.slice('data '.length))
      subjectAt = output.push(data(erase(bytes.toString('utf8', at, at + length)))) - 1
      at += length
    } else if (path && paths.includes(path.replace(/^"(.*)"$/, '$1'))) output[subjectAt] = data(`${ERASED}\n`)
    else output.push(content === undefined ? `${line}\n` : `M ${mode} inline ${path}\n${data(content)}`)
  }
  return output.join('')
}
