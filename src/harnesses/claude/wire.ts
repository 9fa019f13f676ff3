import { z } from 'zod'

// Only the fields that we use. Lines of any other shape are ignored.

export const ToolInput = z.record(z.string(), z.unknown())
export type ToolInput = z.infer<typeof ToolInput>

const Block = z.union([
  z.object({ type: z.literal('text'), text: z.string() }),
  z.object({ type: z.literal('tool_use'), id: z.string(), name: z.string(), input: ToolInput }),
  z.object({
    type: z.literal('tool_result'),
    tool_use_id: z.string(),
    content: z.unknown().optional(),
    is_error: z.boolean().nullish(),
  }),
  z.unknown().transform(() => ({ type: 'other' as const })),
])

export const ControlRequest = z.discriminatedUnion('subtype', [
  z.object({
    subtype: z.literal('can_use_tool'),
    tool_name: z.string(),
    input: ToolInput,
    tool_use_id: z.string().optional(),
    decision_reason_type: z.string().nullish(),
  }),
  z.object({
    subtype: z.literal('hook_callback'),
    input: z.object({
      tool_name: z.string(),
      tool_input: ToolInput,
      tool_use_id: z.string().optional(),
      cwd: z.string().optional(),
    }),
  }),
])

const ModelUsage = z.object({
  inputTokens: z.number(),
  outputTokens: z.number(),
  cacheReadInputTokens: z.number(),
  cacheCreationInputTokens: z.number(),
  costUSD: z.number().nullish(),
})

const Result = z.object({
  type: z.literal('result'),
  subtype: z.string(),
  is_error: z.boolean(),
  result: z.string().optional(),
  errors: z.array(z.string()).optional(),
  structured_output: z.unknown().optional(),
  api_error_status: z.number().nullish(),
  model_usage_since_last_result: z.record(z.string(), ModelUsage).catch({}),
})

/** The counts of one model call. A later line about the same call has only those that have grown. */
export const CallUsage = z.object({
  input_tokens: z.number().nullish(),
  output_tokens: z.number().nullish(),
  cache_read_input_tokens: z.number().nullish(),
  cache_creation_input_tokens: z.number().nullish(),
})

const PlanWindow = z.object({ utilization: z.number(), resetsAt: z.number().nullish() })

export const RateLimit = z.object({
  status: z.string(),
  resetsAt: z.number().nullish(),
  rateLimitType: z.string().nullish(),
  utilization: z.number().nullish(),
  isUsingOverage: z.boolean().nullish(),
  unifiedWindows: z.record(z.string(), PlanWindow.nullable().catch(null)).nullish().catch(null),
})

/** `claude auth status` has `authMethod`, and a session's first answer has `tokenSource`. */
export const Account = z.object({
  loggedIn: z.boolean().nullish(),
  authMethod: z.string().nullish(),
  tokenSource: z.string().nullish(),
  apiKeySource: z.string().nullish(),
  apiProvider: z.string().nullish(),
  subscriptionType: z.string().nullish(),
})

export const Initialized = z.object({
  account: Account.catch({}),
  models: z.array(z.object({ value: z.string(), resolvedModel: z.string().nullish() })).catch([]),
})

export const Line = z.discriminatedUnion('type', [
  z.object({
    type: z.enum(['assistant', 'user']),
    message: z.object({
      content: z.array(Block),
      id: z.string().nullish(),
      model: z.string().nullish(),
      usage: CallUsage.nullish().catch(null),
    }),
    parent_tool_use_id: z.string().nullish(),
    is_api_error_message: z.boolean().nullish(),
    error: z.unknown().optional(),
  }),
  z.object({
    type: z.literal('stream_event'),
    event: z.object({
      type: z.literal('message_delta'),
      delta: z.object({ stop_reason: z.string().nullish() }),
      usage: CallUsage,
    }),
    parent_tool_use_id: z.null().optional(),
  }),
  z.object({ type: z.literal('command_lifecycle'), command_uuid: z.string(), state: z.string() }),
  z.object({
    type: z.literal('system'),
    subtype: z.string(),
    tool_name: z.string().optional(),
    tool_use_id: z.string().optional(),
    message: z.unknown().optional(),
    tasks: z.array(z.object({ task_id: z.string() })).optional(),
    error_status: z.number().nullish(),
    retry_delay_ms: z.number().optional(),
  }),
  z.object({
    type: z.literal('rate_limit_event'),
    rate_limit_info: RateLimit,
  }),
  z.object({ type: z.literal('control_request'), request_id: z.string(), request: z.unknown() }),
  z.object({ type: z.literal('control_cancel_request'), request_id: z.string() }),
  z.object({
    type: z.literal('control_response'),
    response: z.object({ request_id: z.string(), response: z.unknown().optional(), error: z.string().optional() }),
  }),
  Result,
])

export const PreCompact = z.object({ callback_id: z.literal('keep') })
export const ContextUsage = z.object({ totalTokens: z.number(), maxTokens: z.number().nullish() })
export const ServersSet = z.object({ errors: z.record(z.string(), z.string()).default({}) })

export type Line = z.infer<typeof Line>
export type Block = z.infer<typeof Block>
export type Result = z.infer<typeof Result>
export type Account = z.infer<typeof Account>
export type CallUsage = z.infer<typeof CallUsage>
export type RateLimit = z.infer<typeof RateLimit>
