import { sha256 } from '../../lib/sha256.ts'
import { termsOf } from '../../lib/terms.ts'
import { type Entry, folded } from './backlog/entry.ts'
import { type IssueRecord, latestNumber, type Records } from './ledger.ts'

/**
 * Gives each entry its record, adding those that are new. An issue keeps its number when others are inserted, and an
 * open one with a number or an id in the file also when it is reworded. No number is used twice, since branches are named by it.
 */
export function numbersOf(
  all: Entry[],
  { issues: records, pulls }: Records,
  file: string,
): (entry: Entry) => IssueRecord {
  const entries = all.filter(({ aside }) => !aside)
  const unclaimed = new Set(records.filter((record) => record.file === file))
  const found = new Map<Entry, IssueRecord>()
  const match = (fits: (entry: Entry, record: IssueRecord) => boolean) => {
    for (const entry of all.filter((one) => !found.has(one))) {
      const record = [...unclaimed].find((one) => fits(entry, one))
      if (!record) continue
      unclaimed.delete(record)
      found.set(entry, Object.assign(record, keptOf(entry)))
    }
  }
  const hasTitle = ({ title }: Entry, record: IssueRecord) =>
    title === record.title || folded(title) === folded(record.title)
  match((entry, record) => hasTitle(entry, record) && keptOf(entry).seen.groups === record.seen?.groups)
  match((entry, record) => hasTitle(entry, record) && !isRecurrence(entry, record))
  // The work on an issue must not pass to another that has merely taken its place in a new list.
  const hasWork = ({ number }: IssueRecord) => pulls.some(({ closes }) => closes === number)
  const hasPlace = (entry: Entry, record: IssueRecord) =>
    entry.label !== null && entry.label === record.label && (!hasWork(record) || isAlike(entry, record))
  match((entry, record) => !record.closed && entry.id === record.id && (entry.id !== null || hasPlace(entry, record)))

  const add = (entry: Entry, number: number) => {
    const record = { number, file, ...keptOf(entry), closed: false, remarks: [] }
    records.push(record)
    found.set(entry, record)
    return record
  }
  for (const entry of entries) {
    const { label } = entry
    if (!found.has(entry) && label && !records.some(({ number }) => number === label)) add(entry, label)
  }
  // What is set aside gets a number only once an issue depends on it.
  const recordOf = (entry: Entry) => found.get(entry) ?? add(entry, latestNumber(records) + 1)
  for (const entry of entries) recordOf(entry)
  return recordOf
}

const digestOf = (text: string) => sha256(text.trim()).slice(0, 12)

function keptOf({ title, label, id, body, groups }: Entry) {
  return { title, label, id, seen: { body: digestOf(body), groups: digestOf(groups.join('\n')) } }
}

/** Such as "Update dependencies", written afresh for the next milestone. */
function isRecurrence(entry: Entry, { closed, seen }: IssueRecord): boolean {
  if (!closed || !seen || entry.done || entry.aside) return false
  const now = keptOf(entry).seen
  return now.body !== seen.body && now.groups !== seen.groups
}

function isAlike({ title, body }: Entry, record: IssueRecord): boolean {
  const before = termsOf(record.title)
  return (
    termsOf(title).some((term) => before.includes(term)) || (body.trim() !== '' && digestOf(body) === record.seen?.body)
  )
}
