import { z } from 'zod'

const Tokens = z.int().min(0)

/** What a model was paid in. The four counts do not overlap. */
export const Usage = z.object({
  inputTokens: Tokens.describe('Input that was neither read from the cache nor written to it'),
  outputTokens: Tokens,
  cacheReadTokens: Tokens,
  cacheWriteTokens: Tokens,
  costUsd: z.number().min(0).nullable().describe('Null where it is not known'),
})

export type Usage = z.infer<typeof Usage>

export const PlanWindow = z.object({
  name: z.string().max(100).describe('Such as "five-hour" or "weekly"'),
  usedPercent: z.number(),
  resetsAtMs: z.number().nullable(),
})

/** A subscription's limits, as its harness last reported them. */
export const PlanUse = z.object({
  windows: z.array(PlanWindow).max(20),
  onCredits: z.boolean().describe('Whether the plan is used up, and work is being paid for on top of it'),
})

export type PlanWindow = z.infer<typeof PlanWindow>
export type PlanUse = z.infer<typeof PlanUse>
