import { posix } from 'node:path'
import type { DiffFile, FilePatch, Trees } from '../../protocol/features/changes/change.ts'
import type { Changes, FileChange } from '../../protocol/features/runs/evidence.ts'
import { withHunks } from './compare.ts'
import { totalsOf } from './diff.ts'
import { sidesOf } from './entries.ts'
import { type Listed, listingOf } from './listing.ts'
import { changeOf, jsonBytes, needsHunks, shown } from './show.ts'

export interface Paging {
  /** How many files earlier pages had. */
  skip?: number | undefined
  /** Only these files and directories, from the top of the repository. They are not patterns. */
  paths?: string[] | undefined
  /** Lists the files, and reads none. */
  namesOnly?: boolean | undefined
}

/** `files` and `patch` are this page's. The totals are those of all pages. */
export interface DiffPage extends Changes {
  files: DiffFile[]

  patch: string
  /** The `skip` of the following page. */
  next: number | null
}

/** As JSON. A page travels in a request of at most 1 MiB. */
const PAGE_BYTES = 690_000

/** One page of what changed between two trees or commits. */
export async function diffPage(cwd: string, from: string, to: string, paging: Paging = {}): Promise<DiffPage> {
  const { skip = 0, paths = [], namesOnly } = paging
  const { objects, files: all } = await listingOf(cwd, from, to)
  const isAsked = paths.length > 0
  const files = isAsked ? all.filter(isAmong(paths)) : all
  const page: DiffPage = { files: [], patch: '', ...totalsOf(files), next: null }
  const reading = { context: 3, isWanted: (file: Listed) => !namesOnly && needsHunks(file, isAsked) }
  let bytes = 0
  for await (const [file, hunks] of withHunks(objects, files.slice(skip), reading)) {
    const { patch, ...facts } = namesOnly ? { ...named(file), patch: '' } : shown(file, hunks, isAsked)
    const change = { ...facts, version: versionOf(file) }
    bytes += jsonBytes(patch) + jsonBytes(change)
    if (bytes > PAGE_BYTES && page.files.length > 0) return { ...page, next: skip + page.files.length }
    page.files.push(change)
    page.patch += patch
  }
  return page
}

/** The patches of files that are named exactly, as many as fit into a page. */
export async function patchesOf(
  cwd: string,
  { from, to }: Trees,
  paths: string[],
  whole: boolean,
): Promise<FilePatch[]> {
  const { objects, files } = await listingOf(cwd, from, to)
  const wanted = files.filter(({ path }) => paths.includes(path))
  const patches: FilePatch[] = []
  let bytes = 0
  for await (const [file, hunks] of withHunks(objects, wanted, {
    context: 3,
    isWanted: (one) => needsHunks(one, whole),
  })) {
    const { path, patch, summarised } = shown(file, hunks, whole)
    bytes += jsonBytes(patch) + jsonBytes(path)
    if (bytes > PAGE_BYTES && patches.length > 0) break
    patches.push({ path, patch, summarised })
  }
  return patches
}

/** With what can be known of it unread. */
function named(file: Listed): FileChange {
  const summarised = file.isBinary ? 'binary' : file.isGenerated ? 'generated' : undefined
  return { ...changeOf(file), ...(summarised && { summarised }) }
}

function versionOf({ after }: Listed): string {
  return after ? `${after.id.slice(0, 16)}-${after.mode}` : 'gone'
}

function isAmong(paths: string[]): (file: Listed) => boolean {
  const wanted = new Set(paths.map((path) => posix.normalize(path).replace(/\/$/, '')))
  const isWanted = (path: string): boolean => wanted.has(path) || (path !== '.' && isWanted(posix.dirname(path)))
  return (file) => sidesOf(file).some(({ path }) => isWanted(path))
}
