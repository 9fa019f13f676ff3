import { z } from 'zod'
import { ChannelName, HarnessName, Id, MemberRef, Permissions, Tag, Text, WakePolicy } from './fields.ts'
import { QuietHours } from './quiet-hours.ts'

const Strings = z.record(z.string(), z.string())

export const McpServer = z
  .looseObject({
    url: z.string().optional(),
    headers: Strings.optional(),
    command: z.string().optional(),
    args: z.array(z.string()).optional(),
    env: Strings.optional(),
  })
  .refine(({ url, command }) => url !== undefined || command !== undefined, 'needs a "command" or a "url"')
const McpServers = z
  .record(z.string(), McpServer)
  .refine(
    (servers) => Object.keys(servers).every((name) => /^[\w-]+$/.test(name)),
    'a name may hold only letters, digits, "-" and "_"',
  )

export const Environment = z.record(z.string().regex(/^[A-Za-z_]\w*$/, 'must be the name of a variable'), Text)
export const CacheTtl = z.enum(['5m', '1h'])
export const ParkMinutes = z.number().min(0).max(30_000)

export const Fraction = z.number().min(0).max(1)

/** Who is asked on an agent's behalf. What is left out goes to the owner. */
export const Overseers = z.object({
  permTarget: MemberRef.optional().describe('Who gets its permission requests'),
  askTarget: MemberRef.optional().describe("Who gets its harness's questions; by default `permTarget`"),
  askChannel: ChannelName.optional().describe('Where those questions are posted; by default in a DM'),
})

/** What an agent was asked to be. What is left out comes from its role or its project's settings each time it starts. */
export const AgentSpec = z.strictObject({
  harness: HarnessName,
  cwd: Text.startsWith('/', 'must be an absolute path'),
  acpCommand: Text.max(4000).optional().describe('For the acp harness: a preset, or the command that starts it'),
  worktree: z.boolean().optional().describe('It works in a checkout of its own, made from `cwd`'),
  origin: Text.optional().describe('When `cwd` is a worktree of ours: the directory that it was made from'),
  role: Id.optional(),
  systemPrompt: Text.max(100_000).optional().describe("Added to its instructions, after its role's"),
  tags: z.array(Tag).max(32).optional(),
  maySpawn: z.boolean().optional().describe('It may spawn and stop agents of its own'),
  quietHours: QuietHours.optional(),
  parkMinutes: ParkMinutes.optional(),
  memory: z
    .enum(['own', 'shared', 'none'])
    .optional()
    .describe('Its own memory, that of its project and role, or no memory and no skills'),
  handoffAt: Fraction.optional().describe('The fraction of its context window at which it hands off; 0 for never'),
  handoffHarness: HarnessName.optional().describe('Where it goes on after handing off by itself'),
  steerCompact: z.boolean().optional().describe('Every compaction is told what to keep'),
  model: Id.optional(),
  effort: Id.optional(),
  permissions: Permissions.optional(),
  permissionMode: Id.optional().describe("The harness's own mode, in place of the one that `permissions` maps to"),
  cacheTtl: CacheTtl.optional(),
  ...Overseers.shape,
  mcpServers: McpServers.optional(),
  env: Environment.optional(),
  checks: z.array(Text).max(20).optional().describe("Commands that need no approval, besides the project's checks"),
  outputSchema: z.record(z.string(), z.unknown()).optional().describe("The JSON Schema of its turns' final text"),
  args: z.array(Text).optional().describe('Passed to the harness as they are'),
})

export const Agent = z.object({
  id: z.string(),
  name: z.string(),
  harness: HarnessName,
  status: z.enum([
    'starting',
    'idle',
    'working',
    'waiting',
    'queued',
    'compacting',
    'parked',
    'paused',
    'held',
    'dormant',
    'stopped',
    'failed',
  ]),
  detail: z.string().nullable().describe('What it waits for, or why it failed'),
  paused: z.boolean(),
  role: z.string().nullable(),
  tags: z.array(z.string()),
  spawnedBy: z.string().nullable().describe('The agent that spawned it, if no owner did'),
  cwd: z.string(),
  branch: z.string().nullable(),
  model: z.string().nullable(),
  permissions: Permissions.nullable(),
  signIn: z.string().nullable().describe('Who pays for its work, where its harness says'),
  sessionId: z.string().nullable(),
  pid: z.int().nullable().describe("The harness's process, on its runner's machine"),
  inbox: z.int().describe('Open deliveries'),
})

export const ContextAction = z.enum(['usage', 'compact', 'clear'])

export const ContextReport = z.object({
  state: z.enum(['done', 'scheduled', 'running']).describe('"scheduled" waits for the end of the running turn'),
  usage: z.object({ tokens: z.number(), windowTokens: z.number().nullable() }).nullable(),
})

export const ContextCall = z.object({
  kind: z.literal('context'),
  agentId: z.string(),
  action: ContextAction,
  keep: z.string().optional(),
})

const Wanted = AgentSpec.partial({ harness: true }).extend({ name: z.string() })

export const WorktreeClaims = z.object({
  last: z.string().optional().describe('Where the agent last worked, if that was a worktree of its own'),
  taken: z.array(z.string()).optional().describe('Where other agents have worktrees of their own'),
})

export const AgentCalls = [
  z.object({ kind: z.literal('prepare'), spec: Wanted, worktrees: WorktreeClaims.optional() }),
  z.object({ kind: z.literal('start'), agentId: z.string() }),
  z.object({ kind: z.literal('stop'), agentId: z.string() }),
  z.object({ kind: z.literal('renames'), cwd: z.string(), path: z.string() }),
  ContextCall,
] as const

export const Prepared = z.object({
  spec: AgentSpec,
  project: z.object({ name: z.string(), root: z.string() }),
  checkout: z.string().describe('The top of the working tree that it will change'),
  // What the spec comes to, with its role and its project's settings.
  permissions: Permissions,
  permissionMode: z.string().optional(),
  maySpawn: z.boolean(),
  channels: z.array(ChannelName).optional(),
  wake: WakePolicy.optional(),
  warnings: z.array(z.string()),
})

export type McpServer = z.infer<typeof McpServer>
export type AgentSpec = z.infer<typeof AgentSpec>
export type Agent = z.infer<typeof Agent>
export type ContextCall = z.infer<typeof ContextCall>
export type Wanted = z.infer<typeof Wanted>
export type WorktreeClaims = z.infer<typeof WorktreeClaims>
export type ContextAction = z.infer<typeof ContextAction>
export type ContextReport = z.infer<typeof ContextReport>
export type Prepared = z.infer<typeof Prepared>
export type Overseers = z.infer<typeof Overseers>
