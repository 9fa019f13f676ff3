import pLimit from 'p-limit'
import type { SessionEvent } from '../../../harnesses/harness.ts'
import { drained } from '../../../lib/queues.ts'
import { within } from '../../../lib/signals.ts'
import { oneLine, storable } from '../../../lib/text.ts'
import { explain } from '../../../protocol/core/errors.ts'
import { maskSecrets } from '../../../protocol/core/secrets.ts'
import type { Usage } from '../../../protocol/core/usage.ts'
import { RECORD_LIMITS, type TurnEntry } from '../../../protocol/features/turn-records/index.ts'
import type { AgentContext, RunnerFeature, SessionHooks } from '../../core/feature.ts'

const FLUSH_MS = 500
/** Even as JSON that escapes every character, these and one more entry fit into a request. */
const BATCH = { characters: 50_000, entries: 200 }

/** Sends the whole of each turn to the hub, behind the turn, so that no wake waits for it. */
export const turnRecords: RunnerFeature = { session: recorder }

function recorder({ hub, machine }: AgentContext): SessionHooks {
  const sending = pLimit(1)
  let batch: { turnId: string; entries: TurnEntry[]; usages: Usage[] } | undefined
  let characters = 0
  let timer: NodeJS.Timeout | undefined

  function flush(): Promise<unknown> {
    clearTimeout(timer)
    timer = undefined
    characters = 0
    const full = batch
    if (!full || full.entries.length + full.usages.length === 0) return drained(sending)
    batch = { turnId: full.turnId, entries: [], usages: [] }
    return sending(() => hub('turns.record', { ...full, key: crypto.randomUUID() })).catch((error: unknown) =>
      machine.log.warn({ reason: explain(error) }, 'a part of a turn was not recorded'),
    )
  }

  function add(entry: TurnEntry | undefined, usage?: Usage): void {
    if (!batch || !(entry || usage)) return
    if (usage) batch.usages.push(usage)
    if (entry) {
      const text = bounded(entry.text)
      batch.entries.push({
        ...entry,
        title: maskSecrets(oneLine(storable(entry.title), 400)),
        text,
        callId: entry.callId?.slice(0, 200) || undefined,
      })
      characters += text.length
    }
    if (characters > BATCH.characters || batch.entries.length + batch.usages.length > BATCH.entries) void flush()
    else timer ??= setTimeout(flush, FLUSH_MS).unref()
  }

  let isInTurn = false
  return {
    onTurnStarted(turnId) {
      void flush()
      batch = { turnId, entries: [], usages: [] }
      isInTurn = true
    },
    onHanded: (text) => add({ kind: 'told', title: '', text }),
    observe(event) {
      // What a person does in their terminal between the team's turns is their own.
      if (isInTurn) add(entryFor(event), event.type === 'usage' ? event.usage : undefined)
      if (event.type === 'turn-ended' && !event.more) isInTurn = false
    },
    close: async () => void (await within(FLUSH_MS * 4, flush())),
  }
}

function bounded(whole: string): string {
  const half = RECORD_LIMITS.entryCharacters / 2
  const text = maskSecrets(whole)
  const gap = text.length - 2 * half
  return storable(gap > 0 ? `${text.slice(0, half)}\n[${gap} characters left out]\n${text.slice(-half)}` : text)
}

function entryFor(event: SessionEvent): TurnEntry | undefined {
  const status = (title: string, failed = false) => ({ kind: 'status', title, text: '', failed }) as const
  switch (event.type) {
    case 'text':
      return { kind: 'text', title: '', text: event.text }
    case 'tool-call':
      return {
        kind: event.diff ? 'edit' : 'tool',
        title: event.summary,
        text: event.diff ?? event.input ?? '',
        callId: event.callId,
      }
    case 'tool-result':
      return { kind: 'result', title: '', text: event.text, callId: event.callId, failed: event.failed }
    case 'denied':
      return status(`Refused: ${event.summary} (${event.reason})`, true)
    case 'permission-asked':
      return status(`Asked for approval of ${event.summary}`)
    case 'compacted':
      return status('Context compacted')
    case 'exited':
      return status(event.reason, true)
    case 'turn-ended':
      if (event.outcome.kind === 'completed') return status('Turn ended')
      return status(event.outcome.kind === 'failed' ? `Turn failed: ${event.outcome.error}` : 'Turn interrupted', true)
    default:
      return undefined
  }
}
