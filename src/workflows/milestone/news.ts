import type { WatchEvent } from '../../protocol/features/watches/watch.ts'
import { enter, isLeaving, isOver, LOOK, mergedAt, type Rules } from './issue.ts'
import { withRemark, withRemarkOnPull } from './remarks.ts'
import type { IssueState } from './state.ts'

// What follows when the dispatcher brings news of an issue or of its pull request.

export function withNews(rules: Rules, issue: IssueState, of: 'issue' | 'pr', event: WatchEvent): IssueState {
  if (isOver(issue) || isLeaving(issue)) return issue
  return of === 'pr' ? newsOfPull(rules, issue, event) : newsOfIssue(issue, event)
}

/** Once there is a pull request, that decides: its merge closes the issue too, and may be heard of second. */
function newsOfIssue(issue: IssueState, event: WatchEvent): IssueState {
  if (event.type === 'remark') return withRemark(issue, event.remark)
  const isCalledOff = event.type === 'closed' && !issue.pull && issue.stage.at !== 'publish'
  return isCalledOff ? enter({ ...issue, listing: 'closed' }, { at: 'leave', dropped: 'the issue was closed' }) : issue
}

/** News is a reason to look, and is not itself trusted to be of the present head. No agent's turn is cut short for it. */
function newsOfPull({ base }: Rules, before: IssueState, event: WatchEvent): IssueState {
  const { stage } = before
  if (event.type === 'merged' && event.base === base) return mergedAt(before, event.head)
  const issue = event.type === 'remark' ? withRemarkOnPull(before, event.remark) : before
  if (stage.at === 'look' || (stage.at === 'merge' && issue.isAsked)) return enter(issue, LOOK)
  const mayBeSettled = stage.at === 'help' && stage.watching && (event.type === 'reopened' || event.type === 'ready')
  const isWaiting = stage.at === 'approval' || (stage.at === 'help' && stage.watching)
  return mayBeSettled || (isWaiting && changesThings(before, event)) ? enter(issue, LOOK) : issue
}

function changesThings({ pushed, stage, heard }: IssueState, event: WatchEvent): boolean {
  if (event.type === 'remark') return event.remark.trusted && !heard.includes(event.remark.id)
  if (event.type === 'pushed') return event.head !== pushed
  if (event.type === 'conflict') return event.head === pushed
  const waitsForCi = stage.at === 'help' && stage.watching === 'ci'
  if (event.type === 'ci') return event.head === pushed && (event.state === 'failed' || waitsForCi)
  return (stage.at === 'approval' || waitsForCi) && ['closed', 'draft', 'merged'].includes(event.type)
}
