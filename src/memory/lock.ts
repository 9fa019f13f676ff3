import { readFileSync, rmSync, statSync, writeFileSync } from 'node:fs'
import { BullpenError, systemCode } from '../protocol/errors.ts'
import { pause } from '../protocol/signals.ts'

const PATIENCE_MS = 20_000
/** No change takes this long, so the holder's process id has gone to another program. */
const ABANDONED_MS = 120_000
const RETRY_MS = 20

/** Keeps other processes out while `work` runs. `work` is told whether the last holder died at its own. */
export async function withLock<T>(file: string, work: (afterCrash: boolean) => Promise<T>): Promise<T> {
  const deadline = Date.now() + PATIENCE_MS
  let afterCrash = false
  while (!take(file)) {
    if (isAbandoned(file)) {
      afterCrash = true
      rmSync(file, { force: true })
    } else if (Date.now() < deadline) await pause(RETRY_MS)
    else throw new BullpenError('timeout', `Another process holds ${file}.`, 'Try again.')
  }
  try {
    return await work(afterCrash)
  } finally {
    rmSync(file, { force: true })
  }
}

function take(file: string): boolean {
  try {
    writeFileSync(file, String(process.pid), { flag: 'wx', mode: 0o600 })
    return true
  } catch (error) {
    if (systemCode(error) === 'EEXIST') return false
    throw error
  }
}

function isAbandoned(file: string): boolean {
  try {
    const ageMs = Date.now() - statSync(file).mtimeMs
    const pid = Number(readFileSync(file, 'utf8'))
    // With no id in it, its holder is either about to write one or died first.
    if (pid > 0) process.kill(pid, 0)
    return ageMs > (pid > 0 ? ABANDONED_MS : PATIENCE_MS / 2)
  } catch (error) {
    return systemCode(error) === 'ESRCH'
  }
}
