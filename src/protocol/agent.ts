import { z } from 'zod'
import { Overseers } from './approval.ts'
import { HarnessName, Id, Permissions, Text } from './fields.ts'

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

/** What an agent was asked to be. What is left out comes from its project's settings each time it starts. */
export const AgentSpec = z.strictObject({
  harness: HarnessName,
  cwd: Text.startsWith('/', 'must be an absolute path'),
  acpCommand: Text.max(4000).optional().describe('For the acp harness: a preset, or the command that starts it'),
  model: Id.optional(),
  effort: Id.optional(),
  permissions: Permissions.optional(),
  permissionMode: Id.optional().describe("The harness's own mode, in place of the one that `permissions` maps to"),
  cacheTtl: CacheTtl.optional(),
  ...Overseers.shape,
  mcpServers: McpServers.optional(),
  env: Environment.optional(),
  args: z.array(Text).optional().describe('Passed to the harness as they are'),
})

export const Agent = z.object({
  id: z.string(),
  name: z.string(),
  harness: HarnessName,
  status: z.enum(['starting', 'idle', 'working', 'waiting', 'dormant', 'stopped', 'failed']),
  detail: z.string().nullable().describe('What it waits for, or why it failed'),
  cwd: z.string(),
  branch: z.string().nullable(),
  model: z.string().nullable(),
  permissions: Permissions.nullable(),
  sessionId: z.string().nullable(),
  pid: z.int().nullable().describe("The harness's process, on its runner's machine"),
  inbox: z.int().describe('Open deliveries'),
})

/** What the hub asks of a runner: work that needs that runner's disk or harnesses. */
export const HostCall = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('prepare'), spec: AgentSpec.partial({ harness: true }) }),
  z.object({ kind: z.literal('start'), agentId: z.string() }),
  z.object({ kind: z.literal('stop'), agentId: z.string() }),
])

export const Prepared = z.object({
  spec: AgentSpec,
  project: z.object({ name: z.string(), root: z.string() }),
  warnings: z.array(z.string()),
})

export type McpServer = z.infer<typeof McpServer>
export type AgentSpec = z.infer<typeof AgentSpec>
export type Agent = z.infer<typeof Agent>
export type HostCall = z.infer<typeof HostCall>
export type Prepared = z.infer<typeof Prepared>
