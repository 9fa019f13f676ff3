import type { Forge, LeftOut, MilestoneIssues, PlannedIssue } from '../../forges/forge.ts'
import { sha256 } from '../../lib/sha256.ts'
import { count } from '../../lib/text.ts'
import { BullpenError } from '../../protocol/core/errors.ts'
import { ISSUES_BYTES, MOST_ISSUES } from '../../protocol/features/milestones/limits.ts'
import type { IssueText, MilestoneSetup } from '../../protocol/features/milestones/milestone.ts'
import { cut } from '../engine/briefs.ts'
import { bytesOf, titleCharacters } from './bounds.ts'
import { inOrder, listed } from './order.ts'

const BODY_CHARACTERS = 30_000
const MOST_WARNED_OF = 20

export function issuesOn(
  forge: Forge,
  { name, single }: Pick<MilestoneSetup, 'name' | 'single'>,
): Promise<MilestoneIssues> {
  return single ? forge.issue(single.number) : forge.milestone(name)
}

/** The open issues in an order that works, less those that wait for one which this milestone will not close. */
export function sift({ issues: all, others, leftOut: given }: MilestoneIssues): {
  kept: PlannedIssue[]
  leftOut: LeftOut[]
} {
  const { ordered, circular } = inOrder(all.filter(({ state }) => state === 'open'))
  if (circular.length > 0) {
    const message = `There is a circle of dependencies among ${listed(circular.map(({ number }) => number))}.`
    throw new BullpenError('invalid_input', message, 'Take one of them away.')
  }
  const known = new Map([...all, ...others].map((issue) => [issue.number, issue]))
  const named = (number: number) => `#${number}${known.has(number) ? ` "${known.get(number)?.title}"` : ''}`
  const finished = all.filter(({ state }) => state === 'closed')
  const leftOut = [...given, ...finished.map(({ title }) => ({ title, reason: 'It is finished.', unclear: false }))]

  const kept: PlannedIssue[] = []
  for (const issue of ordered) {
    const dependsOn = issue.dependsOn.filter((one) => known.get(one)?.state !== 'closed')
    const unmet = dependsOn.filter((one) => !kept.some(({ number }) => number === one))
    const reason = `It depends on ${unmet.map(named).join(', ')}, which this milestone will not close.`
    if (unmet.length === 0) kept.push({ ...issue, dependsOn })
    else leftOut.push({ title: issue.title, reason, unclear: true })
  }
  if (kept.length <= MOST_ISSUES) return { kept, leftOut }
  const message = `The milestone has ${count(kept.length, 'open issue')}, and the limit is ${MOST_ISSUES}.`
  throw new BullpenError('limit_exceeded', message, 'Split it into smaller milestones.')
}

/** What a milestone starts with, and what its owner should know about that. */
export function workable(found: MilestoneIssues, name: string): { issues: IssueText[]; warnings: string[] } {
  const { kept, leftOut } = sift(found)
  const unclear = leftOut.filter((one) => one.unclear)
  const warnings = unclear
    .slice(0, MOST_WARNED_OF)
    .map(({ title, reason }) => cut(`"${title}" is left out. ${reason}`, 600))
  if (unclear.length > MOST_WARNED_OF) warnings.push('More is left out. `milestone start --dry-run` lists all of it.')
  if (kept.length === 0)
    throw new BullpenError('not_found', `"${name}" has no open issue to work on.`, warnings.join(' ') || null)

  const { issues, characters } = withinOneRequest(kept)
  const long = kept.filter(({ body }) => body.trim().length > characters).map(({ number }) => number)
  if (long.length > 0) warnings.push(`Agents are given only the first ${characters} characters of ${listed(long)}.`)
  for (const { number } of kept.filter(({ trusted }) => !trusted))
    warnings.push(`#${number} was written by someone without write access. Read it before you approve the plan.`)
  return { issues, warnings }
}

/** The longest bodies are cut to one length, so that short ones leave their room to the others. */
export function withinOneRequest(
  all: PlannedIssue[],
  characters = BODY_CHARACTERS,
): { issues: IssueText[]; characters: number } {
  const issues = all.map(({ number, title, body, url, dependsOn, trusted }) => ({
    ...{ number, url, dependsOn, trusted, digest: digestOf({ title, body }) },
    title: cut(title, titleCharacters(all.length)),
    body: cut(body, characters),
  }))
  const share = ISSUES_BYTES / bytesOf(issues)
  return share >= 1 ? { issues, characters } : withinOneRequest(all, Math.floor(characters * share))
}

/** Ticking a box, or saving with other line endings, is no edit. */
export function digestOf({ title, body }: Pick<PlannedIssue, 'title' | 'body'>): string {
  return sha256(`${title}\n${body}`.replace(/\[[ xX]\]|\s+/g, '')).slice(0, 12)
}
