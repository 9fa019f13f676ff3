import type { Finding } from '../../../protocol/features/supervision/supervision.ts'

export interface Strikes {
  /** Whispers that have not helped so far, and where the last came from. */
  strikes: number
  struckBy: Finding['source'] | null
}

export interface Report extends Pick<Finding, 'source' | 'verdict' | 'text'> {
  /** False for a second opinion on steps that have had their whisper. */
  counts: boolean
}

/** The ladder: what a report leads to, and where the agent stands after it. */
export function nextRung(
  before: Strikes,
  report: Report,
  whispersBeforePause: number,
): Strikes & Pick<Finding, 'action'> {
  const { source, verdict, counts } = report
  // A long build is no fault of the agent's, and it could not hear a whisper before the build ends.
  if (source === 'long-call') return { ...before, action: 'alert' }
  if (verdict === 'error') return { ...before, action: 'none' }
  if (verdict === 'escalate') return { ...before, action: 'pause' }
  if (verdict === 'ok') {
    // The model can take back its own doubts, but cannot overrule what the rules saw.
    const clears = counts && before.struckBy === 'model'
    return clears ? { strikes: 0, struckBy: null, action: 'none' } : { ...before, action: 'none' }
  }
  if (!counts) return { ...before, action: 'whisper' }
  if (before.strikes >= whispersBeforePause) return { ...before, action: 'pause' }
  const struckBy = source === 'model' ? (before.struckBy ?? source) : source
  return { strikes: before.strikes + 1, struckBy, action: 'whisper' }
}
