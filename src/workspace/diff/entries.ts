import { isUtf8 } from 'node:buffer'
import type { FileChange } from '../../protocol/features/runs/evidence.ts'
import { git, gitWith } from '../git/git.ts'
import type { Objects } from './scratch.ts'
import { mapInSlices } from './slices.ts'

/** A file in one of the two trees. */
export interface Side {
  path: string
  /** The path as a patch has it, in quotes if it needs them. It is exact even where `path` cannot be. */
  quoted: string
  mode: string
  id: string
  bytes: number
}

export interface Entry {
  path: string
  kind: FileChange['kind']
  before: Side | null
  after: Side | null
}

export interface Trees {
  from: string
  to: string
  objects: Objects
}

export const SUBMODULE = '160000'
export const LINK = '120000'
/** A larger file is counted, and never read. */
const READ_BYTES = 8 * 1024 * 1024
const KINDS: Record<string, FileChange['kind']> = { A: 'added', D: 'deleted', R: 'renamed' }
const ESCAPES: Record<string, string> = { a: '\x07', b: '\b', t: '\t', n: '\n', v: '\v', f: '\f', r: '\r' }

export async function treesOf(cwd: string, from: string, to: string): Promise<Trees> {
  const where = ['--path-format=absolute', '--git-path', 'objects']
  const answer = await git(cwd, 'rev-parse', `${from}^{tree}`, `${to}^{tree}`, '--show-object-format', ...where)
  const [before = '', after = '', format = '', ...directory] = answer.split('\n')
  return { from: before, to: after, objects: { directory: directory.join('\n'), format } }
}

/** The files that differ, in git's order. It runs in the user's repository, so that a partial clone fetches them. */
export async function entriesOf(cwd: string, { from, to }: Trees): Promise<Entry[]> {
  if (from === to) return []
  const args = ['diff-tree', '-r', '--raw', '--no-abbrev', '-M', '-l1000', '--ignore-submodules=none', from, to]
  const { stdout } = await gitWith(cwd, args, { config: ['core.quotePath=true'] })
  const entries = await mapInSlices(stdout.split('\n').filter(Boolean), entryOf)
  const blobs = entries.flatMap(sidesOf).filter(({ mode }) => mode !== SUBMODULE)
  const input = blobs.map(({ id }) => `${id}\n`).join('')
  const sizes = (await gitWith(cwd, ['cat-file', '--buffer', '--batch-check=%(objectsize)'], { input })).stdout.split(
    '\n',
  )
  for (const [at, blob] of blobs.entries()) blob.bytes = Number(sizes[at]) || 0
  return entries
}

export function sidesOf({ before, after }: Entry): Side[] {
  return [before, after].filter((side) => side !== null)
}

export function isHuge(entry: Entry): boolean {
  return sidesOf(entry).some(({ bytes }) => bytes > READ_BYTES)
}

/** Not so for a file that was only moved, or given another mode. */
export function hasNewContent(entry: Entry): boolean {
  return entry.before?.id !== entry.after?.id || hasNewType(entry)
}

/** Git shows a file that has become a link, or the like, as one removed and one added. */
export function hasNewType({ before, after }: Entry): boolean {
  return before !== null && after !== null && before.mode.slice(0, 2) !== after.mode.slice(0, 2)
}

function entryOf(line: string): Entry {
  const [head = '', first = '', second = first] = line.split('\t')
  const [oldMode = '', newMode = '', oldId = '', newId = '', status = ''] = head.slice(1).split(' ')
  const kind = KINDS[status[0] ?? ''] ?? 'modified'
  const before = kind === 'added' ? null : sideOf(first, oldMode, oldId)
  const after = kind === 'deleted' ? null : sideOf(second, newMode, newId)
  return { path: (after ?? before)?.path ?? '', kind, before, after }
}

function sideOf(quoted: string, mode: string, id: string): Side {
  if (!quoted.startsWith('"')) return { path: quoted, quoted, mode, id, bytes: 0 }
  const unescaped = (_: string, code: string) =>
    code.length === 3 ? String.fromCharCode(Number.parseInt(code, 8)) : (ESCAPES[code] ?? code)
  const name = Buffer.from(quoted.slice(1, -1).replace(/\\([0-7]{3}|.)/g, unescaped), 'latin1')
  const path = name.toString()
  const isPlain = isUtf8(name) && !/["\\\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/u.test(path)
  return { path, quoted: isPlain ? path : quoted, mode, id, bytes: 0 }
}
