import { pause } from '../lib/signals.ts'
import { systemCode } from '../protocol/core/errors.ts'
import { openSqliteFile } from './sqlite-file.ts'

/**
 * Takes an exclusive lock on a file and returns how to release it, or undefined if another process has it.
 * Node has no file locks of its own. SQLite's are the system's, so SIGKILL leaves nothing stale.
 * While it waits for the lock, for up to `blockMs`, nothing else in this process runs.
 */
export function tryLock(path: string, { blockMs = 200 } = {}): (() => void) | undefined {
  const file = openSqliteFile(path, { timeout: blockMs })
  try {
    file.pragma('journal_mode = memory')
    file.exec('begin exclusive')
    return () => file.close()
  } catch (error) {
    file.close()
    if (systemCode(error) === 'SQLITE_BUSY') return undefined
    throw error
  }
}

/** The same without blocking: it tries again and again, and gives undefined if the time runs out. */
export async function waitForLock(path: string, waitMs: number, retryMs: number): Promise<(() => void) | undefined> {
  for (const deadline = Date.now() + waitMs; ; await pause(retryMs)) {
    const unlock = tryLock(path, { blockMs: 0 })
    if (unlock || Date.now() >= deadline) return unlock
  }
}
