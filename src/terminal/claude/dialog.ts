import { readFile } from 'node:fs/promises'
import { join } from 'node:path'
import { pause } from '../../protocol/signals.ts'

const POLL_MS = 250

/**
 * Resolves when Claude Code's dialog has closed, or `until` aborts.
 *
 * A hook is not told that the person has allowed a call until the call is over, which can be minutes later. Claude Code's
 * record of its session says so at once. That file is internal: if it changes, only this head start is lost.
 */
export async function dialogClosed(configDirectory: string, pid: number, until: AbortSignal): Promise<void> {
  const record = join(configDirectory, 'sessions', `${pid}.json`)
  let wasOpen = false
  do {
    const status = /"status":\s*"(\w+)"/.exec(await readFile(record, 'utf8').catch(() => ''))?.[1]
    if (status === 'waiting') wasOpen = true
    else if (status && wasOpen) return
  } while (await pause(POLL_MS, until))
}
