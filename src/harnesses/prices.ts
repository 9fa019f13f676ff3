import type { Usage } from '../protocol/core/usage.ts'

/** A typical model call of an agent, by which models are compared. */
const TYPICAL = { inputTokens: 10_000, outputTokens: 500, cacheReadTokens: 0, cacheWriteTokens: 0 }

/** What these tokens cost at list price, from the table that comes with `genai-prices`. Nothing is fetched. */
export async function estimateCost(usage: Omit<Usage, 'costUsd'>, model: string): Promise<number | null> {
  const { calcPrice } = await import('@pydantic/genai-prices')
  const tokens = {
    input_tokens: usage.inputTokens + usage.cacheReadTokens + usage.cacheWriteTokens,
    output_tokens: usage.outputTokens,
    cache_read_tokens: usage.cacheReadTokens,
    cache_write_tokens: usage.cacheWriteTokens,
  }
  for (const name of withForerunners(model.replace(/^.*\/|\[.*\]$/g, ''))) {
    const price = calcPrice(tokens, name)
    if (price) return price.total_price
  }
  return null
}

/** A model that is newer than the table is priced as the one before it: 6.2, then 6.1, then 6. */
function withForerunners(model: string): string[] {
  const [, start, mark, minor = '0', end] = /^(.*?\d)([.-])(\d{1,2})(?!\d)(.*)$/.exec(model) ?? []
  if (!start) return [model]
  const earlier = Array.from({ length: Number(minor) }, (_, back) => `${start}${mark}${Number(minor) - back - 1}${end}`)
  return [model, ...earlier, `${start}${end}`]
}

/** The name of the cheapest of the models that a harness offers, if any has a price. `model` is what a name stands for. */
export async function cheapest(offered: { name: string; model: string }[]): Promise<string | undefined> {
  const priced = await Promise.all(
    offered.map(async (one) => ({ ...one, cost: await estimateCost(TYPICAL, one.model) })),
  )
  return priced.filter(({ cost }) => cost).sort((a, b) => Number(a.cost) - Number(b.cost))[0]?.name
}
