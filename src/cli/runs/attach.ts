import { hasCode } from '../../protocol/core/errors.ts'
import { isNamed } from '../../protocol/core/names.ts'
import { interruption } from '../shell/input.ts'
import type { Shell } from '../shell/shell.ts'
import { watchRun } from './watch.ts'

export async function attachRun(shell: Shell, id: string): Promise<void> {
  const run = await shell.call('runs.get', { id })
  await watchRun(shell, run, { signal: interruption(), onAbort: 'leave' })
}

/** Whether a word means a run: it starts a run's id, and no agent has that name. */
export async function meansRun(shell: Shell, word: string): Promise<boolean> {
  if (!/^[0-9a-f]{1,6}$/i.test(word)) return false
  if ((await shell.call('agents.list', {})).some(({ name }) => isNamed(name, word))) return false
  try {
    return Boolean(await shell.call('runs.get', { id: word }))
  } catch (error) {
    if (hasCode(error, 'not_found')) return false
    throw error
  }
}
