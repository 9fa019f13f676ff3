import { readFile } from 'node:fs/promises'
import { join } from 'node:path'
import { pause } from '../../lib/signals.ts'

const POLL_MS = 250

/**
 * Resolves when Claude Code's dialog has closed, or `until` aborts.
 *
 * A hook is not told that the person has allowed a call until the call is over, which can be minutes later. Claude Code's
 * record of its session says so at once. That file is internal: if it changes, only this head start is lost.
 */
export async function dialogClosed(configDirectory: string, pid: number, until: AbortSignal): Promise<void> {
  const record = join(configDirectory, 'sessions', `${pid}.json`)
  const askedAt = Date.now()
  let wasOpen = false
  do {
    const text = await readFile(record, 'utf8').catch(() => '')
    const status = /"status":\s*"(\w+)"/.exec(text)?.[1]
    // A dialog can open and close between two looks.
    const hasChanged = Number(/"statusUpdatedAt":\s*(\d+)/.exec(text)?.[1]) > askedAt
    if (status === 'waiting') wasOpen = true
    else if (status && (wasOpen || hasChanged)) return
  } while (await pause(POLL_MS, until))
}
