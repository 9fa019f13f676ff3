import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join, resolve } from 'node:path'
import { configText } from '../git/config.ts'
import { fieldsOf, gitWith } from '../git/git.ts'
import { HostileDirectory } from '../git/private/hostile.ts'
import { originOf, placeOf } from '../git/private/places.ts'
import { headIn, looseRefsIn, packedRefsIn, stashesIn } from '../git/private/refs.ts'
import { realPath } from '../paths.ts'
import { statsOf } from '../stamps.ts'
import { textOf } from '../text-file.ts'

// An agent can write a submodule's config and hooks, so no git of ours opens its git directory. Git gets a stand-in,
// which has the settings of the person's copy and borrows the objects of both.

export type RunGit = (args: string[], input?: string) => Promise<string>

/** A checkout that may have submodules. */
export interface Parent {
  directory: string
  /** The same place in the person's checkout. */
  theirs: string
  git: RunGit
}

export interface Submodule {
  /** From its parent's top. */
  path: string
  directory: string
  theirs: string
  /** The commit that its parent's index names. */
  commit: string
  /** Whether `.gitmodules` says where it comes from. */
  isDeclared: boolean
}

/** A large file that the person has never fetched stays a pointer, as it is in their checkout. */
export const CHECKING_OUT = { GIT_LFS_SKIP_DOWNLOAD_ERRORS: '1' }
const SHA256_LENGTH = 64
const GITLINK = /(?<=^|\0)160000 (\w+) \d\t([^\0]+)/g

export function topOf(root: string): Parent {
  const place = placeOf(root)
  const git: RunGit = async (args, input) => (await gitWith(root, args, { input })).stdout
  return { directory: realPath(root), theirs: place ? originOf(place) : root, git }
}

export async function submodulesOf({ directory, theirs, git }: Parent): Promise<Submodule[]> {
  const links = new Map(
    [...(await git(['ls-files', '--stage', '-z'])).matchAll(GITLINK)].map((one) => [one[2], one[1]]),
  )
  if (links.size === 0) return []
  const asked = ['-z', '--get-regexp', String.raw`^submodule\..*\.path$`]
  const source = existsSync(join(directory, '.gitmodules')) ? ['--file', '.gitmodules'] : ['--blob', ':.gitmodules']
  const listed = await git(['config', ...source, ...asked]).catch(() => '')
  const declared = fieldsOf(listed).map((entry) => entry.slice(entry.indexOf('\n') + 1))
  return [...links].flatMap(([path = '', commit = '']) => {
    const at = join(directory, path)
    // A sparse checkout may leave it out, and a link in its place could lead anywhere.
    if (!statsOf(at)?.isDirectory() || realPath(at) !== at) return []
    return { path, directory: at, theirs: join(theirs, path), commit, isDeclared: declared.includes(path) }
  })
}

/** Where a checkout's objects and refs are. Null if it is none. */
export function gitDirectoryOf(checkout: string): string | null {
  const dotGit = join(checkout, '.git')
  const path = statsOf(dotGit)?.isFile() ? resolve(checkout, textOf(dotGit).replace(/^gitdir: |[\r\n]+$/g, '')) : dotGit
  return existsSync(join(path, 'objects')) ? realPath(path) : null
}

/** What a repository's refs hold, read as plain files. */
export function refsOf(checkout: string): { head: string | null; fetched: string[]; own: string[] } {
  const path = gitDirectoryOf(checkout)
  if (!path) return { head: null, fetched: [], own: [] }
  const inside = new HostileDirectory(path)
  const refs = [...new Map([...packedRefsIn(inside), ...looseRefsIn(inside)])]
  const under = (prefix: RegExp) => refs.flatMap(([ref, id]) => (prefix.test(ref) ? id : []))
  return {
    head: headIn(inside).commit,
    fetched: under(/^refs\/(remotes|tags)\//),
    own: [...under(/^refs\/(heads\/|stash$)/), ...stashesIn(inside)],
  }
}

export interface StandIn extends Parent {
  index(): Buffer
}

/** Works on a submodule's files with an index of its own, which holds `commit`. */
export async function withStandIn<T>(
  { directory, theirs, commit: sample }: Submodule,
  commit: string | null,
  use: (standIn: StandIn) => Promise<T>,
): Promise<T> {
  const scratch = mkdtempSync(join(tmpdir(), 'bullpen-submodule-'))
  const env = { GIT_DIR: scratch, GIT_WORK_TREE: directory, GIT_NO_LAZY_FETCH: '1', ...CHECKING_OUT }
  const git: RunGit = async (args, input) => (await gitWith(directory, args, { env, input })).stdout
  try {
    const [source, own] = [gitDirectoryOf(theirs), gitDirectoryOf(directory)]
    const both = [source, own].filter((path) => path !== null)
    for (const name of ['refs', 'objects/info']) mkdirSync(join(scratch, name), { recursive: true })
    const files = {
      HEAD: `${commit ?? 'ref: refs/heads/none'}\n`,
      config: configText([
        ...(source ? [{ key: 'include.path', value: join(source, 'config') }] : []),
        ...['sparseCheckout', 'splitIndex'].map((name) => ({ key: `core.${name}`, value: 'false' })),
        ...formatOf(sample),
      ]),
      shallow: both.map((path) => new HostileDirectory(path).text('shallow')).join(''),
      'objects/info/alternates': both.map((path) => `${join(path, 'objects')}\n`).join(''),
    }
    for (const [name, text] of Object.entries(files)) if (text) writeFileSync(join(scratch, name), text)
    for (const name of ['info', 'lfs', 'git-crypt']) {
      if (source && existsSync(join(source, name))) symlinkSync(join(source, name), join(scratch, name))
    }
    if (commit) await git(['read-tree', commit])
    return await use({ directory, theirs, git, index: () => readFileSync(join(scratch, 'index')) })
  } finally {
    rmSync(scratch, { recursive: true, force: true })
  }
}

/** The settings of a repository whose objects have ids like this one. */
export function formatOf(id: string): { key: string; value: string }[] {
  const isLong = id.length === SHA256_LENGTH
  return [
    { key: 'core.repositoryformatversion', value: isLong ? '1' : '0' },
    { key: 'core.bare', value: 'false' },
    ...(isLong ? [{ key: 'extensions.objectformat', value: 'sha256' }] : []),
  ]
}

/** Those of these commits that the person's copy of a submodule lacks. */
export async function missingFromTheirs({ theirs }: Submodule, commits: string[]): Promise<string[]> {
  const source = gitDirectoryOf(theirs)
  if (!source || commits.length === 0) return commits
  const env = { GIT_DIR: source, GIT_WORK_TREE: theirs, GIT_NO_LAZY_FETCH: '1' }
  const { stdout } = await gitWith(theirs, ['cat-file', '--batch-check'], { env, input: `${commits.join('\n')}\n` })
  return commits.filter((commit) => stdout.includes(`${commit} missing`))
}
