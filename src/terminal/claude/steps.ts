import { blockEvent } from '../../harnesses/claude/describe.ts'
import { asText } from '../../harnesses/describe.ts'
import type { SessionEvent } from '../../harnesses/harness.ts'
import { orUndefined } from '../../lib/or-undefined.ts'
import { Transcript } from './transcript.ts'

/** Claude Code writes its transcript a little after the fact. */
const WRITTEN_WITHIN_MS = 500

interface Call {
  tool_use_id: string
  tool_name: string
  tool_input: Record<string, unknown>
  cwd: string
}

/** Makes of a terminal's hooks and its transcript the events that a headless session gives. */
export class Steps {
  readonly #emit: (event: SessionEvent) => void
  readonly #running = new Set<string>()
  #transcript: Transcript | undefined

  constructor(emit: (event: SessionEvent) => void) {
    this.#emit = emit
  }

  /** Call it at every hook. */
  meter(path = this.#transcript?.path): void {
    for (const event of orUndefined(() => this.#transcript?.news()) ?? []) this.#emit(event)
    if (path && path !== this.#transcript?.path) this.#transcript = orUndefined(() => new Transcript(path))
  }

  /** Only some tools have a hook before they run. */
  onCall({ tool_use_id: id, tool_name: name, tool_input: input, cwd }: Call): void {
    const event = this.#running.has(id)
      ? undefined
      : blockEvent({ type: 'tool_use', id, name, input }, 'assistant', cwd)
    this.#running.add(id)
    if (event) this.#emit(event)
  }

  onResult(call: Call, result: unknown, failed: boolean): void {
    this.onCall(call)
    this.#running.delete(call.tool_use_id)
    this.#emit({ type: 'tool-result', callId: call.tool_use_id, text: asText(result), failed })
  }

  onTurnEnded(): void {
    this.#running.clear()
    setTimeout(() => this.meter(), WRITTEN_WITHIN_MS).unref()
  }
}
