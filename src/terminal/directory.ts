import { lstatSync, mkdirSync, readdirSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { BullpenError } from '../protocol/core/errors.ts'
import { findProcess } from '../workspace/exec/process-table.ts'
import { Processes } from '../workspace/exec/processes.ts'

/** Also clears up after hosts that were killed, ending the processes that they had recorded. */
export async function prepareTerminalsDirectory(directory: string, graceSeconds: number): Promise<string> {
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
