import type { Expert } from '../../../protocol/features/experts/index.ts'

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

interface Decided {
  author_id: string
  decided_by: string
  decider_role: string
  superseded_by: number | null
}

type Status = Expert['evidence'][number]['status']

/** What each decision counts for. Two members who decide each other's messages gain one each, for the newest. */
export function weighed<D extends Decided>(newestFirst: D[]): (D & { status: Status })[] {
  const byPeers = newestFirst.filter((one) => one.decider_role !== 'owner')
  const favours = new Set(byPeers.map((one) => `${one.decided_by} ${one.author_id}`))
  const counted = new Set<string>()

  function statusOf({ author_id, decided_by, superseded_by }: Decided): Status {
    if (author_id === decided_by) return 'self-decided'
    if (superseded_by !== null) return 'superseded'
    const favour = `${decided_by} ${author_id}`
    if (counted.has(favour)) return 'mutual'
    if (favours.has(favour) && favours.has(`${author_id} ${decided_by}`)) counted.add(favour)
    return 'stands'
  }
  return newestFirst.map((one) => ({ ...one, status: statusOf(one) }))
}
