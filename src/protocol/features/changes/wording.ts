import { verdictOf } from '../runs/check-wording.ts'
import type { Change, ChangeCheck } from './change.ts'
import type { CheckRound, Reason, Verdict } from './details.ts'

// How every surface words a change's details.

export const VERDICT_WORDS: Record<Verdict, string> = {
  comment: 'commented',
  approve: 'approved',
  'request-changes': 'asked for changes',
}

export const STAGE_WORDS: Record<CheckRound['stage'], string> = { gate: 'At the gate', queue: 'In the landing queue' }

/** A pass says nothing of what its author has done since. */
export function checksInShort({ checks, state }: Pick<Change, 'checks' | 'state'>): string {
  if (!checks) return 'not run'
  const { passed, failed, excused } = checks
  const parts = [failed && `${failed} failed`, passed && `${passed} passed`, excused && `${excused} failing before`]
  const words = parts.filter(Boolean).join(', ')
  if (words === '') return 'none'
  return state === 'open' && failed === 0 ? `${words} earlier` : words
}

export function resultOf(check: ChangeCheck): string {
  const excuse = check.excused ? ', as it does on the base' : ''
  return `${verdictOf(check)} in ${(check.durationMs / 1000).toFixed(1)} s${excuse}`
}

export function sourceOf({ kind, id, by }: Reason): string {
  return { goal: `The goal of run ${id}`, issue: `Issue #${id}`, message: `${by} asked, in ${id}` }[kind]
}
