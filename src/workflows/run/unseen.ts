import { existsSync, lstatSync } from 'node:fs'
import { lstat } from 'node:fs/promises'
import { join } from 'node:path'
import { sha256 } from '../../lib/sha256.ts'
import { oneLine } from '../../lib/text.ts'
import type { Concern } from '../../protocol/features/runs/evidence.ts'
import { fieldsOf, git } from '../../workspace/git/git.ts'
import { ignoredFilesNamed } from '../../workspace/worktree/copies.ts'
import { refsOf, topOf } from '../../workspace/worktree/submodule.ts'
import { type NestedWork, nestedWork, workIn } from '../../workspace/worktree/uncommittable.ts'
import type { Unseen } from './state.ts'

// In place, the checks see files that no tree holds. The supervisor and the person have to be told of a change to one.

const LISTED = 20
const MOST_SETTINGS = 200
const STATS_AT_ONCE = 256
/** Git takes a submodule's settings from the person's copy of it. Here that is the very one which the worker can write. */
const NO_COPY = '/dev/null'
/** Ignored files that checks read. The rest is mostly what builds write, which changes in every run. */
const DEPENDENCIES = /(^|\/)(node_modules|\.?venv|vendor)\//
const LOCAL_SETTINGS = /(^|\/)\.env[^/]*$|\.local(\.\w+)?$/
const CACHES = /(^|\/)(__pycache__\/|node_modules\/\.(?!(pnpm|bun|store|bin)\/))/

export async function unseenAtStart(root: string): Promise<Unseen> {
  const nested = (await nestedIn(root)).map(({ path, digest }) => [path, digest])
  const settings = await ignoredFilesNamed(root, ['.env*', '*.local', '*.local.*'])
  return { nested: Object.fromEntries(nested), settings: settings.slice(0, MOST_SETTINGS), sinceMs: Date.now() }
}

export async function unseenConcerns(root: string, start: Unseen): Promise<Concern[]> {
  const [nested, ignored] = await Promise.all([nestedIn(root), inputsWritten(root, start)])
  const edited = nested.filter(({ path, digest }) => start.nested[path] !== digest).flatMap(({ files }) => files)
  const reverted = Object.keys(start.nested).filter((path) => !nested.some((one) => one.path === path))
  const deleted = start.settings?.filter((path) => !existsSync(join(root, path))) ?? []
  return [
    ...concern('A submodule or nested repository changed during the run', [...edited, ...reverted]),
    ...concern('Ignored files changed during the run', ignored),
    ...concern('Ignored files were deleted during the run', deleted),
  ]
}

/** Unlike the other edits, these are undone by the next install. */
export async function dependenciesWritten(root: string, start: Unseen): Promise<string[]> {
  return (await inputsWritten(root, start)).filter((path) => DEPENDENCIES.test(path))
}

function concern(what: string, paths: string[]): Concern[] {
  if (paths.length === 0) return []
  const listed = oneLine(paths.slice(0, LISTED).join(', '), 600)
  const more = paths.length > LISTED ? ` and ${paths.length - LISTED} more` : ''
  return [{ kind: 'outside-diff', text: `${what}. The checks saw this, and the diff leaves it out: ${listed}${more}.` }]
}

/** The repositories in a checkout that have something which its tree lacks. */
async function nestedIn(root: string): Promise<{ path: string; files: string[]; digest: string }[]> {
  const found = []
  for (const work of await nestedWork(root, { ...topOf(root), theirs: NO_COPY })) {
    if (work.kind !== 'files' && work.kind !== 'repository') continue
    const directory = join(root, work.path)
    const { head: commit } = refsOf(directory)
    const inner = { path: work.path, directory, theirs: NO_COPY, isDeclared: false }
    const parts = work.kind === 'repository' && commit ? await workIn({ ...inner, commit }, commit) : [work]
    const files = parts.flatMap(filesOf)
    const stamps = files.map((file) => [file, lstatSync(join(root, file), { throwIfNoEntry: false })?.mtimeMs])
    const digest = sha256(JSON.stringify([commit, stamps])).slice(0, 16)
    found.push({ path: work.path, files: files.length > 0 ? files : [work.path], digest })
  }
  return found
}

function filesOf(work: NestedWork): string[] {
  return work.kind === 'files' ? work.files.map((file) => `${work.path}/${file}`) : []
}

async function inputsWritten(root: string, { sinceMs, checked = [] }: Unseen): Promise<string[]> {
  const isByOthers = (atMs: number) =>
    atMs > sinceMs && !checked.some(({ fromMs, untilMs }) => fromMs <= atMs && atMs <= untilMs)
  const ignored = fieldsOf(await git(root, 'ls-files', '-z', '--others', '--ignored', '--exclude-standard'))
  const inputs = ignored.filter((path) => (DEPENDENCIES.test(path) || LOCAL_SETTINGS.test(path)) && !CACHES.test(path))
  const written: string[] = []
  for (let at = 0; at < inputs.length; at += STATS_AT_ONCE) {
    const some = inputs.slice(at, at + STATS_AT_ONCE)
    const stats = await Promise.all(some.map((path) => lstat(join(root, path)).catch(() => undefined)))
    // A command can set the time of modification back. The time of change also moves when pnpm links the file elsewhere.
    const times = stats.map((one) => Math.floor((one?.nlink === 1 ? one.ctimeMs : one?.mtimeMs) ?? 0))
    written.push(...some.filter((_, index) => isByOthers(times[index] ?? 0)))
  }
  return written
}
