import { numberedTrees, partsOf } from './compare.ts'
import { type Entry, entriesOf, hasNewContent, isHuge, sidesOf, type Trees, treesOf } from './entries.ts'
import { type Objects, type Scratch, withScratch } from './scratch.ts'
import { mapInSlices } from './slices.ts'

export interface Listed extends Entry {
  added: number
  removed: number
  isBinary: boolean
  isGenerated: boolean
}

export interface Listing {
  objects: Objects
  files: Listed[]
}

const GENERATED =
  /(^|\/)((package-lock|npm-shrinkwrap|packages\.lock)\.json|pnpm-lock\.yaml|go\.(work\.)?sum|Package\.resolved|gradle\.lockfile|\.terraform\.lock\.hcl|\.pnp\.c?js|(yarn|bun|deno|Cargo|Gemfile|Pipfile|poetry|uv|pdm|pixi|composer|mix|pubspec|Podfile|flake)\.lock)$|[.-]min\.([cm]?js|css)$|\.([cm]?js|css)\.map$/
const UNCOUNTED = { added: 0, removed: 0, isBinary: false, isGenerated: false }
const REMEMBERED = { listings: 16, files: 50_000 }
/** The latest last. */
const known = new Map<string, { listing: Promise<Listing>; size: number }>()

/** Every file that differs, with its counts. Trees never change, so the latest listings are kept for the next page. */
export async function listingOf(cwd: string, from: string, to: string): Promise<Listing> {
  const trees = await treesOf(cwd, from, to)
  const key = JSON.stringify(trees)
  const kept = known.get(key) ?? { listing: list(cwd, trees), size: 0 }
  known.delete(key)
  known.set(key, kept)
  try {
    kept.size = (await kept.listing).files.length
  } catch (error) {
    known.delete(key)
    throw error
  }
  for (const oldest of known.keys()) {
    const size = [...known.values()].reduce((sum, one) => sum + one.size, 0)
    if (oldest !== key && (known.size > REMEMBERED.listings || size > REMEMBERED.files)) known.delete(oldest)
  }
  return kept.listing
}

async function list(cwd: string, trees: Trees): Promise<Listing> {
  const entries = await entriesOf(cwd, trees)
  const files = await mapInSlices(entries, (entry) => Object.assign(entry, UNCOUNTED))
  if (files.length === 0) return { objects: trees.objects, files }
  const changed = files.filter(hasNewContent)
  const isOnlyCounted = (file: Listed) => isHuge(file) && sidesOf(file).length === 1
  const [counted, compared] = [changed.filter(isOnlyCounted), changed.filter((file) => !isOnlyCounted(file))]
  await withScratch(trees.objects, async (scratch) => {
    await Promise.all([
      countChanges(scratch, compared),
      countLines(scratch, counted),
      markGenerated(scratch, trees.from, changed),
    ])
  })
  return { objects: trees.objects, files }
}

async function countChanges(scratch: Scratch, files: Listed[]): Promise<void> {
  if (files.length === 0) return
  const owners = files.flatMap((file) => partsOf(file).map(() => file))
  const trees = await numberedTrees(scratch, files.flatMap(partsOf))
  for (const line of (await scratch.git(['diff-tree', '--numstat', ...trees])).split('\n')) {
    const [added, removed, number] = line.split('\t')
    const file = owners[Number(number)]
    if (!file) continue
    file.isBinary ||= added === '-'
    file.added += Number(added) || 0
    file.removed += Number(removed) || 0
  }
}

/** For a file that is wholly new or gone. `--numstat` would give the same, with ten times the file's size in memory. */
async function countLines(scratch: Scratch, files: Listed[]): Promise<void> {
  for (const file of files) {
    const answer = await scratch.git(['grep', '-I', '-h', '--count', '-F', '-e', '', sidesOf(file)[0]?.id ?? ''])
    file.isBinary = answer === ''
    file[file.after ? 'added' : 'removed'] = Number(answer)
  }
}

/** By the attributes from before the change, so that it cannot hide its own files. */
async function markGenerated(scratch: Scratch, from: string, files: Listed[]): Promise<void> {
  const paths = [...new Set(files.flatMap(sidesOf).map(({ path }) => path))]
  await scratch.git(['read-tree', from])
  const args = ['check-attr', '--cached', '-z', '--stdin', 'linguist-generated', 'diff']
  const fields = (await scratch.git(args, paths.map((path) => `${path}\0`).join(''))).split('\0')
  const generated = new Set(
    paths.filter((path, at) => {
      const [said, diff] = [fields[at * 6 + 2], fields[at * 6 + 5]]
      if (said === 'false' || said === 'unset') return false
      return said === 'true' || said === 'set' || diff === 'unset' || GENERATED.test(path)
    }),
  )
  await mapInSlices(files, (file) => {
    file.isGenerated = sidesOf(file).every(({ path }) => generated.has(path))
  })
}
