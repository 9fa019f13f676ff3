import { appended } from './bounds.ts'
import { enter, isLeaving, isOver } from './issue.ts'
import { inOrder } from './order.ts'
import { type IssueState, type Listing, type Stage, type Survey, unbegun } from './state.ts'

// What follows when issues are added, edited, closed or taken out while their milestone is under way.

const UNBEGUN: Stage['at'][] = ['admit', 'queued']
/** At these, whatever is done next comes before the work, and so is given the new text anyway. */
const BEFORE_THE_WORK: Stage['at'][] = [...UNBEGUN, 'setup']
const AFTER_THE_LOOK: Stage['at'][] = ['approval', 'merge']

export function surveyed(before: IssueState[], { added, edited, listed }: Survey): IssueState[] {
  const known = before.map((issue) => {
    const edit = edited.find(({ number }) => number === issue.number)
    const listing = listed.find(({ number }) => number === issue.number)?.listing
    const read = edit ? withEdit(issue, edit) : issue
    return listing ? relisted(read, listing) : read
  })
  const all = [...known, ...added.map((issue): IssueState => ({ ...unbegun(issue), stage: { at: 'admit' } }))]
  const waiting = all.map((issue) => {
    const more = edited.find(({ number, isTaken }) => isTaken && number === issue.number)?.dependsOn ?? []
    return { ...issue, dependsOn: [...new Set([...issue.dependsOn, ...more])] }
  })
  // The lead's order stands if a new dependency goes against it.
  const { ordered, circular } = inOrder(waiting)
  return circular.length === 0 ? ordered : all
}

function withEdit(before: IssueState, { digest, isTaken }: Survey['edited'][number]): IssueState {
  const issue = { ...before, digest }
  if (!isTaken || isOver(issue) || isLeaving(issue)) return issue
  if (issue.stage.at === 'admit') return enter(issue, issue.stage)
  if (BEFORE_THE_WORK.includes(issue.stage.at)) return issue
  const advice = appended(
    issue.advice,
    'The issue has been edited since the work began. Keep to its text as it is now.',
  )
  return lookedAtAgain({ ...issue, advice, isAsked: true, reviewed: null, approved: null })
}

function relisted(before: IssueState, listing: Listing): IssueState {
  const issue = { ...before, listing }
  if (listing === 'open') return issue.stage.at === 'dropped' ? returned(issue) : { ...issue, isInDoubt: false }
  if (isOver(issue) || isLeaving(issue)) return before
  const dropped = listing === 'closed' ? 'the issue was closed' : 'it is no longer in the milestone'
  const isBegun = issue.pull !== null || issue.stage.at === 'publish'
  if (UNBEGUN.includes(issue.stage.at) || (listing === 'closed' && !isBegun))
    return enter(issue, { at: 'leave', dropped })
  // Its merge closes it too, so the pull request is looked at before anyone is asked.
  return issue.stage.at === 'merge' ? issue : lookedAtAgain({ ...issue, isInDoubt: true })
}

/** It begins afresh, and is asked about again, since its text may be another by now. */
function returned(issue: IssueState): IssueState {
  const { serial, needsPlan, note } = issue
  return enter({ ...unbegun(issue), serial, needsPlan, note }, { at: 'admit' })
}

/** No turn is cut short. Every way to a merge leads through a look. */
function lookedAtAgain(issue: IssueState): IssueState {
  return AFTER_THE_LOOK.includes(issue.stage.at) ? enter(issue, { at: 'look' }) : issue
}
