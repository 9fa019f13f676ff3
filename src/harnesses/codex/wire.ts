import { z } from 'zod'

// Only the fields that we use. Messages of any other shape are ignored.

export const Envelope = z.object({
  id: z.union([z.string(), z.number()]).optional(),
  method: z.string().optional(),
  params: z.unknown().optional(),
  result: z.unknown().optional(),
  error: z.object({ message: z.string() }).optional(),
})

const Changes = z.array(
  z.object({
    path: z.string(),
    diff: z.string().default(''),
    kind: z.object({ type: z.string().optional(), move_path: z.string().nullish() }).optional(),
  }),
)

export const Item = z.discriminatedUnion('type', [
  z.object({ type: z.literal('userMessage'), clientId: z.string().nullish() }),
  z.object({ type: z.literal('agentMessage'), text: z.string(), phase: z.string().nullish() }),
  z.object({ type: z.literal('plan'), text: z.string() }),
  z.object({ type: z.literal('contextCompaction') }),
  z.object({
    type: z.literal('commandExecution'),
    id: z.string(),
    command: z.string(),
    cwd: z.string().nullish(),
    status: z.string(),
    aggregatedOutput: z.string().nullish(),
  }),
  z.object({ type: z.literal('fileChange'), id: z.string(), changes: Changes, status: z.string() }),
  z.object({
    type: z.literal('mcpToolCall'),
    id: z.string(),
    server: z.string(),
    tool: z.string(),
    arguments: z.unknown().optional(),
    status: z.string(),
    result: z.object({ content: z.array(z.object({ text: z.string().optional() })) }).nullish(),
    error: z.object({ message: z.string() }).nullish(),
  }),
])

export const Turn = z.object({
  id: z.string(),
  status: z.string(),
  error: z.object({ message: z.string(), codexErrorInfo: z.unknown().optional() }).nullish(),
})

/** The input includes what was read from the cache and written to it. */
const Tokens = z.object({
  totalTokens: z.number(),
  inputTokens: z.number(),
  cachedInputTokens: z.number().default(0),
  cacheWriteInputTokens: z.number().default(0),
  outputTokens: z.number(),
})
const TokenUsage = z.object({ total: Tokens, last: Tokens, modelContextWindow: z.number().nullish() })
const LimitWindow = z
  .object({ usedPercent: z.number(), windowDurationMins: z.number().nullish(), resetsAt: z.number().nullish() })
  .nullish()

const RateLimits = z.object({
  primary: LimitWindow,
  secondary: LimitWindow,
  /** Set for a limit that one model has to itself. */
  normalModelSlug: z.string().nullish(),
  credits: z.object({ hasCredits: z.boolean() }).nullish(),
})

function notification<M extends string, S extends z.ZodRawShape>(method: M, shape: S) {
  return z.object({ method: z.literal(method), params: z.object({ threadId: z.string().optional(), ...shape }) })
}

export const Notification = z.discriminatedUnion('method', [
  notification('turn/started', { turn: Turn }),
  notification('turn/completed', { turn: Turn }),
  notification('item/started', { item: Item }),
  notification('item/completed', { item: Item }),
  notification('serverRequest/resolved', { requestId: z.union([z.string(), z.number()]) }),
  notification('thread/tokenUsage/updated', {
    turnId: z.string().nullish(),
    tokenUsage: TokenUsage,
  }),
  notification('account/rateLimits/updated', {
    rateLimits: RateLimits,
  }),
  notification('skills/changed', {}),
  notification('item/autoApprovalReview/completed', {
    review: z.object({ status: z.string(), rationale: z.string().nullish() }),
    action: z.unknown(),
  }),
])

export const RequestParams = z.object({
  itemId: z.string().nullish(),
  command: z.string().nullish(),
  cwd: z.string().nullish(),
  reason: z.string().nullish(),
  permissions: z.unknown().optional(),
  serverName: z.string().nullish(),
  questions: z
    .array(
      z.object({
        id: z.string(),
        question: z.string(),
        options: z.array(z.object({ label: z.string(), description: z.string().optional() })).nullish(),
      }),
    )
    .nullish(),
  _meta: z
    .object({
      codex_approval_kind: z.string().nullish(),
      tool_name: z.string().nullish(),
      tool_params: z.unknown().optional(),
    })
    .nullish(),
})

export const Account = z.object({
  account: z.object({ type: z.string(), planType: z.string().nullish() }).nullish(),
  requiresOpenaiAuth: z.boolean(),
})

export const Models = z.object({ data: z.array(z.object({ model: z.string() })) })

/** What a company's managed settings allow. Null is everything. */
export const Requirements = z.object({
  requirements: z
    .object({
      allowedApprovalPolicies: z.array(z.unknown()).nullish(),
      allowedApprovalsReviewers: z.array(z.string()).nullish(),
    })
    .nullish(),
})
export const ThreadOpened = z.object({
  thread: z.object({ id: z.string() }),
  model: z.string(),
  reasoningEffort: z.string().nullish(),
  collaborationMode: z.object({ mode: z.string() }).nullish(),
})
export const TurnStarted = z.object({ turn: Turn })
export const BackgroundTerminals = z.object({ data: z.array(z.object({ itemId: z.string(), processId: z.string() })) })
export const Skills = z.object({ data: z.array(z.object({ skills: z.array(z.object({ name: z.string() })) })) })
const Profile = z.object({
  extends: z.string().nullish(),
  filesystem: z.record(z.string(), z.unknown()).nullish(),
  network: z.object({ enabled: z.boolean().nullish(), domains: z.record(z.string(), z.string()).nullish() }).nullish(),
})
export const UserConfig = z.object({
  config: z.object({
    mcp_servers: z.record(z.string(), z.unknown()).nullish(),
    developer_instructions: z.string().nullish(),
    model_provider: z.string().nullish(),
    default_permissions: z.string().nullish(),
    permissions: z.record(z.string(), Profile).nullish(),
    shell_environment_policy: z.object({ exclude: z.array(z.string()).nullish() }).nullish(),
    sandbox_workspace_write: z
      .object({
        writable_roots: z.array(z.string()).optional(),
        network_access: z.boolean().optional(),
      })
      .nullish(),
  }),
})

export type Item = z.infer<typeof Item>
export type ThreadOpened = z.infer<typeof ThreadOpened>
export type Tokens = z.infer<typeof Tokens>
export type Turn = z.infer<typeof Turn>
export type Notification = z.infer<typeof Notification>
export type RequestParams = z.infer<typeof RequestParams>
export type UserConfig = z.infer<typeof UserConfig>['config']
export type Account = z.infer<typeof Account>
export type RateLimits = z.infer<typeof RateLimits>
export type Requirements = z.infer<typeof Requirements>['requirements']
