import { posix } from 'node:path'
import type { Changes } from '../../protocol/features/runs/evidence.ts'
import { withHunks } from './compare.ts'
import { totalsOf } from './diff.ts'
import { sidesOf } from './entries.ts'
import { type Listed, listingOf } from './listing.ts'
import { jsonBytes, needsHunks, shown } from './show.ts'

export interface Paging {
  /** How many files earlier pages had. */
  skip?: number | undefined
  /** Only these files and directories, from the top of the repository. They are not patterns. */
  paths?: string[] | undefined
}

/** `files` and `patch` are this page's. The totals are those of all pages. */
export interface DiffPage extends Changes {
  patch: string
  /** The `skip` of the following page. */
  next: number | null
}

/** As JSON. A page travels in a request of at most 1 MiB. */
const PAGE_BYTES = 690_000

/** One page of what changed between two trees or commits. */
export async function diffPage(cwd: string, from: string, to: string, paging: Paging = {}): Promise<DiffPage> {
  const { skip = 0, paths = [] } = paging
  const { objects, files: all } = await listingOf(cwd, from, to)
  const isAsked = paths.length > 0
  const files = isAsked ? all.filter(isAmong(paths)) : all
  const page: DiffPage = { files: [], patch: '', ...totalsOf(files), next: null }
  const reading = { context: 3, isWanted: (file: Listed) => needsHunks(file, isAsked) }
  let bytes = 0
  for await (const [file, hunks] of withHunks(objects, files.slice(skip), reading)) {
    const { patch, ...change } = shown(file, hunks, isAsked)
    bytes += jsonBytes(patch) + jsonBytes(change)
    if (bytes > PAGE_BYTES && page.files.length > 0) return { ...page, next: skip + page.files.length }
    page.files.push(change)
    page.patch += patch
  }
  return page
}

function isAmong(paths: string[]): (file: Listed) => boolean {
  const wanted = new Set(paths.map((path) => posix.normalize(path).replace(/\/$/, '')))
  const isWanted = (path: string): boolean => wanted.has(path) || (path !== '.' && isWanted(posix.dirname(path)))
  return (file) => sidesOf(file).some(({ path }) => isWanted(path))
}
