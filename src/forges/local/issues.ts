import { basename, relative, resolve } from 'node:path'
import { BullpenError } from '../../protocol/core/errors.ts'
import type { Issue, LeftOut, MilestoneIssues, NewIssue } from '../forge.ts'
import { markOf } from '../notes.ts'
import { Dependencies } from './backlog/dependencies.ts'
import type { Backlog, BacklogPlace, Entry } from './backlog/entry.ts'
import { addFollowUp, readBacklog } from './backlog/index.ts'
import { inMilestone, isFinished } from './backlog/select.ts'
import { described, type IssueRecord, issueIn, type Ledger, type Records } from './ledger.ts'
import { numbersOf } from './numbers.ts'

/** The issues of backlog files. The text is the file's; numbers, comments and what a merge closed are the ledger's. */
export class LocalIssues {
  readonly #root: string
  readonly #file: string
  readonly #ledger: Ledger
  readonly #secrets: () => string[]

  constructor(root: string, backlog: string, ledger: Ledger, secrets: () => string[]) {
    this.#root = root
    this.#file = relative(root, resolve(root, backlog))
    this.#ledger = ledger
    this.#secrets = secrets
  }

  async milestone(name: string, peek: boolean): Promise<MilestoneIssues> {
    const read = (records: Records) => {
      if (!records.milestones.includes(name)) records.milestones.push(name)
      return this.#chosen(records, (backlog) => inMilestone({ ...backlog, file: this.#file }, name))
    }
    return peek ? read(await this.#ledger.read()) : this.#ledger.change(read)
  }

  issue(number: number): Promise<MilestoneIssues> {
    return this.#ledger.change((records) =>
      this.#chosen(records, ({ entries }, recordOf) => {
        const taken = entries.filter((entry) => !entry.aside && recordOf(entry).number === number)
        if (taken.length > 0) return { taken, leftOut: [] }
        const hint = `\`bullpen milestone start ${basename(this.#file)} --dry-run\` shows their numbers.`
        throw new BullpenError('not_found', `${this.#file} has no issue ${number}.`, hint)
      }),
    )
  }

  #chosen(
    records: Records,
    choose: (backlog: Backlog, recordOf: (entry: Entry) => IssueRecord) => { taken: Entry[]; leftOut: LeftOut[] },
  ): MilestoneIssues {
    const backlog = readBacklog(this.#placeOf(this.#file), records.milestones)
    const recordOf = numbersOf(backlog.entries, records, this.#file)
    const issueOf = (entry: Entry) => toIssue(entry, recordOf(entry))
    const { taken, leftOut } = choose(backlog, recordOf)
    const dependencies = new Dependencies(backlog.entries, this.#file)
    const waits = new Map(taken.map((entry) => [entry, issueOf(entry).state === 'open' ? dependencies.of(entry) : []]))
    const issues = [...waits].map(([entry, others]) => ({
      ...issueOf(entry),
      dependsOn: others.map((other) => recordOf(other).number),
      trusted: true,
    }))
    const others = [...new Set([...waits.values()].flat())].filter((entry) => !waits.has(entry))
    return { issues, leftOut, others: others.map(issueOf) }
  }

  all(): Promise<Issue[]> {
    return this.#ledger.change((records) => this.#issuesIn(records, this.#file))
  }

  /** An issue is looked for in the file that it came from, which need not be this forge's. */
  get(numbers: number[]): Promise<(Issue | BullpenError)[]> {
    return this.#ledger.change((records) => {
      const files = new Map<string, Issue[]>()
      return numbers.map((number) => {
        try {
          const file = records.issues.find((record) => record.number === number)?.file ?? this.#file
          if (!files.has(file)) files.set(file, this.#issuesIn(records, file))
          const issue = files.get(file)?.find((one) => one.number === number)
          return issue ?? new BullpenError('not_found', `${file} has no issue ${number}.`)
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

  async file({ key, title, body }: NewIssue): Promise<number> {
    const mark = markOf(key)
    addFollowUp(this.#placeOf(this.#file), { title, body, mark })
    const filed = (await this.all()).find((issue) => issue.body.includes(mark))
    if (filed) return filed.number
    const message = `The follow-up was added to ${this.#file}, but does not read as an issue there.`
    throw new BullpenError('invalid_input', message, 'Look for a code block that is not closed.')
  }

  #placeOf(file: string): BacklogPlace {
    return { path: resolve(this.#root, file), root: this.#root, secrets: this.#secrets() }
  }

  #issuesIn(records: Records, file: string): Issue[] {
    const { entries } = readBacklog(this.#placeOf(file), records.milestones)
    const numbers = numbersOf(entries, records, file)
    return entries.filter(({ aside }) => !aside).map((entry) => toIssue(entry, numbers(entry)))
  }
}

function toIssue(entry: Entry, record: IssueRecord): Issue {
  return { ...described(record), body: entry.body, state: isFinished(entry) || record.closed ? 'closed' : 'open' }
}
