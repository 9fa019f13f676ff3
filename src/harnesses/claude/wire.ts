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
    input: z.object({ tool_name: z.string(), tool_input: ToolInput, tool_use_id: z.string().optional() }),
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

export const Line = z.discriminatedUnion('type', [
  z.object({
    type: z.enum(['assistant', 'user']),
    message: z.object({ content: z.array(Block) }),
    is_api_error_message: z.boolean().nullish(),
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
    rate_limit_info: z.object({ status: z.string(), resetsAt: z.number().nullish() }),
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
