import { appendFileSync, existsSync, readFileSync, statSync } from 'node:fs'
import { relative, resolve } from 'node:path'
import { oneLine } from '../../lib/text.ts'
import { BullpenError, explain, systemCode } from '../../protocol/core/errors.ts'
import { LIMITS } from '../../protocol/core/limits.ts'
import type { Issue, NewIssue, PlannedIssue } from '../forge.ts'
import { markOf } from '../notes.ts'
import { dependenciesOf, type Entry, FOLLOW_UPS, folded, inMilestone, parseBacklog } from './backlog.ts'
import { described, type IssueRecord, issueIn, type Ledger, latestNumber, type Records } from './ledger.ts'

type Numbered = Entry & { record: IssueRecord }

/** The issues of backlog files. The text is the file's; numbers, comments and what a merge closed are the ledger's. */
export class LocalIssues {
  readonly #root: string
  readonly #file: string
  readonly #ledger: Ledger

  constructor(root: string, backlog: string, ledger: Ledger) {
    this.#root = root
    this.#file = relative(root, resolve(root, backlog))
    this.#ledger = ledger
  }

  milestone(name: string): Promise<PlannedIssue[]> {
    return this.#ledger.change((records) => {
      if (!records.milestones.includes(name)) records.milestones.push(name)
      const entries = this.#numbered(records, this.#file)
      return inMilestone(entries, name, this.#file).map((entry) => ({
        ...toIssue(entry),
        dependsOn: dependenciesOf(entry, entries, this.#file).map(({ record }) => record.number),
        trusted: true,
      }))
    })
  }

  all(): Promise<Issue[]> {
    return this.#ledger.change((records) => this.#numbered(records, this.#file).map(toIssue))
  }

  /** An issue is looked for in the file that it came from, which need not be this forge's. */
  get(numbers: number[]): Promise<(Issue | BullpenError)[]> {
    return this.#ledger.change((records) => {
      const files = new Map<string, Numbered[]>()
      return numbers.map((number) => {
        try {
          const file = records.issues.find((record) => record.number === number)?.file ?? this.#file
          if (!files.has(file)) files.set(file, this.#numbered(records, file))
          const entry = files.get(file)?.find(({ record }) => record.number === number)
          return entry ? toIssue(entry) : new BullpenError('not_found', `${file} has no issue ${number}.`)
        } catch (error) {
          return BullpenError.from(error)
        }
      })
    })
  }

  async close(number: number): Promise<void> {
    await this.#ledger.change((records) => {
      issueIn(records, number).closed = true
    })
  }

  /** The one change that is ever made to a backlog, and only at its end. */
  async file({ key, title, body }: NewIssue): Promise<number> {
    const path = resolve(this.#root, this.#file)
    const text = existsSync(path) ? this.#read(this.#file) : ''
    const mark = markOf(key)
    if (!text.includes(mark)) {
      const hasSection = text.match(/^#+ .*/gm)?.at(-1) === `## ${FOLLOW_UPS}`
      const lines = [...body.trim().split(/\r?\n/), mark].map((line) => `  ${line}`.trimEnd())
      const addition = [
        hasSection ? '' : `\n## ${FOLLOW_UPS}\n`,
        `- [ ] ${oneLine(title, 200) || 'Follow-up'}`,
        ...lines,
        '',
      ]
      appendFileSync(path, addition.join(text.includes('\r\n') ? '\r\n' : '\n'), { flush: true })
    }
    const filed = (await this.all()).find((issue) => issue.body.includes(mark))
    if (filed) return filed.number
    const message = `The follow-up was added to ${this.#file}, but does not read as an issue there.`
    throw new BullpenError('invalid_input', message, 'Look for a code block that is not closed.')
  }

  #numbered(records: Records, file: string): Numbered[] {
    return withNumbers(parseBacklog(this.#read(file), records.milestones), records.issues, file)
  }

  #read(file: string): string {
    const path = resolve(this.#root, file)
    try {
      const stats = statSync(path)
      if (!stats.isFile()) throw new Error('it is not a regular file.')
      if (stats.size > LIMITS.settingsFileBytes) throw new Error('it is over the limit of 1 MiB.')
      return new TextDecoder('utf-8', { fatal: true }).decode(readFileSync(path))
    } catch (error) {
      if (systemCode(error) === 'ENOENT')
        throw new BullpenError('not_found', `There is no backlog at ${path}.`, 'Write one, or name it with --backlog.')
      const hint = error instanceof TypeError ? 'Save it as UTF-8.' : null
      throw new BullpenError('invalid_input', `Cannot read the backlog ${path}: ${explain(error)}`, hint)
    }
  }
}

/**
 * Gives each entry its record, adding those that are new. An issue keeps its number when others are inserted, and an
 * open one with a number in the file also when it is reworded. No number is used twice, since branches are named by it.
 */
function withNumbers(entries: Entry[], records: IssueRecord[], file: string): Numbered[] {
  const unclaimed = new Set(records.filter((record) => record.file === file))
  const found = new Map<Entry, IssueRecord>()
  const match = (fits: (entry: Entry, record: IssueRecord) => boolean) => {
    for (const entry of entries.filter((one) => !found.has(one))) {
      const record = [...unclaimed].find((one) => fits(entry, one))
      if (!record) continue
      unclaimed.delete(record)
      found.set(entry, Object.assign(record, { title: entry.title, label: entry.label }))
    }
  }
  match((entry, record) => entry.title === record.title || folded(entry.title) === folded(record.title))
  match((entry, record) => entry.label !== null && entry.label === record.label && !record.closed)

  const add = (entry: Entry, number: number) => {
    const record = { number, file, label: entry.label, title: entry.title, closed: false, remarks: [] }
    records.push(record)
    found.set(entry, record)
    return record
  }
  for (const entry of entries) {
    const { label } = entry
    if (!found.has(entry) && label && !records.some(({ number }) => number === label)) add(entry, label)
  }
  return entries.map((entry) => ({ ...entry, record: found.get(entry) ?? add(entry, latestNumber(records) + 1) }))
}

function toIssue({ body, done, record }: Numbered): Issue {
  return { ...described(record), body, state: done || record.closed ? 'closed' : 'open' }
}
