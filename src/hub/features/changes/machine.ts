import type {
  ChangeOutcome,
  ChangeReview,
  ChangeState,
  CheckCounts,
  Looked,
  PatchApproval,
  Position,
} from '../../../protocol/features/changes/change.ts'
import { isFinished } from '../../../protocol/features/changes/states.ts'

// A change's way from open to landed, as a pure machine. What its runner has to do follows from the state alone.

export interface Progress extends Position {
  state: ChangeState
  /** Counts the states entered. A runner's report is of one of them. */
  serial: number
  title: string
  detail: string
  /** What its author offered it with. */
  message: string | null
  reviewerId: string | null
  /** The last commit that passed the gate, and once it has landed, the commit on the base. */
  commit: string | null
  /** The message that passed the hooks with that commit. */
  landsAs: string | null
  /** The last change in its worktree was dropped, and its author may not know. */
  followsDrop?: boolean
  reviews: ChangeReview[]
  checks?: CheckCounts
  /** By member: the id of the patch that they were last shown. */
  shown: Record<string, string>
  approval: PatchApproval | null
  /** It came back for a conflict, so its author is given the base with git's markers. */
  mustMerge: boolean
  verified: boolean
  /** It has ended, and its worktree has yet to be removed or emptied. */
  needsTidying: boolean
}

export type ChangeEvent =
  | ChangeOutcome
  | { type: 'looked'; looked: Looked; isAgents: boolean }
  | { type: 'shown'; to: string; patchId: string }
  | { type: 'checked'; checks: CheckCounts }
  | { type: 'offered'; message: string | null; reviewerId: string | null }
  | { type: 'reviewed'; review: ChangeReview }
  | { type: 'approved'; approval: PatchApproval }
  | { type: 'revised'; by: string }
  | { type: 'dropped'; by: string }
  /** A run or a milestone works on its change by its own rules, and says how far it has got. */
  | ({ type: 'followed' } & Pick<Progress, 'state' | 'detail' | 'commit' | 'landsAs' | 'verified'>)

export function opened(given: Pick<Progress, 'title' | 'branch' | 'followsDrop'>): Progress {
  return {
    ...given,
    ...{ state: 'open', serial: 0, detail: '', base: null, ahead: 0, behind: 0, dirty: false },
    ...{ message: null, reviewerId: null, commit: null, landsAs: null, reviews: [], shown: {}, approval: null },
    ...{ mustMerge: false, verified: false, needsTidying: false },
  }
}

export function next(change: Progress, event: ChangeEvent): Progress {
  if (event.type === 'looked') return looked(change, event)
  if (event.type === 'checked') return { ...change, checks: event.checks }
  if (event.type === 'tidied')
    return { ...change, needsTidying: false, detail: `${change.detail} ${event.words}`.trim() }
  // The base has moved, whatever a person has said meanwhile.
  if (event.type === 'landed' && change.state !== 'landed') {
    const { base, commit, verified, words } = event
    return {
      ...enter(change, 'landed', words),
      ...{ base, commit, verified, ahead: 0, behind: 0, dirty: false },
      needsTidying: true,
    }
  }
  if (isFinished(change.state)) return change
  switch (event.type) {
    case 'shown':
      return { ...change, shown: { ...change.shown, [event.to]: event.patchId } }
    case 'offered': {
      const { message, reviewerId } = event
      return {
        ...enter(change, 'checking'),
        message,
        landsAs: null,
        reviewerId,
        title: message?.split('\n')[0] ?? change.title,
      }
    }
    case 'approved':
      return { ...enter(change, 'checking'), approval: event.approval }
    case 'passed': {
      const passed = { ...change, commit: event.head, landsAs: event.message, dirty: false, mustMerge: false }
      if (!change.approval) return enter(passed, 'ready', event.words)
      return { ...enter(passed, 'queued'), approval: { ...change.approval, patchId: event.patchId } }
    }
    case 'reviewed': {
      const { review } = event
      const reviews = [
        ...change.reviews.filter(({ by, commit }) => by !== review.by && commit === review.commit),
        review,
      ]
      return review.approved
        ? { ...change, reviews }
        : enter({ ...change, reviews }, 'open', `${review.by} wants changes.`)
    }
    case 'refused':
      return {
        ...enter(change, 'open', `It went back to its author: ${event.setback.reason}.`),
        mustMerge: event.conflicts,
      }
    case 'held':
      return enter(change, event.isChecked ? 'ready' : 'open', event.reason)
    case 'revised':
      return { ...enter(change, 'open', `${event.by} sent it back.`), message: null }
    case 'dropped':
      return { ...enter(change, 'dropped', `Dropped by ${event.by}.`), needsTidying: true }
    case 'followed': {
      const { state, detail, commit, landsAs, verified } = event
      return {
        ...enter(change, state, detail || (state === change.state ? change.detail : '')),
        commit,
        landsAs,
        verified,
      }
    }
    case 'landed':
      return change
  }
}

/** An approval lasts for one way through the queue. */
function enter(change: Progress, state: ChangeState, detail = ''): Progress {
  return { ...change, state, detail, serial: change.serial + 1, approval: null }
}

function looked(change: Progress, { looked, isAgents }: ChangeEvent & { type: 'looked' }): Progress {
  const { head, subject, ...position } = looked
  const title = isAgents && !change.message && !isFinished(change.state) ? (subject ?? change.title) : change.title
  const seen = { ...change, ...position, title }
  const hasGoneOn = isAgents && change.state === 'ready' && (position.dirty || head !== change.commit)
  return hasGoneOn ? enter(seen, 'open', 'It has changed since it was checked.') : seen
}
