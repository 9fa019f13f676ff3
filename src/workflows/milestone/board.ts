import { oneLine } from '../../lib/text.ts'
import { outsideLine } from '../../protocol/features/forges/outside-text.ts'
import type {
  Board,
  BoardIssue,
  IssueStage,
  IssueText,
  MilestoneSetup,
} from '../../protocol/features/milestones/milestone.ts'
import { milestoneNames } from '../../protocol/features/milestones/names.ts'
import { isOver } from './issue.ts'
import { tally } from './machine.ts'
import { listed } from './order.ts'
import { isUnderway, unmerged, waitsForPerson, waitsForSlot } from './schedule.ts'
import type { IssueState, MilestoneState, Phase, Stage } from './state.ts'

const PHASES: Record<Exclude<Phase['at'], 'work'>, string> = {
  propose: 'The lead is reading the issues',
  approve: 'The plan waits for approval',
  record: 'Making the tasks',
  summarise: 'The lead is summing up',
  close: 'Filing follow-ups',
}

const STAGES: Record<Stage['at'], [IssueStage, string, holder?: 'reviewer' | 'lead']> = {
  admit: ['queued', 'waiting for a person to approve it'],
  queued: ['queued', ''],
  setup: ['planning', 'making its worktree'],
  plan: ['planning', 'the worker is planning'],
  'plan-review': ['planning', 'the reviewer is reading the plan', 'reviewer'],
  implement: ['coding', 'the worker is at it'],
  check: ['checking', 'running the checks'],
  secret: ['approval', 'waiting for a person to look at what may be a secret'],
  publish: ['checking', 'pushing'],
  look: ['checking', 'waiting for CI'],
  review: ['review', 'the reviewer is reading the change', 'reviewer'],
  verdict: ['review', 'posting the verdict', 'reviewer'],
  ready: ['review', 'marking it as ready'],
  approval: ['approval', 'waiting for a person to approve the merge'],
  merge: ['merging', 'merging'],
  update: ['coding', 'bringing in new commits'],
  escalate: ['stuck', 'the lead is looking into it', 'lead'],
  help: ['stuck', 'waiting for a person', 'lead'],
  leave: ['merging', 'clearing up'],
  merged: ['merged', ''],
  dropped: ['dropped', ''],
}

/** An outage stays on record until its stage ends, which these do as soon as the forge answers. */
const ON_THE_FORGE: Stage['at'][] = ['publish', 'look', 'verdict', 'ready', 'merge', 'leave']

export function textOf({ issues }: Pick<MilestoneSetup, 'issues'>, { number }: { number: number }): IssueText {
  return issues.find((issue) => issue.number === number) as IssueText
}

/** A title for wherever agents may read it among our own words. */
export function titleOf(setup: MilestoneSetup, issue: { number: number }, characters: number): string {
  const { title, trusted } = textOf(setup, issue)
  const line = oneLine(title, characters)
  return trusted ? line : outsideLine(line)
}

export function boardOf(setup: MilestoneSetup, state: MilestoneState): Board {
  const { halt, phase } = state
  const issues = state.issues.map((issue) => cardOf(setup, state, issue))
  const blockedBy = halt?.status === 'blocked' ? halt.by : null
  if (halt) return { status: halt.status, blockedBy, detail: halt.detail, issues, closing: state.closing }
  const status = ['propose', 'approve', 'record'].includes(phase.at) ? 'planning' : 'working'
  return { status, blockedBy, detail: phase.at === 'work' ? tally(state) : PHASES[phase.at], issues }
}

function cardOf(setup: MilestoneSetup, state: MilestoneState, issue: IssueState): BoardIssue {
  const { number, dependsOn, taskId, stage, workspace, pull, pushed } = issue
  const { title, url } = textOf(setup, issue)
  const names = milestoneNames(setup)
  const [shown, words, role = 'worker'] = STAGES[stage.at]
  const holder = role === 'lead' ? names.lead : names[role](number)
  return {
    ...{ number, title, url, dependsOn, taskId },
    channel: workspace && names.channel(number),
    stage: stage.at === 'leave' && stage.dropped !== null ? 'dropped' : shown,
    detail: detailOf(state, issue, words),
    holder: workspace && !isOver(issue) && stage.at !== 'leave' ? holder : null,
    pull: pull && { ...pull, head: pushed ?? '' },
  }
}

function detailOf(state: MilestoneState, issue: IssueState, words: string): string {
  const { stage } = issue
  if (stage.at === 'dropped') return stage.reason
  if (stage.at === 'queued') {
    const before = unmerged(state, issue).map(({ number }) => number)
    return before.length > 0 ? `after ${listed(before)}` : state.phase.at === 'work' ? 'waiting for a slot' : ''
  }
  if (stage.at === 'merged') return ''
  if (stage.at === 'merge' && stage.isQueued && !state.halt) return "in the forge's merge queue"
  const isUndecided = stage.at === 'merge' ? stage.undecided : stage.at === 'look' && issue.ciSince?.isUndecided
  if (isUndecided && !state.halt) return 'waiting for the forge to work out whether it can be merged'
  if (stage.at === 'merge' && !state.halt && !isUnderway(state, issue)) return `waiting for #${state.merger} to merge`
  if (issue.outageSinceMs !== null && !state.halt && ON_THE_FORGE.includes(stage.at))
    return `${words}: the forge is unavailable, and is being tried again`
  const doing = state.halt && !waitsForPerson(issue) ? 'paused' : waitsForSlot(issue) ? 'waiting for a slot' : words
  const why = 'trouble' in stage ? stage.trouble : 'setback' in stage ? stage.setback : null
  return why ? `${doing}: ${why.reason}` : doing
}
