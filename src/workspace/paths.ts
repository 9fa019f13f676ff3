import { type Dirent, lstatSync, readdirSync, readlinkSync, realpathSync } from 'node:fs'
import { homedir } from 'node:os'
import { dirname, isAbsolute, join, resolve } from 'node:path'
import { orUndefined } from '../lib/or-undefined.ts'
import { statsOf } from './stamps.ts'

/** For one path in all, as in Linux. */
const MOST_LINKS = 40
const OF_A_PROCESS = /^\/proc($|\/(\d+|self|thread-self)(\/|$))/

/** Whether a path is `root` or lies under it. */
export function isWithin(root: string, path: string): boolean {
  const [top, whole] = [normalised(root), normalised(path)]
  return top === '/' || (whole.startsWith(top) && (whole.length === top.length || whole[top.length] === '/'))
}

/** A policy compares thousands of paths, nearly all of which are as they should be. */
function normalised(path: string): string {
  return /^(?!\/)|\/\.{0,2}(\/|$)/.test(path) ? resolve(path) : path
}

export function isWithinAny(roots: readonly string[], path: string): boolean {
  return roots.some((root) => isWithin(root, path))
}

/** Follows the links in as much of the path as exists, and a link to a file that a write would create. */
export function realPath(path: string): string {
  return existing(path) ?? walk(path).end
}

/** The links that are followed to reach a path, each by the real place of its directory. */
export function linksOnTheWay(path: string): string[] {
  return existing(path) === path ? [] : walk(path).links
}

/** Goes through a path a name at a time, as the system does, but also past one that is missing. */
function walk(path: string): { end: string; links: string[] } {
  const names = (isAbsolute(path) ? path : `${process.cwd()}/${path}`).split('/').reverse()
  const links: string[] = []
  let [end, isThere] = ['/', true]
  while (names.length > 0) {
    const name = names.pop() as string
    const entry = join(end, name)
    const stats = orUndefined(() => lstatSync(entry, { throwIfNoEntry: false }))
    const target = stats?.isSymbolicLink() && links.length < MOST_LINKS ? targetOf(entry) : undefined
    if (target === undefined) {
      // A Mac takes a name in any case, and tells how it is really spelt.
      end = isThere && !stats ? join(existing(end) ?? end, name) : entry
      isThere = stats !== undefined
    } else {
      links.push(entry)
      names.push(...target.split('/').reverse())
      if (isAbsolute(target)) end = '/'
    }
  }
  return { end, links }
}

function existing(path: string): string | undefined {
  return orUndefined(() => realpathSync.native(path))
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

/**
 * Whether we cannot tell what another process would find at a path. `/proc` holds each one's variables, and links that lead
 * elsewhere for each. And a program that follows links by itself may go on where we have stopped.
 */
export function leadsAstray(path: string): boolean {
  const links = linksOnTheWay(path)
  return links.length === MOST_LINKS || [realPath(path), ...links].some((step) => OF_A_PROCESS.test(step))
}

/** Whether reading a path outside any sandbox could give a secret. `secrets` have no links in them. */
export function leadsToSecret(path: string, secrets: readonly string[]): boolean {
  return isWithinAny(secrets, realPath(path)) || leadsAstray(path)
}
