import { type Dirent, readdirSync, readlinkSync, realpathSync } from 'node:fs'
import { homedir } from 'node:os'
import { basename, dirname, isAbsolute, join, relative } from 'node:path'
import { statsOf } from './stamps.ts'

const MOST_LINKS = 8

/** Whether a path is `root` or lies under it. */
export function isWithin(root: string, path: string): boolean {
  const way = relative(root, path)
  return way !== '..' && !way.startsWith('../') && !isAbsolute(way)
}

export function isWithinAny(roots: readonly string[], path: string): boolean {
  return roots.some((root) => isWithin(root, path))
}

/** Follows the links in as much of the path as exists, and a link to a file that a write would create. */
export function realPath(path: string): string {
  return followed(path, 0)
}

function followed(path: string, links: number): string {
  try {
    return realpathSync.native(path)
  } catch {
    if (path === dirname(path)) return path
    const parent = followed(dirname(path), links)
    const target = links < MOST_LINKS ? targetOf(join(parent, basename(path))) : undefined
    if (target === undefined) return join(parent, basename(path))
    return followed(isAbsolute(target) ? target : `${parent}/${target}`, links + 1)
  }
}

/** The links that are followed to reach a path, each by the real place of its directory. */
export function linksOnTheWay(path: string, depth = 0): string[] {
  if (depth >= MOST_LINKS || realPath(path) === path) return []
  const parent = realPath(dirname(path))
  const link = join(parent, basename(path))
  const target = targetOf(link)
  const onward =
    target === undefined ? [] : [link, ...linksOnTheWay(isAbsolute(target) ? target : `${parent}/${target}`, depth + 1)]
  return [...linksOnTheWay(dirname(path), depth), ...onward]
}

/** Undefined for what is no link. */
export function targetOf(link: string): string | undefined {
  try {
    return readlinkSync(link)
  } catch {
    return undefined
  }
}

export function isFile(path: string): boolean {
  return statsOf(path)?.isFile() ?? false
}

export function under(directory: string, names: readonly string[]): string[] {
  return names.map((name) => join(directory, name))
}

/** What is not a directory that we can list has no entries. */
export function listing(directory: string): Dirent[] {
  try {
    return readdirSync(directory, { withFileTypes: true })
  } catch {
    return []
  }
}

/** The paths of the entries that pass a test. */
export function entriesIn(directory: string, test: (entry: Dirent) => boolean = () => true): string[] {
  return listing(directory).flatMap((entry) => (test(entry) ? join(directory, entry.name) : []))
}

export function homeOf(env: Record<string, string | undefined>): string {
  return env.HOME || homedir()
}

export function codexHome(env: Record<string, string | undefined>): string {
  return env.CODEX_HOME ?? join(homeOf(env), '.codex')
}

/** From `top` down to `directory`, both included. */
export function directoriesDown(top: string, directory: string): string[] {
  const isTop = directory === top || !isWithin(top, directory)
  return isTop ? [directory] : [...directoriesDown(top, dirname(directory)), directory]
}

export function withHome(path: string, home: string): string {
  return path.replace(/^~(?=\/|$)/, () => home)
}

/** `/proc` holds each process's variables, and links that lead elsewhere for each reader. A sandbox has its own. */
export function leadsToProcesses(path: string): boolean {
  return [realPath(path), ...linksOnTheWay(path)].some((step) => /^\/proc($|\/(\d+|self|thread-self)(\/|$))/.test(step))
}

/** Whether reading a path outside any sandbox could give a secret. `secrets` have no links in them. */
export function leadsToSecret(path: string, secrets: readonly string[]): boolean {
  return isWithinAny(secrets, realPath(path)) || leadsToProcesses(path)
}
