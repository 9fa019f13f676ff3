import { readdirSync, readFileSync } from 'node:fs'
import { execute } from './exec.ts'

export interface ProcessEntry {
  pid: number
  parent: number
  group: number
  /** With the pid, this names one process for good: pids are reused. */
  startedAt: string
  /** Its environment at start, as far as we may read it. */
  environment: string
}

const BOOT = readOrEmpty('/proc/sys/kernel/random/boot_id').trim()

/** Every process that is running. Zombies have ended, and are left out. */
export async function processTable(): Promise<ProcessEntry[]> {
  if (process.platform !== 'linux') return fromPs(['-A'])
  return readdirSync('/proc').flatMap((name) => (/^\d+$/.test(name) ? (fromProc(Number(name)) ?? []) : []))
}

export async function findProcess(pid: number): Promise<ProcessEntry | undefined> {
  return process.platform === 'linux' ? fromProc(pid) : (await fromPs(['-p', String(pid)]))[0]
}

function fromProc(pid: number): ProcessEntry | undefined {
  const stat = readOrEmpty(`/proc/${pid}/stat`)
  // The second field is the program's name, which can hold spaces and brackets.
  const [state, parent, ...rest] = stat.slice(stat.lastIndexOf(')') + 2).split(' ')
  const ticksSinceBoot = rest[17]
  if (!ticksSinceBoot || state === 'Z') return undefined
  const startedAt = `${BOOT} ${ticksSinceBoot}`
  return {
    pid,
    parent: Number(parent),
    group: Number(rest[0]),
    startedAt,
    environment: readOrEmpty(`/proc/${pid}/environ`),
  }
}

/** A process can end, or belong to someone else, at any moment. */
function readOrEmpty(path: string): string {
  try {
    // As UTF-8, Node reads it without the 64 KiB buffer that it would otherwise take for each file of unknown size.
    return readFileSync(path, 'utf8')
  } catch {
    return ''
  }
}

async function fromPs(selection: string[]): Promise<ProcessEntry[]> {
  const args = [...selection, '-E', '-ww', '-o', 'pid=,ppid=,pgid=,state=,lstart=,command=']
  const options = { env: { LC_ALL: 'C', TZ: 'UTC' }, timeoutSeconds: 60, maxBytes: 256 * 1024 * 1024 }
  const { stdout } = await execute('/bin/ps', args, options).catch(() => ({ stdout: '' }))
  return stdout.split('\n').flatMap((line) => {
    const [, pid, parent, group, state, startedAt, environment = ''] =
      /^\s*(\d+)\s+(\d+)\s+(\d+)\s+(\S)\S*\s+(.{24})(.*)/.exec(line) ?? []
    return startedAt && state !== 'Z'
      ? { pid: Number(pid), parent: Number(parent), group: Number(group), startedAt, environment }
      : []
  })
}

/** These processes and all that descend from them, the nearest first. */
export function withDescendants(table: ProcessEntry[], isRoot: (entry: ProcessEntry) => boolean): ProcessEntry[] {
  const family = new Set(table.filter(isRoot))
  for (const { pid } of family) for (const child of table.filter(({ parent }) => parent === pid)) family.add(child)
  return [...family]
}
