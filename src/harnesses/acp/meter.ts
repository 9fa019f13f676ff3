import pLimit from 'p-limit'
import { z } from 'zod'
import type { Usage } from '../../protocol/core/usage.ts'
import type { SessionEvent } from '../harness.ts'
import type { SideChannel } from './preset.ts'

/** Not yet a stable part of the protocol. It is taken to cover one prompt. */
const Reported = z.object({
  inputTokens: z.number(),
  outputTokens: z.number(),
  totalTokens: z.number(),
  thoughtTokens: z.number().nullish(),
  cachedReadTokens: z.number().nullish(),
  cachedWriteTokens: z.number().nullish(),
})
const Response = z.object({ usage: Reported })
const GeminiModels = z.object({
  _meta: z.object({ quota: z.object({ model_usage: z.array(z.object({ model: z.string() })) }) }),
})

/** Turns what an agent says about tokens into `usage` events. */
export class Meter {
  readonly #totals: () => ReturnType<SideChannel['totals']> | undefined
  readonly #model: string | null
  readonly #inOrder = pLimit(1)
  #counted: Usage | undefined

  constructor(sessionId: string, model: string | undefined, sideChannel: SideChannel | undefined) {
    this.#totals = () => sideChannel?.totals(sessionId)
    this.#model = model ?? null
  }

  /** A resumed session's totals include what earlier processes have reported. */
  async beforePrompt(): Promise<void> {
    this.#counted ??= (await this.#totals())?.usage
  }

  /** What the running prompt has spent since the last look, so that it counts even if the process is killed. */
  soFar(): Promise<SessionEvent | undefined> {
    return this.#inOrder(async () => {
      const before = this.#counted
      const totals = before && (await this.#totals())
      if (!before || !totals) return undefined
      this.#counted = totals.usage
      return eventOf(difference(totals.usage, before), totals.model ?? this.#model)
    })
  }

  afterPrompt(response: unknown): Promise<SessionEvent | undefined> {
    return this.#inOrder(async () => {
      const reported = Response.safeParse(response).data?.usage
      const before = this.#counted
      const totals = await this.#totals()
      this.#counted = totals?.usage
      const usage = totals && before ? difference(totals.usage, before) : reported && usageOf(reported)
      const named = totals ?? GeminiModels.safeParse(response).data?._meta.quota.model_usage.at(-1)
      return usage && eventOf(usage, named?.model ?? this.#model)
    })
  }
}

function eventOf(usage: Usage, model: string | null): SessionEvent | undefined {
  return Object.values(usage).some(Boolean) ? { type: 'usage', usage, model } : undefined
}

function difference(now: Usage, before: Usage): Usage {
  const more = (kind: keyof Usage) => Math.max(0, (now[kind] ?? 0) - (before[kind] ?? 0))
  return {
    inputTokens: more('inputTokens'),
    outputTokens: more('outputTokens'),
    cacheReadTokens: more('cacheReadTokens'),
    cacheWriteTokens: more('cacheWriteTokens'),
    // A model whose price is not known is said to cost nothing.
    costUsd: more('costUsd') || null,
  }
}

/** Agents differ on whether the input includes what was cached. The total tells. */
function usageOf(reported: z.infer<typeof Reported>): Usage {
  const cacheReadTokens = reported.cachedReadTokens ?? 0
  const cacheWriteTokens = reported.cachedWriteTokens ?? 0
  const outputTokens = reported.outputTokens + (reported.thoughtTokens ?? 0)
  const uncached = reported.totalTokens - outputTokens - cacheReadTokens - cacheWriteTokens
  const inputTokens = Math.max(0, Math.min(reported.inputTokens, uncached))
  return { inputTokens, outputTokens, cacheReadTokens, cacheWriteTokens, costUsd: null }
}
