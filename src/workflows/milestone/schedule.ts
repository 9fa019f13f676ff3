import { enter, isOver } from './issue.ts'
import type { IssueState, MilestoneState, Stage } from './state.ts'

/** These cost a model's turn or run the project's commands. A slot is kept through the stages between them. */
const NEED_A_SLOT: Stage['at'][] = ['setup', 'plan', 'plan-review', 'implement', 'check', 'review', 'escalate']

/** An issue keeps its turn to merge while it takes in the base, or the next merge would put it behind again. */
const KEEP_THE_TURN: Stage['at'][] = ['merge', 'update', 'check', 'publish', 'look']

/** The others do not wait for a forge that takes long over one pull request. */
const hasStoodAside = ({ stage }: IssueState) => stage.at === 'merge' && stage.undecided?.isLong === true

export const waitsForPerson = ({ stage }: IssueState) => ['admit', 'approval', 'help', 'secret'].includes(stage.at)

export const waitsForSlot = ({ stage, hasSlot }: IssueState) => !hasSlot && NEED_A_SLOT.includes(stage.at)

/** One that a person has closed holds nothing up, just as if it had been closed at the start. */
export function unmerged({ issues }: MilestoneState, { dependsOn }: IssueState): IssueState[] {
  const isSettled = ({ stage, listing }: IssueState) =>
    stage.at === 'merged' || (stage.at === 'dropped' && listing === 'closed')
  return issues.filter((issue) => dependsOn.includes(issue.number) && !isSettled(issue))
}

/** Whether an issue's stage is to be carried out now. */
export function isUnderway(state: MilestoneState, issue: IssueState): boolean {
  if (issue.stage.at === 'queued' || isOver(issue) || waitsForSlot(issue)) return false
  return issue.stage.at !== 'merge' || state.landsTogether || state.merger === issue.number || hasStoodAside(issue)
}

/** Hands out the one turn to merge, and the slots: to whoever has that turn, then to begun work, then to new. */
export function schedule(state: MilestoneState): MilestoneState {
  const inLine = state.issues.filter((issue) => !hasStoodAside(issue))
  const keeper = inLine.find(({ number, stage }) => number === state.merger && KEEP_THE_TURN.includes(stage.at))
  const merger = (keeper ?? inLine.find(({ stage }) => stage.at === 'merge'))?.number ?? null
  const takesTurns = !state.landsTogether
  const issues = state.issues.map((issue) => {
    const lost = issue.stage.at === 'queued' && unmerged(state, issue).find(({ stage }) => stage.at === 'dropped')
    if (lost) return enter(issue, { at: 'leave', dropped: `it depends on #${lost.number}, which was dropped` })
    const waitsToMerge = takesTurns && issue.stage.at === 'merge' && issue.number !== merger
    return isOver(issue) || waitsForPerson(issue) || waitsToMerge ? { ...issue, hasSlot: false } : issue
  })
  // It will need one to check its merge with the base, and every other merge waits for that.
  const merging = issues.filter(({ number, hasSlot }) => takesTurns && number === merger && !hasSlot)
  const ready = issues.filter((issue) => issue.stage.at === 'queued' && unmerged(state, issue).length === 0)
  const free = Math.max(0, state.settings.parallel - issues.filter(({ hasSlot }) => hasSlot).length)
  const granted = [...new Set([...merging, ...issues.filter(waitsForSlot), ...ready])].slice(0, free)
  return {
    ...state,
    merger,
    issues: issues.map((issue) => {
      if (!granted.includes(issue)) return issue
      return { ...(ready.includes(issue) ? enter(issue, { at: 'setup' }) : issue), hasSlot: true }
    }),
  }
}
