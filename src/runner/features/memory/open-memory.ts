import { randomUUID } from 'node:crypto'
import pLimit from 'p-limit'
import { drained } from '../../../lib/queues.ts'
import { within } from '../../../lib/signals.ts'
import { inert } from '../../../lib/text.ts'
import type { Memory } from '../../../memory/memory.ts'
import { entryFor } from '../../../memory/profile.ts'
import { type Passage, passagesFor, relevant } from '../../../memory/recall.ts'
import type { Seen } from '../../../memory/seen.ts'
import { quote } from '../../../protocol/core/envelope.ts'
import { OPERATOR_PROFILE, type Preference } from '../../../protocol/features/memory/memory.ts'
import { type BriefingContext, subjectOf } from '../../core/briefing.ts'
import type { AgentContext } from '../../core/feature.ts'
import { whoseOf } from './whose.ts'

/** A wake waits this long for a large memory's first indexing, and then recalls from what has been indexed. */
const INDEXING_MS = 3000

/** A memory that one session has open. */
export class OpenMemory {
  readonly #machine: AgentContext['machine']
  readonly #memberId: string
  readonly #memory: Memory
  readonly #commits = pLimit(1)
  #preferences: Preference[] | undefined

  constructor(agent: AgentContext) {
    const { machine, memberId } = agent
    this.#machine = machine
    this.#memberId = memberId
    this.#memory = machine.memories.open(whoseOf(agent), machine.settings.memoryFileCharacters)
  }

  get seen(): Seen {
    return this.#machine.memories.seenBy(this.#memberId, this.#memory)
  }

  /** What the context lacks for this wake. It starts no process. */
  async brief({ hub, prompts, wake }: BriefingContext): Promise<string[]> {
    const { memoryRecallFiles, memoryBudgetCharacters } = this.#machine.settings
    const { catalogue } = this.#memory
    const spoken = wake.deliveries.map(({ message }) => message).filter(({ authorKind }) => authorKind === 'human')
    const [{ owners, speakers }] = await Promise.all([
      wake.preferences ?? hub('memory.preferences', { speakers: spoken.map(({ authorId }) => authorId) }),
      within(INDEXING_MS, catalogue.refresh()),
    ])
    this.#preferences = owners
    const system = catalogue
      .system()
      .map((note) => (note.path === OPERATOR_PROFILE ? this.#memory.profileWith(note, owners) : note))
    const passages = passagesFor(
      system,
      relevant(catalogue, subjectOf(wake), memoryRecallFiles),
      this.seen,
      memoryBudgetCharacters,
    )
    const theirs = this.#newsOf(
      speakers,
      spoken.map(({ author }) => author),
    )
    return [
      ...(passages.length > 0 ? [prompts('learning/memory', { files: passages.map(show).join('\n') })] : []),
      ...(theirs.length > 0 ? [prompts('learning/speakers', { preferences: inert(theirs.join('\n')) })] : []),
    ]
  }

  /** Commits the preferences that the last briefing found new, if any. Nobody waits for it. */
  copyPreferences(): void {
    const preferences = this.#preferences?.filter(({ id }) => !this.#machine.memories.erasedPreferences.has(id))
    this.#preferences = undefined
    if (preferences) this.#inBackground(() => this.#memory.copyPreferences(preferences))
  }

  /** The same for edits by hand. */
  pickUp(): void {
    if (this.#memory.catalogue.touched) this.#inBackground(() => this.#memory.pickUp())
  }

  async close(): Promise<void> {
    await drained(this.#commits)
    this.seen.clear()
    await this.#machine.memories.release(this.#memory)
  }

  #inBackground(work: () => Promise<void>): void {
    this.#commits(work).catch((error: unknown) => {
      this.#machine.log.warn({ err: error, memory: this.#memory.directory }, 'memory was not committed')
    })
  }

  /** Those who are not owners have no place in the profile. Their preferences are given when they speak. */
  #newsOf(preferences: Preference[], names: string[]): string[] {
    return [...new Set(names)].flatMap((name) => {
      const text = preferences.flatMap((one) => (one.person === name ? entryFor(one) : [])).join('\n')
      const { added, removed } = this.seen.news(`@${name}`, text)
      this.seen.set(`@${name}`, text)
      return [...added, ...removed.map(withdrawn)]
    })
  }
}

function withdrawn(line: string): string {
  return `No longer holds: ${line}`
}

/** As with messages, a tag that the text could not have known keeps it from passing for anything else. */
function show({ path, description, text, removed, cut }: Passage): string {
  const tag = `memory-${randomUUID().slice(0, 8)}`
  const attributes = [
    `path=${quote(path)}`,
    !removed && !text.includes(description) && `about=${quote(description)}`,
    removed && 'shows="what has changed"',
    cut && 'cut="older text is left out: consolidate this file"',
  ]
  const body = [text, ...(removed ?? []).map(withdrawn)].filter(Boolean).join('\n')
  return `<${tag} ${attributes.filter(Boolean).join(' ')}>\n${inert(body)}\n</${tag}>`
}
