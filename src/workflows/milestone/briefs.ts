import { short } from '../../forges/rules.ts'
import { clip } from '../../lib/text.ts'
import type { IssueText } from '../../protocol/features/milestones/milestone.ts'
import { bullets, compose, type Section } from '../engine/briefs.ts'
import { textOf, titleOf } from './board.ts'
import { branchOf, type IssueJob, type Job } from './context.ts'
import { listed } from './order.ts'
import type { IssueState } from './state.ts'

/** What one brief has room for, of all the issues together. */
const ISSUES_CHARACTERS = 130_000

function issueSection({ number, title, body, dependsOn, trusted }: IssueText, characters = body.length): Section {
  const needs = dependsOn.length > 0 ? `\nDepends on ${listed(dependsOn)}` : ''
  return [trusted ? 'issue' : 'outside-issue', `#${number} ${title}${needs}\n\n${clip(body, characters)}`]
}

function outline({ setup, state }: Job, more: (issue: IssueState) => string): string {
  const line = (issue: IssueState) => {
    const after = issue.dependsOn.length > 0 ? `, after ${listed(issue.dependsOn)}` : ''
    return `#${issue.number} ${titleOf(setup, issue, 300)}${after}${more(issue)}`
  }
  return bullets(state.issues.map(line))
}

/** The plan, as the person approves it and the lead is reminded of it. */
export function planText(job: Job): string {
  return `${job.state.strategy}\n\n${outline(job, ({ note }) => note && `: ${note}`)}`
}

export function proposalBrief(job: Job): string {
  const { machine, setup, state } = job
  const lastPlan = state.strategy && planText(job)
  const share = Math.max(1, Math.floor((ISSUES_CHARACTERS - lastPlan.length) / setup.issues.length))
  return compose(
    [
      machine.prompts('milestone/propose', { parallel: `${state.settings.parallel}` }),
      setup.issues.some(({ trusted }) => !trusted) && machine.prompts('milestone/outside'),
    ],
    [
      ['from-people', bullets(state.told)],
      ['your-last-plan', lastPlan],
      ...setup.issues.map((issue) => issueSection(issue, share)),
    ],
  )
}

export function closingBrief(job: Job): string {
  const third = Math.min(1000, Math.floor(ISSUES_CHARACTERS / job.state.issues.length / 3))
  const outcome = ({ stage, summary, reviewed }: IssueState) => {
    if (stage.at === 'dropped') return `: dropped, since ${stage.reason}`
    return `: merged\n  Worker: ${clip(summary, third)}\n  Reviewer: ${clip(reviewed?.text ?? 'none', 2 * third)}`
  }
  return compose(
    [job.machine.prompts('milestone/close')],
    [
      ['from-people', bullets(job.state.told)],
      ['issues', outline(job, outcome)],
    ],
  )
}

/** Each brief stands alone, since the agent may be new to the issue or have lost its context. */
export function issueBrief({ machine, setup, names, state, issue }: IssueJob, prompt: string, more: Section[]): string {
  const text = textOf(setup, issue)
  const { pull, pushed } = issue
  const values = { base: setup.base, branch: branchOf({ names, issue }), worktree: issue.workspace?.root ?? '' }
  return compose(
    [
      machine.prompts(`milestone/${prompt}`, values),
      pull !== null &&
        machine.prompts('milestone/open-pull', { ...values, number: `${pull.number}`, head: short(pushed ?? '') }),
      !text.trusted && machine.prompts('milestone/outside'),
    ],
    [
      issueSection(text),
      ['from-the-lead', issue.note],
      ['from-people', bullets([...state.told, ...issue.remarks])],
      ['advice', bullets(issue.advice)],
      ['plan', issue.plan],
      ['checks', bullets(state.settings.checks)],
      ...more,
    ],
  )
}
