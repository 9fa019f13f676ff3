import { z } from 'zod'
import { Time } from '../../core/fields.ts'
import { Concern } from '../runs/evidence.ts'
import { Change, ChangeCheck, ChangePlace, Setback } from './change.ts'

// What a person needs, besides the diff, in order to judge a change.

export const Verdict = z.enum(['comment', 'approve', 'request-changes'])

export const Review = z.object({
  by: z.string(),
  isAgent: z.boolean(),
  verdict: Verdict,
  text: z.string(),
  at: Time,
})

export const CheckRound = z.object({
  stage: z.enum(['gate', 'queue']).describe('In the queue they run on top of the base and of the changes ahead'),
  at: Time,
  checks: z.array(ChangeCheck),
})

export const Reason = z.object({
  kind: z.enum(['goal', 'issue', 'message']),
  id: z.string().describe("The run's id, the issue's number or the message's id"),
  by: z.string().nullable(),
  text: z.string(),
})

export const ChangeDetails = Change.extend({
  description: z.string().describe("Of the whole change, in its author's words"),
  reasons: z.array(Reason).describe('Why it was done'),
  rounds: z.array(CheckRound).describe('The last time that the checks ran, and then earlier times that one failed'),
  setback: Setback.nullable().describe('Why the gate or the queue sent it back, until it passes again'),
  concerns: z.array(Concern),
  history: z.array(Review).describe('Every review, the oldest first'),
})

export const ExamineCall = z.object({ kind: z.literal('examine'), change: ChangePlace })

export const Examined = z.object({
  concerns: z.array(Concern),
  message: z.string().nullable().describe("What the worktree's own commits say"),
})

export const ServeCall = z.object({
  kind: z.literal('serve'),
  change: ChangePlace,
  action: z.enum(['start', 'stop', 'status']).default('status'),
})

export const Serving = z.object({
  command: z.string().nullable().describe('Null if the project names none'),
  state: z.enum(['stopped', 'starting', 'serving', 'failed']),
  url: z.string().nullable(),
  log: z.string().describe('The end of what it has printed'),
})

export type ServeCall = z.infer<typeof ServeCall>
export type Serving = z.infer<typeof Serving>
export type Verdict = z.infer<typeof Verdict>
export type Review = z.infer<typeof Review>
export type CheckRound = z.infer<typeof CheckRound>
export type Reason = z.infer<typeof Reason>
export type ChangeDetails = z.infer<typeof ChangeDetails>
export type Examined = z.infer<typeof Examined>
