import type { Setback } from '../../protocol/features/changes/change.ts'
import { cut } from '../engine/briefs.ts'

const DETAILS_CHARACTERS = 6000

/** Cut to a size that fits into a workflow's state. */
export function setback(reason: string, details: string): Setback {
  return { reason, details: cut(details, DETAILS_CHARACTERS) }
}
