import { BullpenError } from '../protocol/core/errors.ts'
import type { Check, Ci, Remark } from '../protocol/features/forges/forge.ts'
import type { Settings } from '../protocol/settings.ts'
import { messageFrom, partsOf } from '../workspace/commit/trailers.ts'
import type { Forge, MergeRequest, MergeResult, Obstacle, Pull, Refusal } from './forge.ts'

const MOST_EXPLAINED = 5

export const short = (commit: string) => commit.slice(0, 7)

export async function getPull(forge: Forge, number: number): Promise<Pull> {
  return only(await forge.pulls([number]))
}

export function only<T>([result]: (T | BullpenError)[]): T {
  if (result instanceof BullpenError) throw result
  return result as T
}

/** One failure is enough to act on, so it does not wait for the rest. */
export function ciOf(checks: Check[]): Ci {
  const state = (['failed', 'pending', 'passed'] as const).find((one) => checks.some((check) => check.state === one))
  return { state: state ?? 'none', checks }
}

/**
 * Only the checks that a branch requires hold a merge up. Where it requires none, all do, or nothing would.
 * A required one that has not shown up is waited for, except on a draft, which CI may skip.
 */
export function requiredCi(
  all: Check[],
  required: { name: string; fits(check: string): boolean }[],
  isDraft: boolean,
): Ci {
  if (required.length === 0) return ciOf(all)
  const checks = all.filter(({ name }) => required.some(({ fits }) => fits(name)))
  const missing = isDraft ? [] : required.filter(({ fits }) => !all.some(({ name }) => fits(name)))
  const expected = missing.map(({ name }): Check => ({ name, state: 'pending', url: null, output: null }))
  return { ...ciOf([...checks, ...expected]), optional: all.filter((check) => !checks.includes(check)) }
}

/** Whether all that is still waited for waits for a person. */
export function isStalled({ state, checks }: Ci): boolean {
  const pending = checks.filter((check) => check.state === 'pending')
  return state === 'pending' && pending.length > 0 && pending.every(({ stalled }) => stalled)
}

/** The failed checks of a CI, with all that the forge can say of them. */
export async function explained(forge: Forge, ci: Ci): Promise<Ci> {
  const failed = ci.checks.filter(({ state }) => state === 'failed').slice(0, MOST_EXPLAINED)
  const told = (failed.length > 0 && (await forge.explain?.(failed))) || failed
  return { ...ci, checks: ci.checks.map((check) => told[failed.indexOf(check)] ?? check) }
}

export type MergeMethod = NonNullable<Settings['mergeMethod']>

/** `allowed` is in the order of preference. */
export function mergeMethodAmong(allowed: MergeMethod[], wanted: MergeMethod | undefined, base: string): MergeMethod {
  const method = wanted ?? allowed[0]
  if (method && allowed.includes(method)) return method
  const hint = allowed.length > 0 ? `Set merge_method to ${allowed.join(' or ')}, or leave it out.` : null
  throw new BullpenError('invalid_settings', `${base} takes no ${wanted ? `"${wanted}" ` : ''}merge.`, hint)
}

export type ReviewVerdict = { state: 'approved' | 'changes-requested'; by: string } | { state: 'none' }

/** What the configured logins say of a head. An approval is of one commit; a request for changes stands until withdrawn. */
export function reviewVerdict(remarks: Remark[], head: string, approvers: readonly string[]): ReviewVerdict {
  const logins = approvers.map((login) => login.toLowerCase())
  const decisive = remarks.filter(
    ({ review, own, author }) => review && review !== 'commented' && !own && logins.includes(author.toLowerCase()),
  )
  const latest = [...new Map(decisive.map((remark) => [remark.author.toLowerCase(), remark])).values()]
  const objection = latest.find(({ review }) => review === 'changes-requested')
  if (objection) return { state: 'changes-requested', by: objection.author }
  const approval = latest.find(({ review, commit }) => review === 'approved' && commit === head)
  return approval ? { state: 'approved', by: approval.author } : { state: 'none' }
}

export function refusal(obstacle: Obstacle, explanation: string): Refusal {
  return { merged: false, obstacle, explanation }
}

/** The outcome of a merge where the pull request alone settles it, or null if it is to be tried. */
export function settledMerge(pull: Pull, { head, base }: MergeRequest): MergeResult | null {
  const name = `Pull request ${pull.number}`
  if (pull.base !== base) return refusal('base', `${name} goes into ${pull.base}, not ${base}.`)
  if (pull.state === 'merged') return { merged: true, commit: pull.mergeCommit ?? pull.head }
  if (pull.state === 'closed') return refusal('closed', `${name} was closed without being merged.`)
  if (pull.head !== head) return refusal('moved', `${name} is at ${short(pull.head)}, but ${short(head)} was approved.`)
  if (pull.draft) return refusal('draft', `${name} is still a draft.`)
  if (pull.conflicts) return refusal('conflict', `${name} conflicts with ${base}.`)
  if (pull.ci.state === 'pending') return refusal('ci', `CI has not finished on ${short(head)}.`)
  return pull.ci.state === 'failed' ? refusal('ci', `CI failed on ${short(head)}.`) : null
}

/** What goes under the subject. A squash leaves no other commit, so it keeps what those said. */
export function mergeMessage({ head, approvedBy, messages = '' }: MergeRequest, method: MergeMethod): string {
  const approval = [`Approved-by: ${approvedBy}`, `Approved-commit: ${head}`]
  if (method !== 'squash' || messages === '') return approval.join('\n')
  const { text, trailers } = partsOf(messages)
  return messageFrom({ text, trailers: [...trailers, ...approval] }).trimEnd()
}

/** The forge will take no request before `retryAtMs`, so none is sent. */
export class RateLimited extends BullpenError {
  readonly retryAtMs: number

  constructor(forge: string, retryAtMs: number) {
    super('rate_limited', `${forge}'s rate limit is reached until ${new Date(retryAtMs).toISOString()}.`)
    this.retryAtMs = retryAtMs
  }
}

/** Forges keep their times to the second. */
export const toSecond = (time: string): string => time.replace(/\.\d+/, '')
