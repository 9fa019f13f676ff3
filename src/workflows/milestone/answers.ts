import { z } from 'zod'
import { Finding } from '../../protocol/features/comments/comment.ts'
import type { IssueText } from '../../protocol/features/milestones/milestone.ts'
import { inOrder, listed, withDeclared } from './order.ts'

// The shapes of agents' answers. `summary` is what people are shown of each.

const summary = (description: string) => z.string().trim().min(1).describe(description)

const Proposal = z.object({
  summary: summary('The order and why, the risks, and any question for the person'),
  issues: z
    .array(
      z.object({
        number: z.int(),
        dependsOn: z.array(z.int()).default([]).describe('The issues that must be merged before it starts'),
        needsPlan: z
          .boolean()
          .default(true)
          .describe('False for a small issue, whose worker begins at once. A plan costs two more turns'),
        note: z
          .string()
          .default('')
          .describe('What its worker and reviewer should know, such as a contract with another'),
      }),
    )
    .describe('Every issue once, the first to be worked on first'),
})

/** A proposal that can be carried out for these issues. Any other is asked for again, with what is wrong. */
export function proposalFor(issues: IssueText[]) {
  const numbers = issues.map(({ number }) => number)
  return Proposal.superRefine((proposal, context) => {
    const fault = (message: string) => context.addIssue({ code: 'custom', path: ['issues'], message })
    const given = proposal.issues.map(({ number }) => number)
    if (given.length !== numbers.length || numbers.some((number) => !given.includes(number)))
      return fault(`must list each of ${listed(numbers)} once`)
    const unknown = proposal.issues.flatMap(({ dependsOn }) => dependsOn).filter((one) => !numbers.includes(one))
    if (unknown.length > 0)
      return fault(`${listed(unknown)} cannot be depended on, being no open issue of the milestone`)
    const { circular } = inOrder(withDeclared(proposal.issues, issues))
    if (circular.length > 0)
      fault(`there is a circle of dependencies among ${listed(circular.map(({ number }) => number))}`)
  })
}

export const Plan = z.object({ summary: summary('The plan: what will change, where, and how it will be tested') })

export const PlanVerdict = z.object({
  summary: summary('Why, and what must change if anything'),
  approved: z.boolean(),
})

export const Work = z.object({
  summary: summary('What you changed and why, and the riskiest spot in it. It goes on the pull request'),
  commitMessage: z
    .string()
    .default('')
    .describe("For what you have not committed yourself: a subject and a body, in the style of the repository's log"),
  rewords: z
    .boolean()
    .default(false)
    .describe(
      'True only if CI or a person objects to the messages of your earlier commits. They become one commit, with `commitMessage`',
    ),
  done: z.boolean().describe('False if you cannot finish without help; the summary then says what you need'),
})

export const Review = z.object({
  summary: summary('Your verdict in a few sentences, and what you did not check'),
  approved: z.boolean(),
  findings: z.array(Finding).default([]),
})

export const Advice = z.object({
  summary: summary('What the worker should do differently, or what you need from the person'),
  needsPerson: z.boolean(),
})

const FollowUp = z.object({ title: z.string().trim().min(1), body: z.string() })

export const Closing = z.object({
  summary: summary('What was shipped, what was not, and what the person should know'),
  followUps: z.array(FollowUp).max(10).default([]).describe('Issues to file for work that is left'),
})

export type Proposal = z.infer<typeof Proposal>
export type Review = z.infer<typeof Review>
export type FollowUp = z.infer<typeof FollowUp>
