import { oneLine } from '../../../lib/text.ts'
import type { Milestone } from '../../../protocol/features/milestones/milestone.ts'
import { describeSpend } from '../../../protocol/features/spend/wording.ts'
import { isOwner } from '../../model/state.ts'
import { NEW_BUDGET } from '../../model/stoppages.ts'
import {
  ISSUE_TONES,
  type Issue,
  isOver,
  issueProgress,
  MILESTONE_TONES,
  milestoneWithId,
} from '../../model/work/milestones.ts'
import { nameOf, toned } from '../marks.ts'
import { bold, cell, dim, joined, type Line, span, spread } from '../text/line.ts'
import type { Ui } from '../ui.ts'
import type { Action, View } from '../view.ts'
import { ifLoaded, List, mapped } from './list.ts'
import { openUrl } from './needs.ts'
import { ask, confirm } from './prompt.ts'

const STAGE_COLUMNS = 11

function summary(milestone: Milestone): Line {
  const { name, status } = milestone
  const { merged, wanted } = issueProgress(milestone)
  return joined([[bold(name)], [toned(MILESTONE_TONES[status], status)], [dim(`${merged} of ${wanted} merged`)]])
}

export function milestoneRows(milestone: Milestone, width: number): Line[] {
  const { usage, detail } = milestone
  const spent = usage.tokens > 0 && width > 70 ? [dim(describeSpend(usage))] : []
  return [spread(summary(milestone), spent, width), [span(`  ${oneLine(detail, 300)}`)]]
}

/** A milestone's issues, each with its stage and what it waits for. */
export function milestoneView(ui: Ui, id: string): View {
  const live = ui.watch(milestoneWithId(id))
  return new List<Issue & { id: string }>(ui, {
    title: () => mapped(live.snapshot(), summary).value ?? [bold('Milestone')],
    items: () => mapped(live.snapshot(), ({ issues }) => issues.map((issue) => ({ ...issue, id: `${issue.number}` }))),
    close: live.close,
    empty: 'Its issues have not been read yet.',
    rows: issueRows,
    actions: (issue) => [
      ...(issue ? issueActions(ui, issue) : []),
      ...ifLoaded(live, (one) => milestoneActions(ui, one)),
    ],
  })
}

function issueRows({ number, title, stage, detail, holder, dependsOn, pull }: Issue, width: number): Line[] {
  const after = dependsOn.length > 0 && `after ${dependsOn.map((other) => `#${other}`).join(', ')}`
  const facts = [oneLine(detail, 200), pull && `PR ${pull.number}`, after].filter(Boolean).join(' · ')
  const state = cell([toned(ISSUE_TONES[stage], stage)], STAGE_COLUMNS)
  return [
    spread([...state, dim(`#${number} `), span(title)], holder ? [nameOf(holder)] : [], width),
    [...cell([], STAGE_COLUMNS), dim(facts)],
  ]
}

function issueActions(ui: Ui, { channel, pull, url }: Issue): Action[] {
  const page = pull?.url ?? url
  return [
    ...(channel ? [{ key: 'enter', label: 'its channel', run: () => ui.open(channel) }] : []),
    ...(page ? [{ key: 'o', label: 'browser', run: () => openUrl(ui, page) }] : []),
  ]
}

export function milestoneActions(ui: Ui, milestone: Milestone): Action[] {
  const { id, name, status, threadId } = milestone
  const { client } = ui.team
  const thread = { key: 't', label: 'thread', run: () => ui.open(threadId) }
  if (isOver(milestone) || !isOwner(ui.state)) return [thread]
  const stop = async () =>
    (await confirm(ui, `Stop ${name} for good?`, 'Unmerged work is saved to refs.')) &&
    client.call('milestones.stop', { id })
  const resume = async () => {
    const budget = milestone.blockedBy === 'budget' ? await ask(ui, NEW_BUDGET) : undefined
    if (budget || milestone.blockedBy !== 'budget') await client.call('milestones.resume', { id, budget })
  }
  return [
    thread,
    status === 'paused' || status === 'blocked'
      ? { key: 'r', label: 'resume', run: resume }
      : { key: 'p', label: 'pause', run: () => client.call('milestones.pause', { id }) },
    { key: 'x', label: 'stop', run: stop },
  ]
}
