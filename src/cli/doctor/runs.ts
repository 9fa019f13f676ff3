import { count } from '../../lib/text.ts'
import { LIMITS } from '../../protocol/core/limits.ts'
import type { Run } from '../../protocol/features/runs/run.ts'
import type { Shell } from '../shell/shell.ts'
import { type Check, orOk, warning } from './finding.ts'

export async function allRuns(shell: Shell, before?: string): Promise<Run[]> {
  const page = await shell.call('runs.list', { before, limit: LIMITS.listItems })
  return page.length < LIMITS.listItems ? page : [...page, ...(await allRuns(shell, page.at(-1)?.id))]
}

const isUnfinished = ({ status }: Run) => status !== 'completed' && status !== 'cancelled'

export const checkRuns: Check = async ({ shell, hasHub }) => {
  if (!hasHub) return []
  const unfinished = (await allRuns(shell)).filter(isUnfinished)
  const faults = unfinished.flatMap(({ id, waits, waitingFor }) => {
    const cure = `Start that runner, or give the run up: \`bullpen runs cancel ${id}\`.`
    return waits[0]?.kind === 'runner' ? warning(`The run ${id} waits for ${waitingFor}.`, cure) : []
  })
  return orOk(faults, `${count(unfinished.length, 'run is', 'runs are')} unfinished, and none is orphaned.`)
}
