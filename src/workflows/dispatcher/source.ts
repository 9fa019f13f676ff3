import type { BullpenError } from '../../protocol/core/errors.ts'
import type { WatchEvent } from '../../protocol/features/watches/watch.ts'
import type { Output, Parsed } from '../../protocol/operations.ts'

export type Work = Output<'dispatchers.work'>[number]
export type Watched = Work['watches'][number]

/** What a poll of one watch found. Nothing of it counts until the hub has taken it. */
export interface Found {
  /** What the next poll starts from. It is null only before the first. */
  cursor: NonNullable<Parsed<'watches.report'>['cursor']>
  events: WatchEvent[]
  /** The issues whose channels the events go to. */
  issues?: number[]
  /** There was more than one report can hold. */
  more?: boolean
}

/** Polls watches of one kind in one repository, and gives a result for each, in order. */
export type Source = (watches: Watched[]) => Promise<(Found | BullpenError)[]>
