import { z } from 'zod'

export const ForgeName = z.enum(['github', 'gitea', 'local'])

export const RepoName = z
  .string()
  .max(140)
  .regex(/^[A-Za-z0-9][\w-]*\/(?!\.\.?$)[\w.-]+$/, 'must be OWNER/NAME')

export const Check = z.object({
  name: z.string(),
  state: z.enum(['pending', 'passed', 'failed']),
  stalled: z.string().optional().describe('Why a pending check will have no result until a person acts'),
  id: z.string().optional().describe('By which the forge can say more of a failure'),
  url: z.string().nullable(),
  output: z.string().nullable().describe('What the forge has of its output'),
})

export const Ci = z.object({
  state: z.enum(['none', 'pending', 'passed', 'failed']).describe('"none" where no check runs at all'),
  checks: z.array(Check).describe('Those that the branch requires, or all if it requires none'),
  optional: z.array(Check).optional().describe('The others, which hold nothing up'),
})

export const Remark = z.object({
  id: z.string(),
  author: z.string(),
  body: z.string(),
  url: z.string().nullable(),
  review: z.enum(['approved', 'changes-requested', 'commented', 'dismissed']).nullable().describe('Null for a comment'),
  commit: z.string().nullable().describe('The commit that a review is of'),
  place: z.string().nullable().describe('FILE:LINE, for a comment on the diff'),
  trusted: z.boolean().describe('Whether its author has write access'),
  own: z.boolean().describe('Whether Bullpen posted it'),
})

export type ForgeName = z.infer<typeof ForgeName>
export type Check = z.infer<typeof Check>
export type Ci = z.infer<typeof Ci>
export type Remark = z.infer<typeof Remark>
