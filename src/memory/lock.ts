import { existsSync, rmSync, writeFileSync } from 'node:fs'
import { BullpenError } from '../protocol/core/errors.ts'
import { waitForLock } from '../store/lock.ts'

const PATIENCE_MS = 20_000
const RETRY_MS = 20

/** Keeps other writers out of a directory while `work` runs. `work` is told whether the last one died at its own. */
export async function withLock<T>(directory: string, work: (afterCrash: boolean) => Promise<T>): Promise<T> {
  // The file is never removed: a waiter that had it open would then lock one file, and a newcomer another.
  const file = `${directory}.turn`
  const unlock = await waitForLock(file, PATIENCE_MS, RETRY_MS)
  if (!unlock) throw new BullpenError('timeout', `Another process holds ${file}.`, 'Try again.')
  try {
    // The system frees a dead holder's lock without a trace, so each holder leaves a mark until it is done.
    const mark = `${directory}.lock`
    const afterCrash = existsSync(mark)
    writeFileSync(mark, '', { mode: 0o600 })
    try {
      return await work(afterCrash)
    } finally {
      rmSync(mark, { force: true })
    }
  } finally {
    unlock()
  }
}
