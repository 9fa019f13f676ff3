import type { Expert } from '../../../protocol/decision.ts'

export interface Candidate extends Pick<Expert, 'name' | 'standing' | 'availability'> {
  /** The last question that went to it. */
  askedSeq: number
}

/** Those who can be reached come first, whatever their standing. */
const REACH: Record<Expert['availability'], number> = { idle: 0, busy: 0, human: 0, dormant: 1, unavailable: 2 }
const SPEED: Record<Expert['availability'], number> = { idle: 0, busy: 1, human: 2, dormant: 3, unavailable: 4 }

/** The order in which subscribers are asked. Among equals it goes round. */
export function bestFirst(a: Candidate, b: Candidate): number {
  return (
    REACH[a.availability] - REACH[b.availability] ||
    b.standing - a.standing ||
    SPEED[a.availability] - SPEED[b.availability] ||
    a.askedSeq - b.askedSeq ||
    a.name.localeCompare(b.name)
  )
}

export function evidenceStatus(decision: {
  author_id: string
  decided_by: string
  superseded_by: number | null
}): Expert['evidence'][number]['status'] {
  if (decision.author_id === decision.decided_by) return 'self-decided'
  return decision.superseded_by === null ? 'stands' : 'superseded'
}
