import type { z } from 'zod'
import { short } from '../../forges/rules.ts'
import { oneLine } from '../../lib/text.ts'
import { BullpenError } from '../../protocol/core/errors.ts'
import { parseBudget } from '../../protocol/features/spend/spend.ts'
import { overBudget } from '../../protocol/features/spend/wording.ts'
import { bullets, cut, type Section } from '../engine/briefs.ts'
import { askStep, type Step, stepLimitsOf } from '../engine/step.ts'
import { Advice, Closing, Plan, PlanVerdict, proposalFor, Review, Work } from './answers.ts'
import { DETAILS_CHARACTERS, TEXT_CHARACTERS } from './bounds.ts'
import { closingBrief, issueBrief, planAround, proposalBrief, type Role } from './briefs.ts'
import { recordFindings } from './comments.ts'
import { type IssueJob, type Job, known, settingsOf } from './context.ts'
import { patchOf } from './files.ts'
import { withDeclared } from './order.ts'
import type { IssueEvent, IssueState, MilestoneEvent, Setback } from './state.ts'

// A milestone's effects on agents. These are its only model turns.

type Asked<T> = Pick<Step<T>, 'text' | 'brief' | 'answer'> & Partial<Pick<Step<T>, 'in' | 'rights'>>

/** No output schema is fixed: each step has its own shape, and people talk to these agents between steps. */
export function spawnOf({ setup, names, state }: Job, role: Role, issue?: Pick<IssueState, 'number' | 'workspace'>) {
  const { harnesses, checks } = state.settings
  const spec = { role, harness: harnesses[role], checks, memory: 'shared' as const }
  if (role === 'lead' || !issue)
    return { name: names.lead, spec: { ...spec, cwd: setup.root }, channels: [names.leads] }
  const place = { cwd: known(issue.workspace).cwd, origin: setup.root }
  return { name: names[role](issue.number), spec: { ...spec, ...place }, channels: [names.channel(issue.number)] }
}

export async function spentOf({ link, state }: Job): Promise<string | undefined> {
  const { budget } = state.settings
  return budget ? overBudget(parseBudget(budget), (await link.hub('milestones.get', { id: link.id })).usage) : undefined
}

async function ask<T>(job: Job, role: Role, asked: Asked<T>, issue?: IssueState): Promise<T> {
  const { link, machine, key, signal } = job
  const { name: agent, ...spawn } = spawnOf(job, role, issue)
  const step = {
    ...({ key, agent, spawn, rights: 'read', steerable: true, headline: 'summary' } as const),
    ...asked,
    text: `${agent}, ${asked.text}.`,
    brief: `${asked.brief}\n\n${machine.prompts('milestone/steered')}`,
    limits: stepLimitsOf(settingsOf(job)),
    overspent: () => spentOf(job),
  }
  const take = () => askStep(link, machine.prompts, step, signal)
  const result = await (role === 'lead' ? job.lead.run(signal, take) : take())
  if (!result.ok) throw new BullpenError('conflict', `The turn of ${agent} failed. ${result.error}`)
  return result.value
}

/** `prompt` names the step's instructions. */
function askAbout<T>(
  job: IssueJob,
  role: Role,
  prompt: string,
  text: string,
  answer: z.ZodType<T>,
  more: Section[] = [],
) {
  const { issue, names } = job
  const rights = prompt === 'implement' ? 'write' : 'read'
  return ask(
    job,
    role,
    { text, answer, rights, in: names.channel(issue.number), brief: issueBrief(job, role, prompt, more) },
    issue,
  )
}

const setbackSection = (setback: Setback | null): Section => [
  'to-put-right',
  setback && `${setback.reason}\n\n${setback.details}`.trim(),
]

export async function propose(job: Job): Promise<MilestoneEvent> {
  const { issues } = job.setup
  const proposal = await ask(job, 'lead', {
    text: 'propose an order for the issues',
    brief: proposalBrief(job),
    answer: proposalFor(issues),
  })
  return { type: 'proposed', proposal: { ...proposal, issues: withDeclared(proposal.issues, issues) } }
}

export async function summarise(job: Job): Promise<MilestoneEvent> {
  const { summary, followUps } = await ask(job, 'lead', {
    text: 'sum up the milestone',
    brief: closingBrief(job),
    answer: Closing,
  })
  const bounded = followUps.map(({ title, body }) => ({
    title: oneLine(cut(title, 400), 200),
    body: cut(body, TEXT_CHARACTERS),
  }))
  return { type: 'summarised', summary: cut(summary, TEXT_CHARACTERS), followUps: bounded }
}

export async function plan(job: IssueJob, setback: Setback | null): Promise<IssueEvent> {
  const text = `${setback ? 'revise your' : 'make a'} plan for #${job.issue.number}`
  const { summary } = await askAbout(job, 'worker', 'plan', text, Plan, [setbackSection(setback)])
  return { type: 'planned', plan: cut(summary, TEXT_CHARACTERS) }
}

export async function judgePlan(job: IssueJob): Promise<IssueEvent> {
  const text = `judge the plan for #${job.issue.number}`
  const more: Section[] = [['milestone', job.state.isSingle ? '' : planAround(job)]]
  const { approved, summary } = await askAbout(job, 'reviewer', 'plan-reviewer', text, PlanVerdict, more)
  return { type: 'judged', approved, text: cut(summary, TEXT_CHARACTERS) }
}

export async function implement(job: IssueJob, setback: Setback | null): Promise<IssueEvent> {
  const { number, merging, description: before } = job.issue
  const text = setback ? `put #${number} right: ${setback.reason}` : `implement #${number}`
  const { summary, commitMessage, rewords, done } = await askAbout(job, 'worker', 'implement', text, Work, [
    ['your-last-summary', before],
    ['merge', merging && job.machine.prompts('milestone/merging', { commit: short(merging) })],
    setbackSection(setback),
  ])
  return {
    type: 'worked',
    summary: cut(summary, TEXT_CHARACTERS),
    commitMessage: cut(commitMessage, 2000),
    rewords,
    isDone: done,
  }
}

export async function review(job: IssueJob): Promise<IssueEvent> {
  const { number, gated, description } = job.issue
  const { head, concerns } = known(gated)
  const verdict = await askAbout(job, 'reviewer', 'review', `review ${short(head)} for #${number}`, Review, [
    ['worker-says', description],
    ['concerns', bullets(concerns)],
    ['diff', await patchOf(job)],
  ])
  const judged = verdictFrom(verdict)
  return { type: 'judged', ...judged, lines: await recordFindings(job, verdict, judged.approved) }
}

/** An approval that comes with a finding that blocks is none. */
export function verdictFrom({ summary, approved, findings }: Review): { approved: boolean; text: string } {
  const blocking = findings.filter(({ severity }) => severity !== 'minor')
  const lines = [...new Set([...blocking, ...findings])].map(
    ({ severity, place, text }) => `${severity}${place && `, ${place}`}: ${text}`,
  )
  return {
    approved: approved && blocking.length === 0,
    text: cut(`${cut(summary, 2000)}\n\n${bullets(lines)}`, DETAILS_CHARACTERS),
  }
}

export async function advise(job: IssueJob, trouble: Setback): Promise<IssueEvent> {
  const text = `advise on #${job.issue.number}: ${trouble.reason}`
  const { summary, needsPerson } = await askAbout(job, 'lead', 'advise', text, Advice, [
    ['worker-says', job.issue.summary],
    setbackSection(trouble),
  ])
  return { type: 'advised', needsPerson, text: cut(summary, TEXT_CHARACTERS) }
}
