import { isStalled, short } from '../../forges/rules.ts'
import { clip, count, oneLine } from '../../lib/text.ts'
import { outsideBlock, outsideCheck } from '../../protocol/features/forges/outside-text.ts'
import { setback } from '../change/setback.ts'
import { bullets } from '../engine/briefs.ts'
import { appended, DETAILS_CHARACTERS, withRound } from './bounds.ts'
import { withRemarkOnPull } from './remarks.ts'
import { resized } from './sizes.ts'
import {
  type Answer,
  type IssueEvent,
  type IssueState,
  type MilestoneState,
  type OwnersWord,
  type Setback,
  type Stage,
  unbegun,
  type Version,
} from './state.ts'

// One issue's way from its plan to its merge.

export type Rules = Pick<MilestoneState, 'settings' | 'base'>
type Of<T extends IssueEvent['type']> = Extract<IssueEvent, { type: T }>
type Watching = Extract<Stage, { at: 'help' }>['watching']

export const LOOK: Stage = { at: 'look' }

export const isOver = ({ stage }: IssueState) => stage.at === 'merged' || stage.at === 'dropped'

export function enter(issue: IssueState, stage: Stage): IssueState {
  const isSentBack = stage.at === 'implement' && stage.setback !== null
  const why = isSentBack ? `${stage.setback?.reason}\n${stage.setback?.details}`.trim() : ''
  // A step that is tried again is no new round.
  const isNew = why !== '' && !issue.setbacks.at(-1)?.startsWith(why.slice(0, 500))
  return {
    ...{ ...issue, stage, serial: issue.serial + 1, isAsked: issue.isAsked && stage.at !== 'implement' },
    outageSinceMs: stage.at === issue.stage.at ? issue.outageSinceMs : null,
    setbacks: isNew ? withRound(issue.setbacks, why) : issue.setbacks,
  }
}

export function advance(rules: Rules, issue: IssueState, event: IssueEvent): IssueState {
  const { stage } = issue
  switch (event.type) {
    case 'set-up': {
      const { workspace, pull, pushed } = event
      return enter({ ...issue, workspace, pull, pushed }, { at: issue.needsPlan ? 'plan' : 'implement', setback: null })
    }
    case 'admitted':
      return admitted({ ...issue, taskId: event.taskId }, event.answer)
    case 'waiting': {
      const { type: _, ...since } = event
      return { ...issue, ...since }
    }
    case 'planned':
      return enter({ ...issue, plan: event.plan }, { at: 'plan-review' })
    case 'judged':
      return judged(rules, issue, event)
    case 'worked': {
      const worked = {
        ...issue,
        summary: event.summary,
        description: describedWith(issue, event.summary),
        commitMessage: event.commitMessage,
        rewords: event.rewords ?? false,
        isSummaryNew: true,
      }
      if (event.isDone) return enter(worked, { at: 'check' })
      const trouble = setback('the worker cannot finish', event.summary)
      return escalate(worked, trouble, { at: 'implement', setback: trouble })
    }
    case 'gated':
      return enter(
        { ...issue, gated: event.gated, merging: null, rewords: false, ...(event.isRebuilt && { isRebuilt: true }) },
        { at: 'publish' },
      )
    case 'secret':
      return enter(issue, { at: 'secret', found: event.found })
    case 'gate-shut':
      return sendBack(rules, issue, 'implement', event.setback)
    case 'published':
      return enter(
        { ...issue, pull: event.pull, isSummaryNew: false, isRebuilt: false, pushed: issue.gated?.head ?? null },
        LOOK,
      )
    case 'looked':
      return route(rules, { ...issue, ciSince: null }, event)
    case 'edited':
      return enter(issue, { at: 'check' })
    case 'land':
    case 'revise':
    case 'drop':
      return isOver(issue) || isLeaving(issue) ? issue : obey(issue, event)
    case 'overdue':
      return help({ ...issue, ciSince: null }, overdue(event), LOOK, 'ci')
    case 'remarked':
      return enter(event.remarks.reduce(withRemarkOnPull, issue), LOOK)
    case 'posted':
      if (stage.at !== 'verdict') return issue
      if (!stage.approved) return sendBack(rules, issue, 'implement', setback('the reviewer wants changes', stage.text))
      return enter({ ...afresh(issue), reviewed: { ...versionOf(issue), text: stage.text } }, LOOK)
    case 'readied':
      return enter({ ...issue, isReady: true }, LOOK)
    case 'answered':
      return answered(issue, event)
    case 'merged':
      return enter(issue, { at: 'leave', dropped: null, ...(event.commit && { commit: event.commit }) })
    case 'refused':
      return refused(rules, issue, event)
    case 'undecided': {
      const { type: _, ...undecided } = event
      return stage.at === 'merge' ? enter(issue, { ...stage, undecided }) : issue
    }
    case 'nudged':
      return enter({ ...issue, isNudged: true }, { at: 'update', commit: event.commit })
    case 'updated': {
      if (stage.at !== 'update') return issue
      const updated = event.isRebuilt
        ? { ...issue, merging: null, isRebuilt: true }
        : { ...issue, merging: stage.commit }
      if (event.conflicts.length === 0) return enter(updated, { at: 'check' })
      return sendBack(rules, updated, 'implement', setback('there is a merge conflict', event.conflicts.join('\n')))
    }
    case 'advised':
      if (stage.at !== 'escalate') return issue
      if (event.needsPerson)
        return help(
          issue,
          setback(stage.trouble.reason, `The lead says: ${event.text}\n\n${stage.trouble.details}`),
          stage.next,
        )
      return enter({ ...issue, rounds: 0, advice: appended(issue.advice, `The lead: ${event.text}`) }, stage.next)
    case 'left':
      return stage.at === 'leave' ? ended(issue, stage.dropped) : issue
    case 'failed':
      return help(issue, setback(`its ${stage.at} step failed`, event.error), stage)
  }
}

/** A later round's summary is often of that round alone, such as "Kept both tests." */
function describedWith({ description, stage }: IssueState, summary: string): string {
  if (description === '' || summary.includes(description)) return summary
  if (description.includes(summary)) return description
  const why = stage.at === 'implement' && stage.setback ? ` (${stage.setback.reason})` : ''
  const round = `\n\nIn a later round${why}: ${summary}`
  return clip(description, Math.max(DETAILS_CHARACTERS, 3 * DETAILS_CHARACTERS - round.length)) + round
}

/** Only what the summary needs is kept of an issue that is over. */
export function ended(issue: IssueState, dropped: string | null): IssueState {
  const { serial, taskId, workspace, pushed, pull, reviewed, needsPlan, listing, note } = issue
  const summary = clip(issue.description || issue.summary, DETAILS_CHARACTERS)
  const kept = {
    ...unbegun(issue),
    needsPlan,
    listing,
    note: listing === 'absent' ? note : '',
    serial,
    taskId,
    workspace,
    summary,
    pushed,
    pull,
    reviewed,
  }
  return enter(kept, dropped === null ? { at: 'merged' } : { at: 'dropped', reason: dropped })
}

export function isLeaving({ stage }: IssueState): boolean {
  return (stage.at === 'help' ? stage.next : stage).at === 'leave'
}

function versionOf({ gated, pushed }: IssueState): Version {
  return { head: pushed as string, patchId: gated?.patchId }
}

/** Whether a review or an approval is of what passed the gate last. It outlasts a clean merge of the base. */
export function stands<T extends Version>(verdict: T | null, { gated }: IssueState): verdict is T {
  if (!verdict || !gated) return false
  return verdict.patchId === undefined ? verdict.head === gated.head : verdict.patchId === gated.patchId
}

/** Whether only a person's word stands between it and another try at its merge. */
export function waitsToMerge(issue: IssueState): boolean {
  const { stage } = issue
  return stage.at === 'approval' || (stage.at === 'help' && stage.watching === 'pull' && stands(issue.approved, issue))
}

function obey(issue: IssueState, word: OwnersWord): IssueState {
  const { by } = word
  if (word.type === 'drop') return enter(issue, { at: 'leave', dropped: `${by} dropped it` })
  if (word.type === 'land') {
    const approved = { ...issue, approved: { head: issue.pushed ?? '', patchId: word.patchId, by } }
    return waitsToMerge(issue) ? enter(approved, LOOK) : approved
  }
  const told = { ...afresh(issue), approved: null, advice: appended(issue.advice, `${by}: ${word.text}`) }
  const isWaiting = issue.pull !== null && ['approval', 'help', 'look', 'merge'].includes(issue.stage.at)
  // No turn is cut short. The worker is sent back to it before there can be a merge.
  return isWaiting
    ? enter(told, { at: 'implement', setback: setback(`${by} wants changes`, word.text) })
    : { ...told, isAsked: true }
}

const afresh = (issue: IssueState): IssueState => ({ ...issue, rounds: 0, isEscalated: false })

/** To the worker, for as many rounds as it has; then to the lead, who can give it as many again; then to a person. */
function sendBack({ settings }: Rules, issue: IssueState, at: 'plan' | 'implement', why: Setback): IssueState {
  const next = { at, setback: why }
  if (issue.rounds < settings.rounds) return enter({ ...issue, rounds: issue.rounds + 1 }, next)
  return escalate(issue, why, next)
}

function escalate(issue: IssueState, trouble: Setback, next: Stage): IssueState {
  if (issue.isEscalated) return help(issue, trouble, next)
  return enter({ ...issue, isEscalated: true }, { at: 'escalate', trouble, next })
}

function help(issue: IssueState, trouble: Setback, next: Stage, watching: Watching = null): IssueState {
  return enter(issue, { at: 'help', trouble, next, watching })
}

function judged(rules: Rules, issue: IssueState, { approved, text, lines }: Of<'judged'>): IssueState {
  const { at } = issue.stage
  if (at === 'review') return enter(issue, { at: 'verdict', approved, text, ...(lines && { lines }) })
  if (!approved) return sendBack(rules, issue, 'plan', setback('the reviewer does not accept the plan', text))
  return enter(afresh(issue), { at: 'implement', setback: null })
}

/** The gate before a merge. Each thing that it asks for is of the head that the forge has now. */
function route(rules: Rules, issue: IssueState, { pull, verdict, bring }: Of<'looked'>): IssueState {
  const { head, ci, base } = pull
  const waitFor = (reason: string, what: string) => help(issue, setback(reason, what), LOOK, 'pull')
  if (base !== rules.base)
    return waitFor(
      `its pull request goes into ${base}`,
      `The milestone is for ${rules.base}, so that does not finish the issue.`,
    )
  if (pull.state === 'merged') return mergedAt(issue, head)
  if (pull.state === 'closed') return waitFor('its pull request was closed', 'Reopen it, and the work goes on.')
  if (issue.isInDoubt) {
    const reason = issue.listing === 'closed' ? 'its issue was closed' : 'its issue is no longer in the milestone'
    return help({ ...issue, isInDoubt: false }, setback(reason, 'Approving goes on with it all the same.'), LOOK)
  }
  if (bring) return enter({ ...issue, pushed: head }, { at: 'update', commit: bring })
  if (head !== issue.gated?.head || ci.state === 'pending') return enter(issue, LOOK)
  if (ci.state === 'failed') {
    const failed = ci.checks.filter(({ state }) => state === 'failed')
    const share = Math.floor(DETAILS_CHARACTERS / failed.length) - 200
    const told = failed.map((check) => outsideCheck(check, share))
    return sendBack(rules, issue, 'implement', setback(`CI failed on ${short(head)}`, told.join('\n\n')))
  }
  if (issue.isAsked)
    return enter(afresh(issue), {
      at: 'implement',
      setback: setback(
        issue.remarks.length > 0 ? 'people have written on the pull request' : 'a person wants changes',
        '',
      ),
    })
  if (!stands(issue.reviewed, issue)) return enter(issue, { at: 'review' })
  if (!issue.isReady) return enter(issue, { at: 'ready' })
  if (pull.draft) return waitFor('its pull request is a draft again', 'Approving marks it as ready.')

  const by =
    (stands(issue.approved, issue) && issue.approved.by) ||
    (verdict.state === 'approved' && verdict.by) ||
    (verdict.state === 'none' && rules.settings.autoMerge && 'auto-merge')
  if (!by) return enter(issue, { at: 'approval' })
  // An approval on the forge is of one commit, and has to outlast the merge of the base that comes next.
  return enter(verdict.state === 'approved' ? { ...issue, approved: { ...versionOf(issue), by } } : issue, {
    at: 'merge',
    by,
  })
}

function overdue({ pull: { head, ci }, minutes }: Of<'overdue'>): Setback {
  const time = `after ${count(minutes, 'minute')}`
  const choice = 'Approving waits as long again. The work goes on by itself if a result comes.'
  if (ci.state !== 'pending')
    return setback(`the forge cannot say whether ${short(head)} can be merged, ${time}`, choice)
  const pending = ci.checks.filter(({ state }) => state === 'pending')
  if (isStalled(ci)) {
    const stalled = outsideBlock(
      pending.map(({ name, stalled, url }) => `${name} ${stalled}${url ? ` (${url})` : ''}`).join('\n'),
    )
    return setback(
      `CI on ${short(head)} needs a person`,
      `Have it run on the forge, and the work goes on by itself.\n${stalled}`,
    )
  }
  const lines = pending.map(({ name, url }) => `${name}${url ? ` (${url})` : ''}`)
  const running = lines.length > 0 ? `\nStill running:\n${outsideBlock(lines.join('\n'))}` : ''
  return setback(`CI has no result for ${short(head)} ${time}`, choice + running)
}

/** A merge by hand may be of an earlier head than our last push, and what came after it has to be saved. */
export function mergedAt(issue: IssueState, head: string): IssueState {
  return enter({ ...issue, pushed: head }, { at: 'leave', dropped: null })
}

function admitted(issue: IssueState, { allowed, by, words }: Answer): IssueState {
  if (allowed === null) return enter(issue, issue.stage)
  if (!allowed) return enter(issue, { at: 'leave', dropped: oneLine(`${by} left it out${words && `: ${words}`}`, 300) })
  const [sized] = resized([issue], /\d/.test(words) ? words : `${words} all`) ?? []
  const told = words ? { ...issue, remarks: appended(issue.remarks, `${by}: ${words}`) } : issue
  return enter(sized ?? told, { at: 'queued' })
}

function answered(issue: IssueState, { allowed, by, words }: Answer): IssueState {
  const { stage } = issue
  if (allowed === null) return enter(issue, stage)
  const advised = afresh(words ? { ...issue, advice: appended(issue.advice, `${by}: ${words}`) } : issue)
  if (stage.at === 'secret') {
    if (allowed)
      return enter({ ...issue, passedSecrets: [...(issue.passedSecrets ?? []), ...stage.found] }, { at: 'check' })
    return enter(advised, {
      at: 'implement',
      setback: setback(`${by} wants a secret taken out`, `${bullets(stage.found)}\n${words}`),
    })
  }
  if (stage.at === 'approval') {
    if (allowed) return enter({ ...issue, approved: { ...versionOf(issue), by } }, LOOK)
    const why = setback(`${by} wants changes`, words)
    if (words) return enter(advised, { at: 'implement', setback: why })
    return help(issue, setback(`${by} refused the merge`, 'Approve this with the changes that you want.'), {
      at: 'implement',
      setback: why,
    })
  }
  if (stage.at !== 'help') return issue
  // A person may have made it a draft meanwhile, and marking it as ready is safe to repeat.
  if (allowed) return enter({ ...advised, isReady: false }, stage.next)
  if (stage.next.at === 'leave') return ended(issue, stage.next.dropped)
  return enter(issue, { at: 'leave', dropped: oneLine(`${by} dropped it${words && `: ${words}`}`, 300) })
}

function refused({ settings }: Rules, issue: IssueState, { obstacle, explanation, bring }: Of<'refused'>): IssueState {
  if (obstacle === 'queued' && issue.stage.at === 'merge')
    return enter(issue, { at: 'merge', by: issue.stage.by, isQueued: true })
  if (obstacle === 'undecided') {
    const choice = 'Approving pushes an empty commit if it still cannot. You can also merge it on the forge.'
    const trouble = setback('the forge cannot say whether it can be merged', `${explanation} ${choice}`)
    return help({ ...issue, isNudged: false }, trouble, LOOK, 'pull')
  }
  // The gate fails again once the base is in, but only the queue knows what the work clashes with.
  const advice = bring && obstacle === 'ci' ? appended(issue.advice, explanation) : issue.advice
  if (bring) return enter({ ...issue, advice }, { at: 'update', commit: bring })
  const isForgesWord = obstacle === 'protected' || obstacle === 'dequeued'
  const needsPerson = isForgesWord || obstacle === 'checkout' || issue.rounds >= settings.rounds
  // Branch protection refuses in the forge's own words, which name checks.
  const why = isForgesWord ? outsideBlock(explanation) : explanation
  if (needsPerson) return help(issue, setback('its merge was refused', why), LOOK, 'pull')
  return enter({ ...issue, rounds: issue.rounds + 1 }, LOOK)
}
