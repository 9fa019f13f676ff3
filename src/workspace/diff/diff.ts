import { fairShares } from '../../lib/shares.ts'
import { clip } from '../../lib/text.ts'
import type { Changes, FileChange } from '../../protocol/features/runs/evidence.ts'
import { fieldsOf, gitWith } from '../git/git.ts'

export interface FileDiff extends FileChange {
  /** Empty if the whole diff was too large to read this far. */
  patch: string
}

const MAX_DIFF_BYTES = 32 * 1024 * 1024
const FILES_LISTED = 200
const KINDS: Record<string, FileChange['kind']> = { A: 'added', D: 'deleted', R: 'renamed' }

/** What changed between two trees or commits, file by file. */
export async function diffOf(cwd: string, from: string, to: string): Promise<FileDiff[]> {
  if (from === to) return []
  const args = ['diff-tree', '-r', '-M', '-z', '--raw', '--patch', from, to]
  const { stdout } = await gitWith(cwd, args, { maxBytes: MAX_DIFF_BYTES })
  const boundary = stdout.indexOf('\0\0')
  const fields = fieldsOf(boundary < 0 ? stdout : stdout.slice(0, boundary))
  const patches = boundary < 0 ? [] : stdout.slice(boundary + 2).split(/(?<=\n)(?=diff --git )/)

  const files: FileDiff[] = []
  for (let at = 0, next = 0; at + 1 < fields.length; ) {
    const status = fields[at++]?.split(' ')[4]?.[0] ?? 'M'
    const from = status === 'R' ? fields[at++] : undefined
    const path = fields[at++] ?? ''
    // Git shows a file that has become a link, or the reverse, as one removed and one added.
    const patch = patches.slice(next, next + (status === 'T' ? 2 : 1)).join('')
    next += status === 'T' ? 2 : 1
    const counts = { added: linesOf(patch, '+').length, removed: linesOf(patch, '-').length }
    files.push({ path, kind: KINDS[status] ?? 'modified', ...(from && { from }), ...counts, patch })
  }
  return files
}

/** The lines that a patch adds, or those that it removes. */
export function linesOf(patch: string, sign: '+' | '-'): string[] {
  const lines = patch.split('\ndiff --git ').flatMap((part) => {
    const body = part.indexOf('\n@@ ')
    return body < 0 ? [] : part.slice(body).split('\n')
  })
  return lines.filter((line) => line.startsWith(sign)).map((line) => line.slice(1))
}

export function summarise(files: FileDiff[]): Changes {
  return {
    files: files.slice(0, FILES_LISTED).map(({ patch: _, ...file }) => file),
    total: files.length,
    added: files.reduce((sum, file) => sum + file.added, 0),
    removed: files.reduce((sum, file) => sum + file.removed, 0),
  }
}

/** The patch within a size. Small files are whole and large ones share the rest, so that a lock file crowds nothing out. */
export function patchWithin(files: FileDiff[], characters: number): string {
  const listed = files.slice(0, FILES_LISTED)
  const shares = fairShares(
    listed.map(({ patch }) => patch.length),
    characters,
  )
  const parts = listed.map((file, at) => {
    const share = shares[at] ?? 0
    if (file.patch !== '' && share === file.patch.length) return file.patch
    return `${clip(file.patch, Math.max(share, 1))}\n[The rest of the change to ${JSON.stringify(file.path)} is left out.]\n`
  })
  const unlisted = files.length - listed.length
  return parts.join('') + (unlisted > 0 ? `[${unlisted} more files are left out.]\n` : '')
}
