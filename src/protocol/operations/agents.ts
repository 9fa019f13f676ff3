import { z } from 'zod'
import { Agent, AgentSpec } from '../agent.ts'
import { ChannelName, Id, Limit, MemberName, MemberRef, Permissions, Text } from '../fields.ts'
import { Activity, ActivityKind } from '../records.ts'
import { Done, OWNERS, operation, TEAM } from './operation.ts'

export const agentOperations = {
  'agents.spawn': operation(
    'Start an agent, or resume a stopped one, and return when it can be woken',
    OWNERS,
    {
      name: MemberName,
      ...AgentSpec.partial().shape,
      defaultCwd: AgentSpec.shape.cwd.optional().describe('Used when neither `cwd` nor an earlier spawn gives one'),
      channels: z.array(ChannelName).max(64).optional().describe("By default the project's channel"),
      on: Id.optional().describe('The name of the runner to place it on'),
      adopt: z.boolean().default(false).describe('Confirms taking over a dormant member of that name'),
    },
    Agent.extend({ channels: z.array(z.string()), warnings: z.array(z.string()) }),
  ),
  'agents.stop': operation(
    "End an agent's session. The member and its inbox remain",
    OWNERS,
    { name: MemberRef },
    Agent,
  ),
  'agents.list': operation('List spawned agents', TEAM, {}, z.array(Agent)),
  'agents.report': operation(
    "Record the state of the calling session's harness",
    TEAM,
    {
      state: z.enum(['starting', 'ready', 'failed']).optional(),
      error: Text.max(4000).optional(),
      sessionId: Id.optional(),
      pid: z.int().nullish(),
      branch: Text.max(400).nullish(),
      permissions: Permissions.optional(),
    },
    Done,
  ),
  'activity.append': operation(
    "Add to the calling session's activity feed",
    TEAM,
    {
      entries: z
        .array(z.object({ kind: ActivityKind, text: Text.max(4000) }))
        .min(1)
        .max(50),
    },
    Done,
  ),
  'activity.list': operation(
    "Read an agent's activity feed, oldest first",
    OWNERS,
    { agent: MemberRef, after: Id.optional(), limit: Limit.default(30) },
    z.array(Activity),
  ),
}
