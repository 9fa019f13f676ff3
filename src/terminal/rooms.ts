import { createHash } from 'node:crypto'
import { lstatSync, mkdirSync, readdirSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { BullpenError } from '../protocol/errors.ts'
import { findProcess } from '../workspace/process-table.ts'
import { Processes } from '../workspace/processes.ts'

/** A socket's path is limited to 104 bytes on macOS. This leaves room for `PID/codex.sock`. */
const LONGEST_PATH_BYTES = 80

/** The private directory for terminals' sockets and files, each named after the process that it belongs to. */
export function terminalsDirectory(homeRoot: string): string {
  const usual = join(homeRoot, 'run', 'terminals')
  if (Buffer.byteLength(usual) <= LONGEST_PATH_BYTES) return usual
  return join('/tmp', `bullpen-${createHash('sha256').update(homeRoot).digest('hex').slice(0, 16)}`)
}

/** Also clears up after hosts that were killed, ending the processes that they had recorded. */
export async function prepareTerminalsDirectory(homeRoot: string, graceSeconds: number): Promise<string> {
  const directory = terminalsDirectory(homeRoot)
  mkdirSync(directory, { recursive: true, mode: 0o700 })
  const { uid, mode } = lstatSync(directory)
  if (uid !== process.getuid?.() || mode & 0o077) {
    throw new BullpenError('forbidden', `${directory} is not private to you.`, 'Remove it, and try again.')
  }
  for (const entry of readdirSync(directory, { withFileTypes: true })) {
    const pid = Number.parseInt(entry.name, 10)
    if (Number.isNaN(pid) || (await findProcess(pid))) continue
    const path = join(directory, entry.name)
    // Another terminal may be clearing up too.
    if (entry.isDirectory()) await new Processes(path, graceSeconds).endLeftovers().catch(() => undefined)
    rmSync(path, { recursive: true, force: true })
  }
  return directory
}
