import { z } from 'zod'
import type { Issue, Pull } from '../../forges/forge.ts'
import { clip } from '../../lib/text.ts'
import type { Remark } from '../../protocol/features/forges/forge.ts'
import type { WatchEvent } from '../../protocol/features/watches/watch.ts'
import type { Found } from './source.ts'

/** What has been told of an issue or a pull request. */
export const Told = z.object({
  state: z.string(),
  labels: z.array(z.string()),
  /** Empty while remarks are left to tell. */
  stamp: z.string(),
  /** Ids, since a review that was begun early and sent late has an old one. */
  remarks: z.array(z.string()),
  draft: z.boolean(),
  head: z.string(),
  /** The result that was told for `head`. */
  ci: z.string().nullable(),
  /** The head that was told to conflict. */
  conflict: z.string().nullable(),
})
export type Told = z.infer<typeof Told>

const BODY_CHARACTERS = 30_000
/** With the longest escapes, a report of this much still fits into a request. */
const REPORT_CHARACTERS = 100_000
const REMARKS_A_REPORT = 100
const FAILED_CHECKS = 10

/**
 * The events that lead from what was told to what is. `remarks` is null where the item's stamp is unchanged.
 * A workflow hears of everything, remarks from before its watch included; people are spared what they cannot use.
 */
export function changesOf(
  told: Told | null,
  item: Issue | Pull,
  remarks: Remark[] | null,
  forWorkflow: boolean,
): Found {
  const pull = 'head' in item ? item : undefined
  const others = remarks?.filter(({ own }) => !own) ?? []
  const before = told ?? baseline(item, forWorkflow ? [] : others)
  const untold = others.filter(({ id }) => !before.remarks.includes(id))
  const telling = withinOneReport(untold)
  const more = telling.length < untold.length
  const cursor: Told = {
    ...before,
    // A merge ends a watch, so it waits until the last remark is out.
    state: more ? before.state : item.state,
    labels: item.labels,
    stamp: more ? '' : item.stamp,
    remarks: [...before.remarks, ...telling.map(({ id }) => id)],
    ...(pull?.state === 'open' && openPullState(before, pull)),
  }

  const added = item.labels.filter((label) => !before.labels.includes(label))
  const removed = before.labels.filter((label) => !item.labels.includes(label))
  const state = pull?.draft && pull.state === 'open' ? 'draft' : item.state
  const events: (WatchEvent | false)[] = [
    !told && { type: 'started', state, remarks: others.length },
    before.state === 'closed' && cursor.state === 'open' && { type: 'reopened' },
    ...(pull ? progressOf(before, cursor, pull, forWorkflow) : []),
    added.length + removed.length > 0 && { type: 'labels', added, removed },
    ...telling.map((remark): WatchEvent => ({ type: 'remark', remark })),
    before.state !== cursor.state && endOf(item),
  ]
  return { cursor, events: events.filter((event) => event !== false), issues: pull?.closes ?? [item.number], more }
}

/** As if it had been open, so that one that has ended already is said to have. */
function baseline(item: Issue | Pull, earlier: Remark[]): Told {
  const { draft, head } = 'head' in item ? item : { draft: false, head: '' }
  const remarks = earlier.map(({ id }) => id)
  return { state: 'open', labels: item.labels, stamp: '', remarks, draft, head, ci: null, conflict: null }
}

function openPullState(before: Told, { head, draft, ci, conflicts }: Pull): Partial<Told> {
  // Checks that run again make their result news again, even if it is the same.
  const earlier = head === before.head && ci.checks.length === 0 ? before.ci : null
  return {
    head,
    draft,
    ci: ci.state === 'pending' ? earlier : ci.state,
    conflict: conflicts === null ? before.conflict : conflicts ? head : null,
  }
}

function progressOf(before: Told, now: Told, { head, base, ci }: Pull, forWorkflow: boolean): (WatchEvent | false)[] {
  const moved = now.head !== before.head
  const isNews = now.ci !== null && (moved || now.ci !== before.ci) && (forWorkflow || ci.state !== 'none')
  const failed = ci.checks.filter(({ state }) => state === 'failed').slice(0, FAILED_CHECKS)
  return [
    moved && { type: 'pushed', head },
    now.draft !== before.draft && { type: now.draft ? 'draft' : 'ready' },
    now.conflict !== before.conflict && (now.conflict ? { type: 'conflict', head, base } : { type: 'resolved', head }),
    isNews && ci.state !== 'pending' && { type: 'ci', head, state: ci.state, failed },
  ]
}

function endOf(item: Issue | Pull): WatchEvent | false {
  if (item.state === 'merged') return { type: 'merged', head: item.head, base: item.base, commit: item.mergeCommit }
  return item.state === 'closed' && { type: 'closed' }
}

function withinOneReport(remarks: Remark[]): Remark[] {
  let characters = 0
  return remarks
    .slice(0, REMARKS_A_REPORT)
    .map((remark) => ({ ...remark, body: clip(remark.body, BODY_CHARACTERS) }))
    .filter(({ body }) => {
      characters += body.length
      return characters <= REPORT_CHARACTERS
    })
}
