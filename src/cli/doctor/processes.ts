import { existsSync } from 'node:fs'
import { count } from '../../lib/text.ts'
import { tryLock } from '../../store/lock.ts'
import { Processes } from '../../workspace/exec/processes.ts'
import { type Check, ok, warning } from './finding.ts'

/** What a killed runner had started. They may be in the middle of an edit, but the next runner would end them too. */
export const checkProcesses: Check = async ({ shell: { home }, settings }) => {
  if (!existsSync(home.processes)) return [ok('None is left over.')]
  const processes = new Processes(home.processes, settings.stopGraceSeconds)
  /** While a runner has the lock, the processes are its own. */
  async function withNoRunner<T>(work: () => Promise<T>): Promise<T | undefined> {
    const unlock = tryLock(home.runnerLock)
    return unlock && work().finally(unlock)
  }
  const pids = (await withNoRunner(() => processes.leftovers())) ?? []
  if (pids.length === 0) return [ok('None is left over.')]
  const text = `A runner that has gone left ${count(pids.length, 'process', 'processes')} behind: ${pids.join(', ')}.`
  return [warning(text, '`bullpen up` ends them.', () => withNoRunner(() => processes.endLeftovers()))]
}
