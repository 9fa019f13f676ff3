import type { SessionEvent } from '../harness.ts'
import { CallMeter } from './meter.ts'
import type { CallUsage, Line } from './wire.ts'

/** Counts a turn's model calls as they end, since Claude Code gives its own sum only with the result. */
export class UsageSoFar {
  readonly #meter = new CallMeter()
  #streaming: { id: string; model: string | null; usage: CallUsage; isAnswer: boolean } | undefined

  take(line: Line): SessionEvent | undefined {
    if (line.type === 'stream_event') {
      const call = this.#streaming
      this.#streaming = undefined
      // The result follows the last call at once, and has the real cost.
      if (!call || call.isAnswer || line.event.delta.stop_reason === 'end_turn') return undefined
      const given = Object.entries(line.event.usage).filter(([, tokens]) => tokens)
      return this.#count(call.id, call.model, { ...call.usage, ...Object.fromEntries(given) })
    }
    if (line.type !== 'assistant') return undefined
    const { id, model = null, usage, content } = line.message
    if (!id || !usage || line.is_api_error_message) return undefined
    // A sub-agent's calls are not streamed.
    if (line.parent_tool_use_id) return this.#count(id, model, usage)
    const isAnswer = content.some((block) => block.type === 'tool_use' && block.name === 'StructuredOutput')
    this.#streaming = { id, model, usage, isAnswer }
    return undefined
  }

  #count(id: string, model: string | null, given: CallUsage): SessionEvent | undefined {
    const usage = this.#meter.take(id, given)
    return usage && { type: 'usage-so-far', usage, model }
  }
}
