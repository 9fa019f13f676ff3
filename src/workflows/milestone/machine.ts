import type { WorkflowActivity } from '../../protocol/features/workflows/workflow.ts'
import { cut } from '../engine/briefs.ts'
import type { Proposal } from './answers.ts'
import { appended, noteCharacters, TEXT_CHARACTERS } from './bounds.ts'
import { advance, ended, isLeaving, isOver } from './issue.ts'
import { surveyed } from './listing.ts'
import { withNews } from './news.ts'
import { inOrder } from './order.ts'
import { isUnderway, schedule, waitsForPerson } from './schedule.ts'
import { resized } from './sizes.ts'
import {
  type Answer,
  type Effect,
  type Halt,
  type IssueEvent,
  type IssueState,
  type MilestoneEvent,
  type MilestoneState,
  type Phase,
  unbegun,
} from './state.ts'

// A milestone as a pure machine. What is to be done follows from the state alone.

const keyOf = ({ number, serial }: IssueState) => `issue-${number}.${serial}`
const phaseKey = ({ phase, serial }: MilestoneState) => `${phase.at}.${serial}`
/** A survey compares with these, so it starts again when one of them changes. */
const standing = (issue: IssueState) =>
  `${issue.number} ${issue.listing} ${isOver(issue) || isLeaving(issue) ? issue.stage.at : ''}`

export const isFinal = (halt: Halt | null) => halt?.status === 'completed' || halt?.status === 'stopped'

export function activityOf({ halt, hasStale }: MilestoneState): WorkflowActivity {
  if (!halt?.isReached || hasStale) return 'active'
  return isFinal(halt) ? 'ended' : 'resting'
}

/** The keys of the approvals that should be open. They stay so through a pause, and their answers keep. */
export function asked(state: MilestoneState): string[] {
  if (isFinal(state.halt)) return []
  return state.phase.at === 'approve' ? [phaseKey(state)] : state.issues.filter(waitsForPerson).map(keyOf)
}

export function effectsOf(state: MilestoneState): Effect[] {
  const { halt, phase, issues } = state
  const keep = asked(state)
  // What it keeps is in its key, so it is over before any newer approval is opened.
  const effects: Effect[] = state.hasStale ? [{ do: 'withdraw', key: `withdraw but ${keep}`, keep }] : []
  if (halt) return halt.isReached ? effects : [...effects, { do: 'halt', key: `halt.${halt.status}`, halt }]

  const underway = issues.filter((issue) => isUnderway(state, issue))
  effects.push(...underway.map((issue): Effect => ({ do: 'issue', key: keyOf(issue), issue })))
  if (phase.at !== 'work') effects.push({ do: 'phase', key: phaseKey(state) })
  else if (state.followsForge) effects.push({ do: 'survey', key: `survey of ${issues.map(standing)}` })
  const isBusy = phase.at === 'work' ? !underway.every(waitsForPerson) : phase.at !== 'approve'
  return isBusy ? [...effects, { do: 'stay-awake', key: 'stay-awake' }] : effects
}

export function reduce(before: MilestoneState, event: MilestoneEvent): MilestoneState {
  const state = onward(apply(before, event))
  const stillAsked = asked(state)
  const isAnswer = ['answered', 'admitted'].includes((event.type === 'issue' ? event.event : event).type)
  return !isAnswer && asked(before).some((key) => !stillAsked.includes(key)) ? { ...state, hasStale: true } : state
}

function onward(state: MilestoneState): MilestoneState {
  if (state.phase.at !== 'work' || state.halt) return state
  if (!state.issues.every(isOver)) return schedule(state)
  return state.isSingle
    ? halting(state, { status: 'completed', detail: tally(state) })
    : inPhase(state, { at: 'summarise' })
}

const inPhase = (state: MilestoneState, phase: Phase): MilestoneState => ({ ...state, phase, serial: state.serial + 1 })

const halting = (state: MilestoneState, halt: Halt): MilestoneState => ({
  ...state,
  halt: { ...halt, isReached: false },
})

function apply(state: MilestoneState, event: MilestoneEvent): MilestoneState {
  if (event.type === 'withdrawn') return { ...state, hasStale: false }
  if (event.type === 'halted') return halted(state, event.merged)
  if (isFinal(state.halt)) return state
  switch (event.type) {
    case 'issue':
      return withIssue(state, ({ number }) => number === event.number, event.event)
    case 'word':
      return withIssue(state, ({ workspace }) => workspace?.root === event.root, event.word)
    case 'watch': {
      const isMeant = (issue: IssueState) => (event.of === 'pr' ? issue.pull : issue)?.number === event.number
      const told = (issue: IssueState) => (isMeant(issue) ? withNews(state, issue, event.of, event.event) : issue)
      return { ...state, issues: state.issues.map(told) }
    }
    case 'surveyed': {
      const issues = surveyed(state.issues, event)
      return state.phase.at === 'summarise' && !issues.every(isOver)
        ? inPhase({ ...state, issues }, { at: 'work' })
        : { ...state, issues }
    }
    case 'proposed':
      return inPhase(planned(state, event.proposal), { at: 'approve' })
    case 'answered':
      return answered(state, event)
    case 'recorded': {
      const issues = state.issues.map((issue) => ({ ...issue, taskId: event.tasks[issue.number] ?? issue.taskId }))
      return inPhase({ ...state, issues }, { at: 'work' })
    }
    case 'summarised':
      return inPhase(
        { ...state, closing: { summary: event.summary ?? '', followUps: event.followUps.map(({ title }) => title) } },
        { at: 'close', followUps: event.followUps },
      )
    case 'closed':
      return halting(state, { status: 'completed', detail: tally(state) })
    case 'spent':
      return halting(state, { status: 'blocked', by: 'budget', detail: `Over its budget: ${event.words}` })
    case 'failed':
      return halting(inPhase(state, state.phase), { status: 'blocked', by: 'error', detail: event.error })
    case 'told':
      return { ...state, told: appended(state.told, event.words) }
    case 'pause':
      return state.halt ? state : halting(state, { status: 'paused', detail: `Paused by ${event.by}` })
    case 'stop':
      return halting(state, { status: 'stopped', detail: `Stopped by ${event.by}` })
    case 'resume': {
      const issues = state.issues.map((issue) => (state.halt ? resumed(issue) : issue))
      return { ...state, issues, settings: event.settings, halt: null }
    }
  }
}

/** Time spent paused is not time spent waiting, and the pause has taken it out of any merge queue. */
function resumed(issue: IssueState): IssueState {
  const stage = issue.stage.at === 'merge' ? { ...issue.stage, isQueued: false, undecided: undefined } : issue.stage
  return { ...issue, stage, ciSince: null, outageSinceMs: null }
}

function withIssue(state: MilestoneState, isMeant: (issue: IssueState) => boolean, event: IssueEvent): MilestoneState {
  return { ...state, issues: state.issues.map((issue) => (isMeant(issue) ? advance(state, issue, event) : issue)) }
}

function planned(state: MilestoneState, { summary, issues }: Proposal): MilestoneState {
  return {
    ...state,
    strategy: cut(summary, TEXT_CHARACTERS),
    issues: inOrder(issues).ordered.map((issue) => ({
      ...unbegun({ ...issue, digest: state.issues.find(({ number }) => number === issue.number)?.digest ?? '' }),
      needsPlan: issue.needsPlan,
      note: cut(issue.note, noteCharacters(issues.length)),
    })),
  }
}

function answered(before: MilestoneState, { allowed, by, words }: Answer): MilestoneState {
  const issues = allowed === null ? undefined : resized(before.issues, words)
  // Other sizes need no new plan. Given with a refusal, they are shown for approval.
  if (issues) return inPhase({ ...before, issues }, { at: allowed ? 'record' : 'approve' })
  const state = words ? { ...before, told: appended(before.told, `${by}: ${words}`) } : before
  if (allowed !== false) return inPhase(state, { at: allowed ? 'record' : 'approve' })
  const again = inPhase(state, { at: 'propose' })
  if (words) return again
  const detail = `${by} refused the plan. Say in its thread what should change`
  return halting(again, { status: 'blocked', by: 'plan', detail })
}

function halted(state: MilestoneState, merged: number[]): MilestoneState {
  if (!state.halt) return state
  const issues = state.issues.map((issue) => {
    if (!isFinal(state.halt) || isOver(issue)) return issue
    return ended(issue, merged.includes(issue.number) ? null : 'the milestone was stopped')
  })
  return { ...state, issues, halt: { ...state.halt, isReached: true } }
}

export function tally({ issues }: MilestoneState): string {
  return `${issues.filter(({ stage }) => stage.at === 'merged').length} of ${issues.length} merged`
}
