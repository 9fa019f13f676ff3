import { oneLine } from '../../lib/text.ts'
import { runTitle } from '../../protocol/features/runs/names.ts'
import { adviceOn, reportOf, settingsOf, statusOf } from '../../protocol/features/runs/report.ts'
import type { Run } from '../../protocol/features/runs/run.ts'
import type { Output } from '../../protocol/operations.ts'
import { table, when } from '../shell/wording.ts'

function labelled(facts: [string, string][]): string {
  const width = Math.max(...facts.map(([label]) => label.length))
  const continued = `\n${' '.repeat(width + 4)}`
  return facts.map(([label, value]) => `  ${label.padEnd(width)}  ${value.replaceAll('\n', continued)}`).join('\n')
}

export function showSettings(run: Run): string {
  return `Run ${run.id}: ${oneLine(run.goal, 100)}\n${labelled(settingsOf(run))}\n`
}

export function showReport(run: Run): string {
  const { facts, sections } = reportOf(run)
  const blocks = sections.map(({ title, lines }) => `${title}\n${lines.join('\n').replace(/^/gm, '  ')}`)
  return [`Run ${run.id}: ${statusOf(run)}\n${labelled(facts)}`, ...blocks, adviceOn(run)].filter(Boolean).join('\n\n')
}

export function showRuns(runs: Run[]): string {
  const rows = runs.map((run) => [
    run.id,
    statusOf(run),
    `${run.turns}/${run.settings.maxTurns}`,
    when(run.createdAt),
    run.project,
    run.applied ? 'applied' : (run.workspace?.branch ?? (run.settings.isolation === 'none' ? 'in place' : null)),
    runTitle(run.goal, 60),
  ])
  return table(
    ['ID', 'STATUS', 'TURNS', 'STARTED', 'PROJECT', 'WHERE', 'GOAL'],
    rows,
    'No runs yet. Start one with `bullpen run "GOAL"`.',
  )
}

export function showStopped(run: Run): string {
  if (run.active)
    return `The run ${run.id} has been told to stop, and waits for ${run.waitingFor ?? 'its agents to end'}.`
  const isLeftInPlace = run.status === 'cancelled' && run.settings.isolation === 'none'
  return `The run ${run.id} is ${run.status}. ${run.detail}${isLeftInPlace ? ` Its changes stay in ${run.checkout}.` : ''}`
}

export function showApplied({ id, notes }: Output<'runs.apply'>): string {
  return [`The run ${id} has landed.`, ...notes].join('\n')
}
