import { clip } from '../../lib/text.ts'
import type { Board, MilestoneSetup } from '../../protocol/features/milestones/milestone.ts'
import { boardOf } from './board.ts'
import { bytesOf, STATE_BYTES } from './bounds.ts'
import { isOver } from './issue.ts'
import type { IssueState, MilestoneState, Setback, Stage } from './state.ts'

/** Whose texts give way first: issues that are over, then those that wait, and last those that agents are working on. */
const GIVING_WAY = [isOver, ({ hasSlot }: IssueState) => !hasSlot, () => true]
const LENGTHS = [2000, 1000, 500, 250, 100, 30]

/**
 * The state with its board, which is all that the hub reads of it. It has to fit into one request, and any number of
 * issues may be waiting for a person at once, so their texts are shortened until it does.
 */
export function checkpointOf(setup: MilestoneSetup, state: MilestoneState): MilestoneState & { board: Board } {
  let checkpoint = { ...state, board: boardOf(setup, state) }
  for (const givesWay of GIVING_WAY) {
    for (const characters of LENGTHS) {
      if (bytesOf(checkpoint) <= STATE_BYTES) return checkpoint
      const issues = checkpoint.issues.map((issue) => (givesWay(issue) ? shortened(issue, characters) : issue))
      checkpoint = { ...state, issues, board: boardOf(setup, { ...state, issues }) }
    }
  }
  return checkpoint
}

function shortened(issue: IssueState, characters: number): IssueState {
  const text = (whole: string) => clip(whole, characters)
  const list = (all: string[]) => (all.join('\n').length > characters ? [text(all.join('\n'))] : all)
  const { stage, note, plan, summary, advice, remarks, gated, reviewed } = issue
  return {
    ...issue,
    stage: withTexts(stage, text),
    note: text(note),
    plan: text(plan),
    summary: text(summary),
    commitMessage: issue.commitMessage && text(issue.commitMessage),
    advice: list(advice),
    setbacks: list(issue.setbacks),
    remarks: list(remarks),
    gated: gated && { ...gated, concerns: list(gated.concerns) },
    reviewed: reviewed && { ...reviewed, text: text(reviewed.text) },
  }
}

function withTexts(stage: Stage, text: (whole: string) => string): Stage {
  const setback = ({ reason, details }: Setback) => ({ reason: text(reason), details: text(details) })
  if ('trouble' in stage) return { ...stage, trouble: setback(stage.trouble), next: withTexts(stage.next, text) }
  if ('setback' in stage) return { ...stage, setback: stage.setback && setback(stage.setback) }
  if (stage.at === 'verdict') return { ...stage, text: text(stage.text) }
  return stage.at === 'dropped' ? { ...stage, reason: text(stage.reason) } : stage
}
