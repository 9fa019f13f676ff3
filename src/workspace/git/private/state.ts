import { z } from 'zod'
import { tryJson } from '../../../lib/json.ts'
import { readRecord, writeRecord } from './places.ts'
import type { Refs } from './refs.ts'

const Head = z.object({ ref: z.string().nullable(), commit: z.string().nullable() })

/** How both sides stood when they last agreed. Whichever differs from this has changed since. */
const State = z.object({
  /** The one ref that work may move, and its commit. */
  branch: z.string().nullable().default(null),
  tip: z.string().nullable().default(null),
  outsideHead: Head.nullable().default(null),
  insideHead: Head.nullable().default(null),
  /** Stamps. Null means that the index must be handed out again, whatever it holds. */
  outsideIndex: z.string().nullable().default(null),
  insideIndex: z.string().default(''),
  /** What both indexes hold, if that is known. */
  staged: z.string().nullable().default(null),
  refsStamp: z.string().default(''),
  /** The stamp of each file that was copied or made for the private directory. */
  given: z.record(z.string(), z.string()).default({}),
  /** The private state that could not be taken back, so that not every git command tries again. */
  refused: z.string().nullable().default(null),
})

export type State = z.infer<typeof State>

export function freshState(): State {
  return State.parse({})
}

export function readState(root: string): State {
  return State.safeParse(tryJson(readRecord(root, 'state'))).data ?? freshState()
}

export function writeState(root: string, state: State): void {
  const text = JSON.stringify(state)
  if (text !== readRecord(root, 'state')) writeRecord(root, 'state', text)
}

const GivenRefs = z.array(z.tuple([z.string(), z.string()]))

/** The user's refs as they were handed out. There may be very many, so they are read only when one has changed. */
export function readGivenRefs(root: string): Refs {
  return new Map(GivenRefs.safeParse(tryJson(readRecord(root, 'refs'))).data)
}

export function writeGivenRefs(root: string, refs: Refs): void {
  writeRecord(root, 'refs', JSON.stringify([...refs]))
}
