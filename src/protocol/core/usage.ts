import { z } from 'zod'

const Tokens = z.int().min(0)

/** What a model was paid in. The four counts do not overlap. */
export const Usage = z.object({
  inputTokens: Tokens.describe('Input that was neither read from the cache nor written to it'),
  outputTokens: Tokens,
  cacheReadTokens: Tokens,
  cacheWriteTokens: Tokens,
  costUsd: z.number().min(0).nullable().describe('Only where the harness reports it'),
})

export type Usage = z.infer<typeof Usage>
