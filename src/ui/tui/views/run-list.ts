import { oneLine } from '../../../lib/text.ts'
import type { Run } from '../../../protocol/features/runs/run.ts'
import { isOwner } from '../../model/state.ts'
import { NEW_BUDGET, resumeRun as resume } from '../../model/stoppages.ts'
import { applyRun, isApplicable, isResumable, latestRuns, runWithId } from '../../model/work/runs.ts'
import { bold, dim, type Line, span, spread } from '../text/line.ts'
import { when } from '../text/time.ts'
import type { Ui } from '../ui.ts'
import type { Action, View } from '../view.ts'
import { placeholder } from './heading.ts'
import { ifLoaded, List, mapped } from './list.ts'
import { Page } from './page.ts'
import { ask, confirm } from './prompt.ts'
import { reportLines, statusOf } from './run-report.ts'

const NO_RUN = "No run yet. A run works at a goal until the project's checks pass and a supervisor agrees."

export function runsView(ui: Ui): View {
  const runs = ui.watch(latestRuns())
  const mayStart = isOwner(ui.state)
  const starting = mayStart ? [{ key: 'n', label: 'new', run: () => startRun(ui, '') }] : []
  return new List(ui, {
    title: () => [bold('Runs')],
    items: runs.snapshot,
    close: runs.close,
    empty: `${NO_RUN} ${mayStart ? '`n` starts one.' : 'An owner can start one.'}`,
    rows,
    actions(run) {
      if (!run) return starting
      const opening = { key: 'enter', label: 'open', run: () => ui.push(runView(ui, run.id)) }
      return [opening, ...starting, ...runActions(ui, run)]
    },
  })
}

function rows(run: Run, width: number): Line[] {
  const { id, goal, turns, settings, waitingFor, detail, createdAt } = run
  return [
    spread([bold(oneLine(goal, 300))], [dim(`${id} ${when(createdAt)}`)], width),
    [statusOf(run), dim(` · ${turns} of ${settings.maxTurns} turns used · `), span(oneLine(waitingFor ?? detail, 300))],
  ]
}

function runView(ui: Ui, id: string): View {
  const live = ui.watch(runWithId(id))
  return new Page(ui, {
    close: live.close,
    title: () => [bold(`Run ${id} `), ...ifLoaded(live, (run) => [statusOf(run)])],
    lines: (width) =>
      mapped(live.snapshot(), (run) => reportLines(run, width)).value ?? placeholder(live.snapshot(), width),
    actions: () => ifLoaded(live, (run) => runActions(ui, run)),
  })
}

function runActions(ui: Ui, run: Run): Action[] {
  const { id, active, workspace, threadId } = run
  const { client } = ui.team
  const thread = { key: 't', label: active ? 'steer' : 'thread', run: () => ui.open(threadId) }
  if (!isOwner(ui.state)) return [thread]
  const cancel = async () =>
    (await confirm(ui, `Cancel run ${id} for good?`, run.goal)) && client.call('runs.cancel', { id })
  const apply = async () => {
    if (await confirm(ui, `Merge ${workspace?.branch} into ${run.base ?? 'the branch that it began on'}?`))
      ui.say(await applyRun(client, run))
  }
  return [
    thread,
    active && { key: 'i', label: 'interrupt', run: () => client.call('runs.interrupt', { id }) },
    isResumable(run) && { key: 'r', label: 'resume', run: () => resumeRun(ui, run) },
    isApplicable(run) && { key: 'a', label: 'apply', run: apply },
    (active || isResumable(run)) && { key: 'x', label: 'cancel', run: cancel },
  ].filter((action) => action !== false)
}

function showRun(ui: Ui, { id }: Run): void {
  ui.show('Runs')
  ui.push(runView(ui, id))
}

export async function startRun(ui: Ui, given: string): Promise<void> {
  const goal = given || (await ask(ui, `What should be done in ${ui.machine.root}?`))
  if (!goal) return
  ui.say('Starting the run…', 'busy')
  const run = await ui.team.client.call('runs.start', { goal, cwd: ui.machine.root })
  ui.say('The run goes on if you leave.')
  showRun(ui, run)
}

export async function resumeRun(ui: Ui, run: Run): Promise<void> {
  const budget = run.blockedBy === 'budget' ? await ask(ui, NEW_BUDGET) : undefined
  if (budget || run.blockedBy !== 'budget') showRun(ui, await resume(ui.team.client, run, budget))
}
