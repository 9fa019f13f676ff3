import { randomUUID } from 'node:crypto'
import { once } from 'node:events'
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import type { Readable, Writable } from 'node:stream'
import { pause } from '../../lib/signals.ts'
import { systemCode } from '../../protocol/core/errors.ts'
import { signalProcess, startPiped } from './exec.ts'
import { findProcess, type ProcessEntry, processTable, withDescendants } from './process-table.ts'

export interface Command {
  program: string
  args: string[]
  cwd: string
  env: Record<string, string>
}

export interface OwnedProcess {
  pid: number
  /** The value of BULLPEN_SESSION in it and in everything it starts. */
  mark: string
  stdin: Writable
  stdout: Readable
  /** Resolves, with how it ended, once it and everything it started are gone. */
  ended: Promise<Exit>
  end(): Promise<Exit>
}

export interface Exit {
  code: number | null
  signal: NodeJS.Signals | null
  /** The last of what it wrote there. */
  stderr: string
}

const STDERR_CHARACTERS = 2000
const POLL_MS = 25
/** A process stuck in the kernel survives SIGKILL. Its record stays, for the next start. */
const KILL_PATIENCE_MS = 5000
const MARK = /^[0-9a-f-]{36}$/

/**
 * Starts child processes and makes sure that they end, with all that they started, even if we get SIGKILL first.
 *
 * Harnesses put their commands in process groups of their own, and an orphan loses its parent. So a family is known by a
 * random mark in its environment, written down before the process exists. Nothing is ever matched by name.
 */
export class Processes {
  readonly #directory: string
  readonly #graceMs: number

  constructor(directory: string, graceSeconds: number) {
    this.#directory = directory
    this.#graceMs = graceSeconds * 1000
    mkdirSync(directory, { recursive: true, mode: 0o700 })
  }

  /** Writes down a new mark. Whatever is started with it as BULLPEN_SESSION belongs to the family. */
  family(): { mark: string; end(): Promise<void> } {
    const mark = randomUUID()
    writeFileSync(join(this.#directory, mark), '')
    let ending: Promise<void> | undefined
    const end = () => {
      ending ??= this.#endFamily(mark)
      return ending
    }
    return { mark, end }
  }

  async start({ program, args, cwd, env }: Command): Promise<OwnedProcess> {
    const { mark, end } = this.family()
    const record = join(this.#directory, mark)
    const child = startPiped(program, args, { cwd, env: { ...env, BULLPEN_SESSION: mark }, detached: true })
    let stderr = ''
    child.stderr.setEncoding('utf8').on('data', (chunk: string) => {
      stderr = (stderr + chunk).slice(-STDERR_CHARACTERS)
    })
    // A write to a process that has died is reported by its exit.
    child.stdin.on('error', () => undefined)
    try {
      await once(child, 'spawn')
    } catch (error) {
      rmSync(record)
      throw error
    }

    let ending = false
    const endFamily = () => {
      ending = true
      return end()
    }
    const closed = once(child, 'close')
    const ended = once(child, 'exit').then(async () => {
      await endFamily()
      // A process that escaped could hold the pipes open for ever.
      await Promise.race([closed, pause(POLL_MS * 4)])
      child.stdout.destroy()
      child.stderr.destroy()
      return { code: child.exitCode, signal: child.signalCode, stderr }
    })
    const pid = child.pid as number
    const entry = await findProcess(pid)
    if (entry && !ending) writeFileSync(record, identity(entry))
    return { pid, mark, stdin: child.stdin, stdout: child.stdout, ended, end: () => endFamily().then(() => ended) }
  }

  /** Ends what an earlier run left behind. Call it before starting anything. */
  async endLeftovers(): Promise<void> {
    await Promise.all(this.#marks().map((mark) => this.#endFamily(mark)))
  }

  /** The ids of the processes that `endLeftovers` would end. */
  async leftovers(): Promise<number[]> {
    const table = await processTable()
    return this.#marks().flatMap((mark) => familyOf(table, mark, this.#known(mark)).map(({ pid }) => pid))
  }

  /** The process that was written down for a mark. Someone else who is ending that family may have removed the record. */
  #known(mark: string): Set<string> {
    try {
      return new Set([readFileSync(join(this.#directory, mark), 'utf8')])
    } catch (error) {
      if (systemCode(error) === 'ENOENT') return new Set()
      throw error
    }
  }

  #marks(): string[] {
    return readdirSync(this.#directory).filter((name) => MARK.test(name))
  }

  async #endFamily(mark: string): Promise<void> {
    const record = join(this.#directory, mark)
    const known = this.#known(mark)
    const warned = new Set<number>()
    const killAt = Date.now() + this.#graceMs
    while (Date.now() < killAt + KILL_PATIENCE_MS) {
      const family = familyOf(await processTable(), mark, known)
      if (family.length === 0) return rmSync(record, { force: true })
      for (const { pid } of family) {
        if (Date.now() >= killAt) signalProcess(pid, 'SIGKILL')
        else if (!warned.has(pid)) signalProcess(pid, 'SIGTERM')
        warned.add(pid)
      }
      await pause(POLL_MS)
    }
  }
}

function identity({ pid, startedAt }: ProcessEntry): string {
  return `${pid} ${startedAt}`
}

/** Those that carry the mark or are known, and their descendants, which become known in case they are orphaned next. */
function familyOf(table: ProcessEntry[], mark: string, known: Set<string>): ProcessEntry[] {
  const others = table.filter(({ pid }) => pid !== process.pid)
  const marked = withDescendants(others, (entry) => known.has(identity(entry)) || entry.environment.includes(mark))
  // macOS hides the environment of its own programs, such as `sh`. An orphan is still in the group that one of these began,
  // and a group's number is not given out again while it has a member.
  const groups = new Set(marked.flatMap(({ pid, group }) => (pid === group ? group : [])))
  const family = withDescendants(others, (entry) => marked.includes(entry) || groups.has(entry.group))
  for (const member of family) known.add(identity(member))
  return family
}
