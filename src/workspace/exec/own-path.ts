import { appendFileSync, mkdirSync } from 'node:fs'
import { delimiter, dirname, isAbsolute } from 'node:path'
import { isWithin, isWithinAny, realPath } from '../paths.ts'
import { textOf } from '../text-file.ts'

// A PATH often leads into a checkout, as with an activated `.venv/bin`. An agent could put a `git` there, so the programs
// that Bullpen starts for itself are looked for only where no agent has been able to write.

export interface Workspaces {
  /** Lists the directories that agents have been given, one a line. What they left outlasts them and this process. */
  file: string
  /** Those that are theirs from the start. */
  always: string[]
  /** A workspace that holds the home directory is passed over, since the person's own programs are there too. */
  home: string
}

let workspaces: Workspaces | undefined

export function keepWorkspacesIn(given: Workspaces | undefined): void {
  workspaces = given
}

/** Call it before an agent can write these directories. */
export function noteWorkspaces(directories: string[]): void {
  if (!workspaces) return
  const { file, home } = workspaces
  const listed = known()
  const news = directories.map(realPath).filter((path) => !isWithinAny(listed, path) && !isWithin(path, realPath(home)))
  if (news.length === 0) return
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 })
  appendFileSync(file, news.map((path) => `${encodeURI(path)}\n`).join(''), { mode: 0o600 })
}

/** A PATH less what agents can write. A relative entry, or an empty one, leads wherever a program is started. */
export function ownPath(path: string): string {
  const theirs = known()
  const isOwn = (entry: string) =>
    isAbsolute(entry) && !isWithinAny(theirs, entry) && !isWithinAny(theirs, realPath(entry))
  // An empty PATH means the working directory.
  return path.split(delimiter).filter(isOwn).join(delimiter) || '/dev/null'
}

/** The entries of `ownPath` that are also outside what one sandbox may write. */
export function pathOutside(path: string, writable: string[]): string[] {
  const entries = ownPath(path).split(delimiter)
  return entries.filter((entry) => !isWithinAny(writable, realPath(entry)))
}

export function withOwnPath<E extends { PATH?: string | undefined }>(env: E): E {
  return env.PATH === undefined ? env : { ...env, PATH: ownPath(env.PATH) }
}

function known(): string[] {
  if (!workspaces) return []
  return [...workspaces.always.map(realPath), ...textOf(workspaces.file).split('\n').filter(Boolean).map(decodeURI)]
}
