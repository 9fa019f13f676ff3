import { z } from 'zod'
import { AgentSpec } from '../../core/agent.ts'
import { event, INTERNAL } from '../../core/event.ts'
import { Address, ChannelName, Id, MemberName, MemberRef, Rights, Text, Words } from '../../core/fields.ts'
import { Done, HOSTS, internal, TEAM } from '../../core/operation.ts'
import { Notice, Signal, StepState, WorkflowActivity, WorkflowKind } from './workflow.ts'

const key = Id.describe('Names a step within its workflow')

/** For runners and for the drivers that they start. After `workflows.take`, the credential says which workflow is meant. */
export const operations = {
  'workflows.list': internal.quick(
    'List the workflows that this host should be driving',
    HOSTS,
    { hostId: Id },
    z.array(z.object({ id: z.string(), kind: WorkflowKind })),
  ),
  'workflows.take': internal.quick(
    "Become a workflow's one driver. This mints its credential and revokes the last one",
    HOSTS,
    { hostId: Id, id: Id },
    z.object({ token: z.string(), threadId: z.string(), setup: z.unknown(), state: z.unknown() }),
  ),
  'workflows.signals': internal.quick('List the signals that no checkpoint has taken in', TEAM, {}, z.array(Signal)),
  'workflows.checkpoint': internal.quick(
    'Store the state, take in signals and post notices, in one transaction. It cannot stop while a signal waits',
    TEAM,
    {
      number: z.int().min(1).describe('Counts from 1 after each take. A repeat changes nothing'),
      state: z.unknown(),
      activity: WorkflowActivity,
      upTo: z.int().default(0).describe('The highest `seq` of the signals that the state has taken in'),
      notices: z.array(Notice).default([]),
    },
    z.object({ saved: z.boolean() }),
  ),
  'workflows.spawn': internal.operation(
    "Have an agent running for the workflow, on the workflow's runner. It is safe to repeat",
    TEAM,
    {
      name: MemberName,
      spec: AgentSpec.omit({ worktree: true, maySpawn: true }),
      channels: z.array(ChannelName).max(64).default([]),
    },
    z.object({ id: z.string(), warnings: z.array(z.string()) }),
  ),
  'workflows.dismiss': internal.operation(
    "Withdraw spawned agents' steps and stop them. One that was borrowed goes back to what it was",
    TEAM,
    {
      names: z.array(MemberRef).optional().describe('By default all'),
      archive: z.boolean().default(false).describe('Also retire those that were not borrowed'),
      error: Text.max(1000).optional().describe('Their steps have failed with this, rather than been withdrawn'),
    },
    Done,
  ),
  'workflows.ask': internal.quick(
    'Give one agent one step. Nobody else is woken, and a repeat of the key asks nothing',
    TEAM,
    {
      key,
      agent: MemberRef,
      in: Address.optional().describe("By default the workflow's thread"),
      text: Words.max(4000).describe('What people see'),
      brief: Text.max(200_000).describe('What only the agent is given'),
      rights: Rights,
      steerable: z.boolean().default(false).describe("A person's unaddressed message there joins the step"),
      headline: Id.optional().describe('For an answer in JSON: the field to post in its place'),
    },
    z.object({ agentId: z.string() }),
  ),
  'workflows.step': internal.quick(
    'Say how a step stands. Once it is answered, failed or withdrawn, it stays so',
    TEAM,
    { key },
    z.object({ step: StepState.nullable() }),
  ),
}

export const events = [
  event('workflow.changed', { kind: WorkflowKind, workflowId: z.string() }),
  event('workflow.signalled', { workflowId: z.string() }).meta(INTERNAL),
]
