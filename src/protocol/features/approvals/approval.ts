import { z } from 'zod'
import { Text, Time } from '../../core/fields.ts'
import { Grant } from '../../core/grant.ts'

export const Question = z.object({
  question: Text.max(4000),
  options: z.array(z.object({ label: Text.max(400), description: Text.max(2000).optional() })).max(50),
  multiSelect: z.boolean(),
})

/** What a milestone asks of a person: to approve its plan, to merge one commit, or to help an issue that is stuck. */
export const Judgement = z.enum(['plan', 'merge', 'help', 'secret'])

export const Approval = z.object({
  id: z.string(),
  agent: z.string(),
  overseer: z.string(),
  tool: z.string(),
  summary: z.string(),
  detail: z.string().describe('The whole command, diff or input'),
  questions: z.array(Question).nullable().describe('Set when the harness asks questions rather than permission'),
  judgement: Judgement.nullable().describe('Set when a milestone asks. Only a person can answer, and only this once'),
  grants: z.array(Grant).describe('What `always` would store, or for an offer any yes'),
  root: z.string().nullable().describe('The project that those grants are for'),
  offer: z
    .boolean()
    .describe('Whether it asks only for the grants. No turn waits for it, and only a person can answer'),
  state: z.enum(['open', 'allowed', 'denied', 'cancelled']),
  answers: z.array(z.array(z.string())).nullable().describe('For each question, the labels chosen or the free text'),
  decidedBy: z.string().nullable(),
  reason: z.string().nullable(),
  createdAt: Time,
})

export const ApprovalRule = z.object({
  id: z.string(),
  agent: z.string(),
  tool: z.string(),
  subject: z.string().describe('The exact command, or the files, that it allows'),
  createdBy: z.string(),
})

export type Question = z.infer<typeof Question>
export type Judgement = z.infer<typeof Judgement>
export type Approval = z.infer<typeof Approval>
export type ApprovalRule = z.infer<typeof ApprovalRule>
