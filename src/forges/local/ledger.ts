import { z } from 'zod'
import { BullpenError } from '../../protocol/core/errors.ts'
import { Check, Remark } from '../../protocol/features/forges/forge.ts'
import type { Repository } from '../git.ts'

const IssueRecord = z.object({
  number: z.int(),
  file: z.string(),
  label: z.int().nullable(),
  id: z.string().nullable().default(null),
  title: z.string(),
  /** Digests of its text and of the headings that it stood under, when it was last seen. */
  seen: z.object({ body: z.string(), groups: z.string() }).optional(),
  closed: z.boolean(),
  remarks: z.array(Remark),
})

const PullRecord = z.object({
  number: z.int(),
  branch: z.string(),
  base: z.string(),
  head: z.string(),
  title: z.string(),
  body: z.string(),
  closes: z.int().nullable(),
  draft: z.boolean(),
  mergeCommit: z.string().nullable(),
  ci: z.object({ head: z.string(), checks: z.array(Check) }).nullable(),
  remarks: z.array(Remark),
})

const Records = z.object({
  /** The names that milestones were asked for by, which tell a backlog's groups from its issues. */
  milestones: z.array(z.string()).default([]),
  issues: z.array(IssueRecord).default([]),
  pulls: z.array(PullRecord).default([]),
})

export type IssueRecord = z.infer<typeof IssueRecord>
export type PullRecord = z.infer<typeof PullRecord>
export type Records = z.infer<typeof Records>

const REF = 'refs/bullpen/forge'

/** The local forge's records: one JSON blob behind a ref, so that git makes each change atomic across processes. */
export class Ledger {
  readonly #repository: Repository

  constructor(repository: Repository) {
    this.#repository = repository
  }

  async read(): Promise<Records> {
    return (await this.#load()).records
  }

  /** `edit` runs again if another writer came first. */
  async change<T>(edit: (records: Records) => T): Promise<T> {
    for (;;) {
      const { id, records } = await this.#load()
      const before = JSON.stringify(records)
      const result = edit(records)
      const input = JSON.stringify(records)
      if (input === before) return result
      const config = ['core.fsync=loose-object,reference', 'core.filesRefLockTimeout=5000']
      const blob = await this.#repository.run(['hash-object', '-w', '--stdin'], { input, config })
      const update = ['update-ref', REF, blob, id]
      const outcome = await this.#repository.attempt(update, { config })
      if (outcome.code === 0) return result
      if ((await this.#load()).id === id) throw this.#repository.failure(update, outcome)
    }
  }

  async #load(): Promise<{ id: string; records: Records }> {
    const { code, out } = await this.#repository.attempt(['cat-file', '--batch'], { input: `${REF}\n` })
    if (code !== 0) {
      const message = `The local forge needs a git repository, and ${this.#repository.root} is not one.`
      throw new BullpenError('invalid_input', message, 'Run `git init` there, and commit something.')
    }
    const [, id = '', json = '{}'] = /^(\w+) blob \d+\n(.*)/s.exec(out) ?? []
    return { id, records: Records.parse(JSON.parse(json)) }
  }
}

export const issueIn = ({ issues }: Records, number: number) => recordOf(issues, number, 'issue')
export const pullIn = ({ pulls }: Records, number: number) => recordOf(pulls, number, 'pull request')

function recordOf<R extends { number: number }>(records: R[], number: number, noun: string): R {
  const record = records.find((one) => one.number === number)
  if (record) return record
  throw new BullpenError('not_found', `The local forge has no ${noun} ${number}.`)
}

/** What issues and pull requests show alike. Remarks are only ever added, so their number serves as the stamp. */
export function described({ number, title, remarks }: IssueRecord | PullRecord) {
  return { number, title, url: null, labels: [], stamp: `${remarks.length}` }
}

export function latestNumber(records: { number: number }[]): number {
  return Math.max(0, ...records.map(({ number }) => number))
}
