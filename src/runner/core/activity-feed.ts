import pLimit from 'p-limit'
import type { Client } from '../../client/client.ts'
import type { SessionEvent } from '../../harnesses/harness.ts'
import { drained } from '../../lib/queues.ts'
import { clip, oneLine, storable } from '../../lib/text.ts'
import type { ActivityKind } from '../../protocol/core/records.ts'
import { maskSecrets } from '../../protocol/core/secrets.ts'
import type { Claimed } from '../../protocol/hosting.ts'

const FLUSH_MS = 200
const ENTRIES_PER_CALL = 50
const ENTRY_CHARACTERS = 2000

/** Sends what an agent does to the hub in batches. It is a view, not the record: what cannot be sent is dropped. */
export class ActivityFeed {
  readonly #client: Client
  readonly #entries: { kind: ActivityKind; text: string }[] = []
  readonly #queue = pLimit(1)
  #timer: NodeJS.Timeout | undefined

  constructor(client: Client) {
    this.#client = client
  }

  add(kind: ActivityKind, text: string): void {
    this.#entries.push({ kind, text: storable(clip(maskSecrets(text), ENTRY_CHARACTERS)) })
    if (this.#entries.length >= ENTRIES_PER_CALL) void this.flush()
    else this.#timer ??= setTimeout(() => void this.flush(), FLUSH_MS).unref()
  }

  addWakes(deliveries: Claimed['deliveries']): void {
    for (const { message, intent } of deliveries) {
      this.add('wake', `${message.id} (${intent}) from ${message.author}: ${oneLine(maskSecrets(message.text), 200)}`)
    }
  }

  observe(event: SessionEvent): void {
    const entry = entryFor(event)
    if (entry) this.add(...entry)
  }

  async flush(): Promise<void> {
    clearTimeout(this.#timer)
    this.#timer = undefined
    const entries = this.#entries.splice(0)
    if (entries.length === 0) return drained(this.#queue)
    await this.#queue(() => this.#client.call('activity.append', { entries })).catch(() => undefined)
  }
}

function entryFor(event: SessionEvent): [ActivityKind, string] | undefined {
  switch (event.type) {
    case 'text':
      return ['text', event.text]
    case 'tool-call':
      return ['tool', event.summary]
    case 'tool-result':
      return ['result', event.failed ? `failed: ${event.text}` : event.text]
    case 'denied':
      return ['denied', `${event.summary} (${event.reason})`]
    case 'permission-asked':
      return ['status', `Asks for approval of ${event.summary}`]
    case 'self-started':
      return ['wake', 'The harness started a turn by itself']
    case 'compacted':
      return ['status', 'Context compacted']
    case 'turn-ended':
      if (event.outcome.kind === 'interrupted') return ['status', 'Turn interrupted']
      return ['status', event.outcome.kind === 'failed' ? `Turn failed: ${event.outcome.error}` : 'Turn ended']
    case 'exited':
      return ['status', event.reason]
    case 'skill-used':
      return ['status', `Uses the skill ${event.name}`]
    case 'usage':
    case 'usage-so-far':
    case 'plan':
    case 'received':
    case 'permission-withdrawn':
      return undefined
  }
}
