import { z } from 'zod'
import { AgentCalls } from './core/agent.ts'
import { Id } from './core/fields.ts'
import { HOSTS, internal, TEAM } from './core/operation.ts'
import { Batch } from './core/operations/hosts.ts'
import { AttachCall, DiscardCall } from './features/attachments/index.ts'
import { ChangeAtWork, ContentCall, DiffCall, LookCall, PatchesCall } from './features/changes/change.ts'
import { ExamineCall, ServeCall } from './features/changes/details.ts'
import { Comment, PinCall, TraceCall } from './features/comments/comment.ts'
import { Correction } from './features/edits/correction.ts'
import { EraseCall, HeldPreferences, MemoryCall } from './features/memory/memory.ts'
import { SkillsCall } from './features/skills/skill.ts'
import { Whisper } from './features/supervision/supervision.ts'
import { WorkflowCall } from './features/workflows/workflow.ts'

/** What the hub asks of a runner: work that needs that runner's disk or harnesses. */
export const HostCall = z.discriminatedUnion('kind', [
  ...AgentCalls,
  AttachCall,
  DiscardCall,
  DiffCall,
  PatchesCall,
  ContentCall,
  ExamineCall,
  ServeCall,
  PinCall,
  TraceCall,
  LookCall,
  MemoryCall,
  EraseCall,
  SkillsCall,
  WorkflowCall,
])

/** A batch of deliveries, with what features add to its briefing. */
export const Claimed = Batch.extend({
  whispers: z.array(Whisper).optional().describe('Corrections that it has not heard yet'),
  corrections: z.array(Correction).optional().describe('Messages that have changed since it saw them'),
  preferences: HeldPreferences.optional().describe('Given with the first messages of a turn'),
  change: ChangeAtWork.optional().describe('The change that the agent is the author of, likewise'),
  comments: z.array(Comment).optional().describe('Those on that change that wait for its answer'),
})

export type HostCall = z.infer<typeof HostCall>
export type Claimed = z.infer<typeof Claimed>

export const hostingOperations = {
  'hosts.calls': internal.quick(
    'List the calls that the hub is waiting for this host to answer',
    HOSTS,
    { hostId: Id },
    z.array(z.object({ id: z.string(), call: HostCall })),
  ),
  'turns.claim': internal.quick(
    "Claim the session's next batch of deliveries into a new turn, or what may join its running turn",
    TEAM,
    {},
    Claimed,
  ),
}
