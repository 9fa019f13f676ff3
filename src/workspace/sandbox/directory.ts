import { mkdirSync, mkdtempSync, readdirSync, realpathSync, rmSync } from 'node:fs'
import { rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { basename, dirname, join } from 'node:path'
import { isRunning } from '../../lib/pid.ts'
import { writePrivateFile } from '../../lib/private-file.ts'
import { sha256 } from '../../lib/sha256.ts'
import { systemCode } from '../../protocol/core/errors.ts'
import { textOf } from '../text-file.ts'
import { placeStandIns, removeStandIns } from './stand-ins.ts'

/** What a sandbox has put outside its directory, for whoever clears up after it. */
interface Traces {
  outer: string
  /** The paths at which it needs stand-ins now. */
  standIns: string[]
}

const TRACES_FILE = 'traces.json'

/** The files of one sandbox, which commands can read and not write, and its temporary directory. */
export class SandboxDirectory {
  readonly path: string
  readonly temporary: string
  /** A socket's path has to be short, so it is not among the other files. */
  readonly socket: string
  readonly #outer = realpathSync(mkdtempSync(join(tmpdir(), 'bullpen-')))
  /** The hash of each file's text. */
  readonly #written = new Map<string, string>()
  #standIns: string[] = []
  #kept: string[] = []

  /** `parent` holds those of every sandbox of this home. */
  constructor(parent: string) {
    mkdirSync(parent, { recursive: true, mode: 0o700 })
    this.path = realpathSync(mkdtempSync(join(parent, `${process.pid}-`)))
    this.temporary = join(this.#outer, 'tmp')
    this.socket = join(this.#outer, 'proxy')
    mkdirSync(this.temporary)
    this.needStandIns([])
  }

  /** Gives the file's path. A command that starts meanwhile reads the old text or the new, never a part. */
  write(name: string, text: string, mode = 0o600): string {
    const path = join(this.path, name)
    const hash = sha256(text)
    if (this.#written.get(name) === hash) return path
    mkdirSync(dirname(path), { recursive: true })
    writePrivateFile(path, text, { mode, fsync: false })
    this.#written.set(name, hash)
    return path
  }

  /** Makes directories that a harness would otherwise make and leave behind. They go when the sandbox closes. */
  keepStandIns(paths: string[]): void {
    this.#kept = paths
    this.needStandIns([])
    placeStandIns(paths)
  }

  /** Others that it needed before are removed, unless they are kept or another sandbox needs them. */
  needStandIns(paths: string[]): void {
    const standIns = [...this.#kept, ...paths]
    const former = this.#standIns.filter((path) => !standIns.includes(path))
    this.#standIns = standIns
    this.write(TRACES_FILE, JSON.stringify({ outer: this.#outer, standIns } satisfies Traces))
    removeUnneeded(dirname(this.path), former)
  }

  remove(): Promise<void> {
    return clear(this.path)
  }
}

/** Clears up after processes that died with a sandbox open. */
export async function sweepSandboxes(parent: string): Promise<void> {
  await Promise.all(
    directoriesIn(parent)
      .filter((path) => !isInUse(path))
      .map(clear),
  )
}

async function clear(path: string): Promise<void> {
  const traces = tracesOf(path)
  rmSync(path, { recursive: true, force: true })
  if (!traces) return
  removeUnneeded(dirname(path), traces.standIns)
  // A command can leave a directory that nobody may empty. The system clears its temporary files in time.
  await rm(traces.outer, { recursive: true, force: true }).catch(() => undefined)
}

function removeUnneeded(parent: string, standIns: string[]): void {
  if (standIns.length === 0) return
  const needed = directoriesIn(parent)
    .filter(isInUse)
    .flatMap((path) => tracesOf(path)?.standIns ?? [])
  removeStandIns(standIns.filter((path) => !needed.includes(path)))
}

function tracesOf(path: string): Traces | undefined {
  return JSON.parse(textOf(join(path, TRACES_FILE)) || 'null') ?? undefined
}

function directoriesIn(parent: string): string[] {
  try {
    return readdirSync(parent).map((name) => join(parent, name))
  } catch (error) {
    if (systemCode(error) === 'ENOENT') return []
    throw error
  }
}

function isInUse(path: string): boolean {
  return isRunning(Number.parseInt(basename(path), 10))
}
