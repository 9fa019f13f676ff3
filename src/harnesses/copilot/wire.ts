import { z } from 'zod'

// Only the fields that we use. Events of any other shape are ignored.

function event<T extends string, S extends z.ZodRawShape>(type: T, shape: S) {
  return z.object({ type: z.literal(type), agentId: z.string().nullish(), data: z.object(shape) })
}

/** The input includes what was read from the cache and written to it. */
const Tokens = z.object({
  model: z.string().nullish(),
  inputTokens: z.number().catch(0),
  outputTokens: z.number().catch(0),
  cacheReadTokens: z.number().catch(0),
  cacheWriteTokens: z.number().catch(0),
})

export const Event = z.discriminatedUnion('type', [
  event('user.message', { content: z.string() }),
  event('assistant.turn_start', {}),
  event('assistant.message', { content: z.string(), toolRequests: z.array(z.unknown()).nullish() }),
  event('tool.execution_start', { toolCallId: z.string(), toolName: z.string(), arguments: z.unknown().optional() }),
  event('tool.execution_complete', {
    toolCallId: z.string(),
    success: z.boolean(),
    result: z.object({ content: z.string() }).nullish(),
    error: z.object({ message: z.string() }).nullish(),
  }),
  event('session.usage_info', { currentTokens: z.number(), tokenLimit: z.number() }),
  event('assistant.usage', Tokens.shape),
  event('session.compaction_complete', { success: z.boolean(), compactionTokensUsed: Tokens.nullish() }),
  event('session.error', { message: z.string(), errorType: z.string().nullish(), statusCode: z.number().nullish() }),
  // Not `session.idle`, which is put off for as long as a background command runs.
  event('assistant.idle', { aborted: z.boolean().nullish() }),
])

export const Permission = z.looseObject({
  kind: z.string(),
  fullCommandText: z.string().optional(),
  fileName: z.string().optional(),
  diff: z.string().optional(),
  path: z.string().optional(),
  url: z.string().optional(),
  serverName: z.string().optional(),
  toolName: z.string().optional(),
  args: z.unknown().optional(),
  toolArgs: z.unknown().optional(),
  hookMessage: z.string().optional(),
  managedApprovalRequired: z.boolean().optional(),
  requestSandboxBypass: z.boolean().optional(),
})

export const ToolInput = z
  .looseObject({
    command: z.string().optional().catch(undefined),
    path: z.string().optional().catch(undefined),
    paths: z
      .union([z.string(), z.array(z.string())])
      .optional()
      .catch(undefined),
  })
  .catch({})

export type Event = z.infer<typeof Event>
export type Tokens = z.infer<typeof Tokens>
export type Permission = z.infer<typeof Permission>
