import { z } from 'zod'
import { Agent, AgentSpec, ContextAction, ContextReport, WorktreeClaims } from '../agent.ts'
import {
  Address,
  ChannelName,
  Id,
  Limit,
  MemberName,
  MemberRef,
  Permissions,
  Text,
  WakePolicy,
  Words,
} from '../fields.ts'
import { Done, internal, OWNERS, ofOwnersAndAgents, operation, quick, TEAM } from '../operation.ts'
import { Activity, ActivityKind } from '../records.ts'

export const agentOperations = {
  'agents.spawn': ofOwnersAndAgents(
    operation(
      'Start an agent, or resume a stopped one, and return when it can be woken. For owners, and agents that may spawn',
      TEAM,
      {
        name: MemberName,
        ...AgentSpec.omit({ origin: true }).partial().shape,
        defaultCwd: AgentSpec.shape.cwd.optional().describe('Used when neither `cwd` nor an earlier spawn gives one'),
        channels: z.array(ChannelName).max(64).optional().describe("By default the project's channel"),
        wake: WakePolicy.optional().describe('What wakes it in those channels'),
        replace: z.boolean().default(false).describe('Forgets the options of an earlier spawn, but not its session'),
        on: Id.optional().describe('The name of the runner to place it on'),
        adopt: z.boolean().default(false).describe('Confirms taking over a dormant member of that name'),
      },
      Agent.extend({ channels: z.array(z.string()), warnings: z.array(z.string()) }),
    ),
  ),
  'agents.stop': ofOwnersAndAgents(
    operation(
      "End an agent's session. The member and its inbox remain. For owners, and the agent that spawned it",
      TEAM,
      { name: MemberRef },
      Agent,
    ),
  ),
  'agents.pause': operation(
    "Hold an agent's deliveries",
    OWNERS,
    { name: MemberRef, now: z.boolean().default(false).describe('Interrupts a running turn, whose messages are kept') },
    Agent,
  ),
  'agents.interrupt': ofOwnersAndAgents(
    operation(
      "End an agent's running turn, and drop the messages in it. For owners, and the agent that spawned it",
      TEAM,
      {
        name: MemberRef,
        in: Address.optional().describe('Only a turn in this conversation, and also drop what waits for one'),
      },
      Agent.extend({ interrupted: z.boolean().describe('False if there was no such turn') }),
    ),
  ),
  'agents.pauseAll': operation(
    'Pause every running agent that no person is using, and those that are spawned until the pause ends',
    OWNERS,
    { now: z.boolean().default(true).describe('Interrupts running turns, whose messages are kept') },
    z.array(Agent),
  ),
  'agents.resume': operation(
    'End a pause, and release what it held',
    OWNERS,
    { name: MemberRef, note: Words.max(4000).optional().describe('Whispered to it') },
    Agent,
  ),
  'agents.resumeAll': operation("End the team's pause, and every agent's", OWNERS, {}, z.array(Agent)),
  'agents.context': ofOwnersAndAgents(
    operation(
      "Measure, compact or clear an agent's context. For owners, and the agent itself",
      TEAM,
      {
        name: MemberRef.optional().describe('By default the caller'),
        action: ContextAction,
        keep: Text.max(4000).optional().describe('What a compaction should keep'),
      },
      ContextReport.extend({ name: z.string() }),
    ),
  ),
  'agents.list': quick('List spawned agents', TEAM, {}, z.array(Agent)),
  'agents.worktrees': internal.quick(
    "Say which worktree is the agent's of this name, and which are others'. For a host that prepares its own checkout",
    TEAM,
    { name: MemberName },
    WorktreeClaims,
  ),
  'agents.recall': internal.quick(
    'Read back what was last reported of the calling session',
    TEAM,
    {},
    z.object({ parked: z.boolean(), briefed: z.string().nullable() }),
  ),
  'agents.report': internal.quick(
    "Record the state of the calling session's harness",
    TEAM,
    {
      state: z.enum(['starting', 'ready', 'compacting', 'parked', 'failed']).optional(),
      error: Text.max(4000).optional(),
      sessionId: Id.nullish(),
      briefed: Id.optional().describe('A digest of the role and system prompt that the session has been given'),
      pid: z.int().nullish(),
      branch: Text.max(400).nullish(),
      signIn: Text.max(400).nullish(),
      permissions: Permissions.optional(),
    },
    Done,
  ),
  'activity.append': internal.quick(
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
  'activity.list': quick(
    "Read an agent's activity feed, oldest first",
    OWNERS,
    { agent: MemberRef, after: Id.optional(), limit: Limit.default(30) },
    z.array(Activity),
  ),
}
