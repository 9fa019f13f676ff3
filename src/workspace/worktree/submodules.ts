import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { z } from 'zod'
import { tryJson } from '../../lib/json.ts'
import { explain } from '../../protocol/core/errors.ts'
import { configText } from '../git/config.ts'
import { HostileDirectory } from '../git/private/hostile.ts'
import { readRecord, writeRecord } from '../git/private/places.ts'
import { looseRefsIn, packedRefsIn, writePackedRefs } from '../git/private/refs.ts'
import { inheritedFrom } from '../git/private/surroundings.ts'
import { settingsAt } from '../git/run.ts'
import { realPath } from '../paths.ts'
import { holdsFiles } from './making.ts'
import {
  formatOf,
  gitDirectoryOf,
  missingFromTheirs,
  type Parent,
  refsOf,
  type Submodule,
  submodulesOf,
  topOf,
  withStandIn,
} from './submodule.ts'
import { workIn } from './uncommittable.ts'

// Each submodule that the person has checked out becomes a repository of its own inside the worktree. It borrows the
// objects of their copy, so it needs no network, and nothing that an agent does in it can change theirs.

/** For each path, the commit that its parent named when we last looked. */
const Seen = z.record(z.string(), z.string())
const UNFINISHED = ''

interface Walk {
  root: string
  seen: z.infer<typeof Seen>
  present: Set<string>
  failures: string[]
}

/** Checks submodules out, or moves them to the commits that the index now names. One that has work in it is left. */
export async function updateSubmodules(root: string): Promise<{ ready: string[]; failures: string[] }> {
  const seen = Seen.safeParse(tryJson(readRecord(root, 'submodules'))).data ?? {}
  if (Object.keys(seen).length === 0 && !existsSync(join(root, '.gitmodules'))) return { ready: [], failures: [] }
  const walk: Walk = { root, seen, present: new Set(), failures: [] }
  const top = topOf(root)
  await updateIn(top, '', walk)
  for (const [path, commit] of Object.entries(seen).filter(([path]) => !walk.present.has(path))) {
    // Left in place, one that the base has dropped would be committed again.
    const dropped = { path, commit, directory: join(root, path), theirs: join(top.theirs, path), isDeclared: false }
    const isOurs = realPath(dropped.directory) === dropped.directory && refsOf(dropped.directory).head === commit
    if (isOurs && (await workIn(dropped, commit)).length === 0) new HostileDirectory(root).remove(path)
    note(walk, path, undefined)
  }
  return { ready: Object.keys(seen).filter((path) => seen[path] !== UNFINISHED), failures: walk.failures }
}

async function updateIn(parent: Parent, prefix: string, walk: Walk): Promise<void> {
  for (const found of await submodulesOf(parent)) {
    const submodule = { ...found, path: prefix + found.path }
    const { path, directory, theirs, isDeclared } = submodule
    walk.present.add(path)
    if (!isDeclared || !gitDirectoryOf(theirs)) continue
    try {
      await update(submodule, walk)
      const { head } = refsOf(directory)
      if (!head || !existsSync(join(directory, '.gitmodules'))) continue
      await withStandIn(submodule, head, (standIn) => updateIn(standIn, `${path}/`, walk))
    } catch (error) {
      walk.failures.push(`The submodule ${path} was not checked out. ${explain(error)}`)
    }
  }
}

async function update(submodule: Submodule, walk: Walk): Promise<void> {
  const { path, directory, theirs, commit } = submodule
  const { head } = refsOf(directory)
  const before = walk.seen[path]
  const isInUse = holdsFiles(directory) && before !== UNFINISHED
  if (isInUse && (head === commit || before === commit)) return note(walk, path, commit)
  const isAsGiven = head !== null && gitDirectoryOf(directory) === join(directory, '.git')
  if (isInUse && (!isAsGiven || (await workIn(submodule, before ?? null)).length > 0)) {
    throw new Error(`It has work in it, and should now be at ${commit.slice(0, 12)}.`)
  }
  const files = new HostileDirectory(walk.root)
  // It has no work in it. Left at its former commit, it would be committed as a step back.
  const empty = () => {
    files.remove(path)
    files.makeDirectory(path)
    note(walk, path, undefined)
  }
  if ((await missingFromTheirs(submodule, [commit])).length > 0) {
    empty()
    throw new Error(`Its copy in ${theirs} lacks the commit ${commit.slice(0, 12)}. Run \`git fetch\` there.`)
  }
  note(walk, path, UNFINISHED)
  await withStandIn(submodule, head, async ({ git, index }) => {
    await git(['read-tree', '--reset', '-u', commit])
    if (!head) await makeRepository(submodule, files)
    files.write(`${path}/.git/index`, index())
    files.write(`${path}/.git/HEAD`, `${commit}\n`)
  }).catch((error: unknown) => {
    empty()
    throw error
  })
  note(walk, path, commit)
}

async function makeRepository({ path, directory, theirs, commit }: Submodule, files: HostileDirectory): Promise<void> {
  const source = gitDirectoryOf(theirs) as string
  const lender = new HostileDirectory(source)
  const settings = inheritedFrom(await settingsAt(theirs, process.env)).filter(({ key }) => !key.includes('sparse'))
  files.makeDirectory(`${path}/.git/refs/heads`)
  files.write(`${path}/.git/config`, configText([...formatOf(commit), ...settings]))
  files.write(`${path}/.git/objects/info/alternates`, `${join(source, 'objects')}\n`)
  for (const name of ['shallow', 'info/exclude', ...lender.files('git-crypt/keys')]) {
    const content = lender.read(name)
    if (content) files.write(`${path}/.git/${name}`, content, { mode: 0o600 })
  }
  const refs = [...packedRefsIn(lender), ...looseRefsIn(lender)].filter(([ref]) => /^refs\/(remotes|tags)\//.test(ref))
  writePackedRefs(new HostileDirectory(join(directory, '.git')), new Map(refs))
}

function note({ root, seen }: Walk, path: string, commit: string | undefined): void {
  if (seen[path] === commit) return
  if (commit === undefined) delete seen[path]
  else seen[path] = commit
  writeRecord(root, 'submodules', JSON.stringify(seen))
}
