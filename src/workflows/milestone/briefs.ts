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

const NEIGHBOURS_CHARACTERS = 6000
/** How advice begins that is not a person's. */
const FOR_THE_WORKER = /^(The lead: |It did not land: )/

export type Role = 'lead' | 'worker' | 'reviewer'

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
  return `${job.state.strategy}\n\n${outline(job, ({ note, needsPlan }) => ` (${needsPlan ? 'with a plan' : 'small'})${note && `: ${note}`}`)}`
}

/** As much of the milestone as the plan of one issue has to fit. */
export function planAround(job: Job): string {
  return `${job.state.strategy}\n\n${clip(
    outline(job, () => ''),
    NEIGHBOURS_CHARACTERS,
  )}`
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
export function issueBrief(
  { machine, setup, names, state, issue }: IssueJob,
  role: Role,
  prompt: string,
  more: Section[],
): string {
  const text = textOf(setup, issue)
  const { pull, pushed } = issue
  const isReviewer = role === 'reviewer'
  // The last is the one that the worker is asked to put right.
  const earlier = 'setback' in issue.stage && issue.stage.setback ? issue.setbacks.slice(0, -1) : issue.setbacks
  const values = { base: setup.base, branch: branchOf({ names, issue }), worktree: issue.workspace?.root ?? '' }
  return compose(
    [
      machine.prompts(`milestone/${prompt}`, values),
      pull !== null &&
        role === 'worker' &&
        machine.prompts('milestone/open-pull', { ...values, number: `${pull.number}`, head: short(pushed ?? '') }),
      !text.trusted && machine.prompts('milestone/outside'),
    ],
    [
      issueSection(text),
      ['from-the-lead', issue.note],
      ['from-people', bullets([...state.told, ...issue.remarks])],
      ['advice', bullets(issue.advice.filter((one) => !(isReviewer && FOR_THE_WORKER.test(one))))],
      ['earlier-rounds', bullets(earlier.filter((one) => !isReviewer || /^.* wants changes/.test(one)))],
      ['plan', issue.plan],
      ['checks', bullets(state.settings.checks)],
      ...more,
    ],
  )
}
