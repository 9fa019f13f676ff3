import type { Client } from '../../client/client.ts'
import type { Escalation, EscalationAction } from '../../protocol/features/escalations/index.ts'
import type { Milestone } from '../../protocol/features/milestones/milestone.ts'
import { runTitle } from '../../protocol/features/runs/names.ts'
import type { Run } from '../../protocol/features/runs/run.ts'
import type { Answer, Need } from './needs.ts'
import { raisedCap } from './work/runs.ts'

export const NEW_BUDGET = 'Its new budget, such as $5 or 2m tokens'

const RESOLUTIONS: Record<EscalationAction, Omit<Answer, 'give'>> = {
  resume: { key: 'y', label: 'Resume', tone: 'yes' },
  abort: { key: 'n', label: 'Abort its work', tone: 'no', confirms: 'The messages that it is working on are dropped.' },
  raise: { key: 'y', label: 'Raise it by half', tone: 'yes' },
  lift: {
    key: 'x',
    label: 'Remove the budget',
    tone: 'no',
    confirms: 'Nothing will limit this spending until you set another.',
  },
}

/** What resuming means, where that is not plain. */
const LABELS: Partial<Record<Escalation['kind'], Pick<Answer, 'label' | 'confirms'>>> = {
  'sign-in': { label: 'Try again now' },
  plan: { label: 'Pay with credits', confirms: 'The work is billed on top of the plan until that resets.' },
  share: { label: 'Use the rest too' },
}

export function escalationNeed({ id, kind, agent, project, reason, actions, until, createdAt }: Escalation): Need {
  const resolving = (action: EscalationAction) =>
    ({
      ...RESOLUTIONS[action],
      ...LABELS[kind],
      give: (client, note) => client.call('escalations.resolve', { id, action, note: note || undefined }),
    }) satisfies Answer
  const advising = { ...resolving('resume'), key: 'r', label: 'Resume with advice', asks: 'What should it do instead?' }
  const title = {
    stuck: 'is stuck, and has been paused',
    budget: 'has used up a budget',
    quota: 'has run out of quota',
    'sign-in': 'cannot use its sign-in',
    plan: 'would go on with paid credits',
    share: 'has used its share of a plan',
  }
  return {
    id,
    kind: kind === 'stuck' ? 'escalation' : 'budget',
    from: agent ?? (project ? `project ${project}` : 'the team'),
    title: title[kind],
    detail: until ? `${reason}\n\nIt tries again by itself at ${new Date(until).toLocaleString()}.` : reason,
    at: createdAt,
    answers: [...actions.map(resolving), ...(kind === 'stuck' ? [advising] : [])],
  }
}

export function resumeRun(client: Client, run: Run, budget?: string): Promise<Run> {
  return client.call('runs.resume', { id: run.id, budget, maxTurns: raisedCap(run) })
}

export function blockedRunNeed(run: Run): Need {
  const { id, goal, detail, blockedBy, threadId, updatedAt } = run
  const advise: Answer['give'] = async (client, text) => {
    await client.call('messages.send', { to: threadId, text })
    await resumeRun(client, run)
  }
  const resuming: Answer[] = [
    { key: 'y', label: 'Resume', tone: 'yes', give: (client) => resumeRun(client, run) },
    { key: 'r', label: 'Resume with advice', tone: 'yes', asks: 'What should it do next?', give: advise },
  ]
  const fund: Answer['give'] = (client, budget) => resumeRun(client, run, budget)
  const funding: Answer[] = [{ key: 'y', label: 'Raise its budget', tone: 'yes', asks: NEW_BUDGET, give: fund }]
  return {
    id,
    kind: blockedBy === 'budget' ? 'budget' : 'escalation',
    from: `run ${id}`,
    title: `is blocked: ${runTitle(goal)}`,
    detail,
    at: updatedAt,
    answers: [
      ...(blockedBy === 'budget' ? funding : resuming),
      {
        key: 'x',
        label: 'Cancel the run',
        tone: 'no',
        confirms: 'It cannot be resumed afterwards. Its work is kept.',
        give: (client) => client.call('runs.cancel', { id }),
      },
    ],
  }
}

export function blockedMilestoneNeed(milestone: Milestone): Need {
  const { id, name, detail, updatedAt } = milestone
  const give: Answer['give'] = (client, budget) => client.call('milestones.resume', { id, budget: budget || undefined })
  const isSpent = milestone.blockedBy === 'budget'
  const wording = isSpent ? { label: 'Raise its budget', asks: NEW_BUDGET } : { label: 'Resume' }
  return {
    id,
    kind: isSpent ? 'budget' : 'escalation',
    from: `milestone ${name}`,
    title: 'is blocked',
    detail,
    at: updatedAt,
    answers: [{ key: 'y', tone: 'yes', ...wording, give }],
  }
}
