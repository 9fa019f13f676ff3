import { createHash } from 'node:crypto'
import { createReadStream, existsSync, lstatSync } from 'node:fs'
import { constants, copyFile, mkdir, rm, symlink } from 'node:fs/promises'
import { basename, dirname, join, relative } from 'node:path'
import { fieldsOf, git, gitWith } from '../git/git.ts'
import { openPinned } from '../opened.ts'
import { isFile, listing, realPath } from '../paths.ts'

// The ignored files that a worktree gets from the person's checkout.

/** What is installed or built has settings files of its own, which are not the project's. */
const NOT_THE_PROJECTS =
  /^(node_modules|bower_components|vendor|Pods|deps|site-packages|target|_?build|dist|out|coverage|tmp|__pycache__|\..*)$/
const MARKS_OF_ANOTHER = ['.git', 'pyvenv.cfg', 'CACHEDIR.TAG', 'conda-meta']
const DEPTH_IN_IGNORED = 3
/** Such as `.env.dev` or `config/dev.env`, in no directory that begins with a dot. */
const ENV_FILE_INSIDE = /^([^./][^/]*\/)*[^/]*\.env(\.[^/]*)?$/

/** What git ignores in a checkout. A directory ends in a slash, and stands for all that is in it. */
export async function ignoredIn(root: string): Promise<string[]> {
  const args = ['--others', '--ignored', '--exclude-standard', '--directory']
  const listed = fieldsOf(await git(root, 'ls-files', '-z', ...args))
  // Git also names a directory that merely has nothing but ignored files in it, just before those.
  return listed.filter((path, at) => !(path.endsWith('/') && listed[at + 1]?.startsWith(path)))
}

/** The ignored files that match, each with a digest. As in `.gitignore`, a glob with no slash matches at any depth. */
export async function filesToCopy(from: string, globs: string[]): Promise<Record<string, string>> {
  const [paths, names] = [globs.filter((glob) => glob.includes('/')), globs.filter((glob) => !glob.includes('/'))]
  const patterns = paths.map((glob) => `:(glob)${glob.replace(/^\//, '')}`)
  const found = patterns.length
    ? fieldsOf(await git(from, 'ls-files', '-z', '--others', '--ignored', '--exclude-standard', '--', ...patterns))
    : []
  if (names.length > 0) found.push(...(await ignoredFilesNamed(from, names)))
  const digests: Record<string, string> = {}
  for (const path of found.sort()) if (isFile(join(from, path))) digests[path] = await digestOf(join(from, path))
  return digests
}

/** The project's own ignored files whose names match a glob, at any depth. */
export async function ignoredFilesNamed(root: string, globs: string[]): Promise<string[]> {
  const matchers = globs.map(matcherOf)
  return (await ignoredIn(root))
    .flatMap((path) => (path.endsWith('/') ? filesIn(join(root, path), DEPTH_IN_IGNORED) : join(root, path)))
    .filter((file) => matchers.some((matcher) => matcher.test(basename(file))))
    .map((file) => relative(root, file))
}

function filesIn(directory: string, depth: number): string[] {
  const isAnothers = MARKS_OF_ANOTHER.some((name) => existsSync(join(directory, name)))
  if (depth === 0 || isAnothers || NOT_THE_PROJECTS.test(basename(directory))) return []
  return listing(directory).flatMap((entry) =>
    entry.isDirectory() ? filesIn(join(directory, entry.name), depth - 1) : join(directory, entry.name),
  )
}

function matcherOf(glob: string): RegExp {
  const parts = glob.replace(/\[!?[^\]]+\]|[^\w-]/g, (part) => {
    if (part.length > 1) return part.replace('[!', '[^')
    return { '*': '.*', '?': '.' }[part] ?? `\\${part}`
  })
  return new RegExp(`^${parts}$`)
}

async function digestOf(path: string): Promise<string> {
  const hash = createHash('sha256')
  for await (const chunk of createReadStream(path)) hash.update(chunk)
  return hash.digest('hex')
}

/** Copies what is missing, and what the person has changed unless the copy was changed too. Gives what `root` was given. */
export async function copyIgnored(from: string, root: string, globs: string[], given: Record<string, string>) {
  const wanted = await filesToCopy(from, globs)
  const copied = { ...given }
  // A link on the way could lead anywhere.
  const isReached = (path: string) => realPath(dirname(join(root, path))) === dirname(join(root, path))
  const changed = Object.keys(wanted).filter((path) => wanted[path] !== given[path] && isReached(path))
  for (const path of await ignoredAmong(root, changed)) {
    const target = join(root, path)
    const there = lstatSync(target, { throwIfNoEntry: false })
    const isAsGiven = there?.isFile()
      ? (await digestOf(target)) === given[path]
      : there?.isSymbolicLink() && path in given
    if (there && !isAsGiven) continue
    await mkdir(dirname(target), { recursive: true })
    await rm(target, { force: true })
    const { real, pinned, close } = openPinned(join(from, path))
    const source = relative(realPath(from), real)
    // Any other link stays a link, so that the sandbox still decides whether it can be read.
    const isLink = source !== path && !(ENV_FILE_INSIDE.test(source) || source in wanted)
    const flags = constants.COPYFILE_FICLONE | constants.COPYFILE_EXCL
    await (isLink ? symlink(real, target) : copyFile(pinned, target, flags)).finally(close)
    copied[path] = wanted[path] as string
  }
  return copied
}

/** Only those that the worktree ignores too: any other would be committed with the work, secrets and all. */
async function ignoredAmong(root: string, paths: string[]): Promise<string[]> {
  if (paths.length === 0) return []
  const input = paths.map((path) => `./${path}\0`).join('')
  const { stdout } = await gitWith(root, ['check-ignore', '-z', '--stdin'], { input, allow: [1] })
  return fieldsOf(stdout).map((path) => path.replace(/^\.\//, ''))
}

/** Those that are still as they were given. */
export async function unchangedCopies(root: string, given: Record<string, string>): Promise<string[]> {
  const unchanged: string[] = []
  for (const [path, digest] of Object.entries(given)) {
    if (isFile(join(root, path)) && (await digestOf(join(root, path))) === digest) unchanged.push(path)
  }
  return unchanged
}
