import { markdownReport } from '../../protocol/features/runs/report.ts'
import type { Shell } from '../shell/shell.ts'
import { showReport, showRuns } from './wording.ts'

export async function list(shell: Shell, limit?: number): Promise<void> {
  shell.result(await shell.call('runs.list', { limit }), showRuns)
}

export async function show(shell: Shell, id: string, markdown: boolean): Promise<void> {
  shell.result(await shell.call('runs.get', { id }), markdown ? markdownReport : showReport)
}

export async function stop(shell: Shell, how: 'interrupt' | 'cancel', id: string): Promise<void> {
  shell.result(await shell.during('Stopping the run', shell.call(`runs.${how}`, { id })), (run) => {
    if (run.active)
      return `The run ${run.id} has been told to stop, and waits for ${run.waitingFor ?? 'its agents to end'}.`
    const isLeftInPlace = run.status === 'cancelled' && run.settings.isolation === 'none'
    return `The run ${run.id} is ${run.status}. ${run.detail}${isLeftInPlace ? ` Its changes stay in ${run.checkout}.` : ''}`
  })
}

export async function apply(shell: Shell, id: string): Promise<void> {
  shell.result(await shell.during('Merging', shell.call('runs.apply', { id })), ({ id, checkout, notes }) =>
    [`The run ${id} is merged into ${checkout}.`, ...notes].join('\n'),
  )
}
