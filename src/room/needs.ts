import type { Client } from '../client/client.ts'
import type { Approval, Question } from '../protocol/approval.ts'
import type { Input } from '../protocol/operations/index.ts'
import type { Run } from '../protocol/run.ts'
import type { Escalation, EscalationAction } from '../protocol/supervision.ts'
import { oneLine } from '../protocol/text.ts'
import { following } from './timeline.ts'

/** One way to settle a need: a button, or a key. */
export interface Answer {
  /** One character, unique within its need. */
  key: string
  label: string
  tone: 'yes' | 'no' | 'other'
  /** Set when it takes words: what to ask the person for. */
  asks?: string
  give(client: Client, words: string): Promise<unknown>
}

/** Something that waits for a person. */
export interface Need {
  id: string
  kind: 'approval' | 'question' | 'escalation' | 'budget' | 'review'
  /** Who or what waits: an agent's name, a run or a pull request. */
  from: string
  title: string
  /** The real command, diff or text. It is not Markdown. */
  detail: string
  /** A web page about it, such as the pull request's. */
  url?: string | undefined
  at: string
  answers: Answer[]
}

type Verdict = Omit<Input<'approvals.answer'>, 'id'>

export const NEW_BUDGET = 'Its new budget, such as $5 or 2m tokens'
const OPTION_KEYS = '123456789'

export function approvalNeed(approval: Approval): Need {
  const { id, agent, tool, summary, detail, questions, createdAt } = approval
  const common = { id, from: agent, at: createdAt }
  const answering = (input: (words: string) => Verdict): Pick<Answer, 'give'> => ({
    async give(client, words) {
      await client.call('approvals.answer', { id, ...input(words) })
      void readRequest(client, approval).catch(() => undefined)
    },
  })
  const deny = answering(() => ({ allow: false }))

  if (!questions) {
    const answers: Answer[] = [
      { key: 'y', label: 'Allow', tone: 'yes', ...answering(() => ({ allow: true })) },
      { key: 'a', label: 'Always', tone: 'other', ...answering(() => ({ allow: true, always: true })) },
      { key: 'n', label: 'Deny', tone: 'no', ...deny },
      { key: 'r', label: 'Deny with a reason', tone: 'no', asks: 'Why not?', ...answering(withReason) },
    ]
    return {
      ...common,
      kind: 'approval',
      title: summary.startsWith(tool) ? summary : `${tool}: ${summary}`,
      detail,
      answers,
    }
  }

  const [first, second] = questions
  const options = (second ? [] : (first?.options ?? []))
    .slice(0, OPTION_KEYS.length)
    .map(({ label }, index): Answer => {
      const key = OPTION_KEYS.charAt(index)
      return { key, label, tone: 'other', ...answering(() => ({ allow: true, answer: key })) }
    })
  const asks = second ? 'Numbers or words, with ";" between the questions' : 'Numbers, or your own words'
  const answers: Answer[] = [
    ...options,
    { key: 'r', label: 'Reply', tone: 'yes', asks, ...answering((answer) => ({ allow: true, answer })) },
    { key: 'n', label: 'Decline', tone: 'no', ...deny },
  ]
  const title = first?.question ?? summary
  return { ...common, kind: 'question', title, detail: questions.map(questionText).join('\n\n'), answers }
}

/** A request also comes as a DM, and so does its outcome. Neither is news to the one who has just answered it. */
async function readRequest(client: Client, { agent }: Approval): Promise<void> {
  const unread = await client.call('messages.list', { in: `@${agent}`, unread: true, peek: true })
  const other = unread.findIndex(({ text }) => !/^(?:Approval|Question) \w+(?::| was )/.test(text))
  const last = unread[(other < 0 ? unread.length : other) - 1]
  if (last) await client.call('messages.list', { in: `@${agent}`, unread: true, before: following(last.id) })
}

function withReason(reason: string) {
  return { allow: false, reason }
}

function questionText({ question, options, multiSelect }: Question): string {
  const lines = options.map(({ label, description }, index) => {
    return `${index + 1}. ${description ? `${label}: ${description}` : label}`
  })
  return [`${question}${multiSelect ? ' (any of these)' : ''}`, ...lines].join('\n')
}

const RESOLUTIONS: Record<EscalationAction, Omit<Answer, 'give'>> = {
  resume: { key: 'y', label: 'Resume', tone: 'yes' },
  abort: { key: 'n', label: 'Abort its work', tone: 'no' },
  raise: { key: 'y', label: 'Raise it by half', tone: 'yes' },
  lift: { key: 'x', label: 'Remove the budget', tone: 'no' },
}

export function escalationNeed({ id, kind, agent, reason, actions, until, createdAt }: Escalation): Need {
  const resolving = (action: EscalationAction) =>
    ({
      ...RESOLUTIONS[action],
      give: (client, note) => client.call('escalations.resolve', { id, action, note: note || undefined }),
    }) satisfies Answer
  const advising = { ...resolving('resume'), key: 'r', label: 'Resume with advice', asks: 'What should it do instead?' }
  const title = {
    stuck: 'is stuck, and has been paused',
    budget: 'has used up a budget',
    quota: 'has run out of quota',
  }
  return {
    id,
    kind: kind === 'stuck' ? 'escalation' : 'budget',
    from: agent ?? 'the team',
    title: title[kind],
    detail: until ? `${reason}\n\nIt tries again by itself at ${new Date(until).toLocaleString()}.` : reason,
    at: createdAt,
    answers: [...actions.map(resolving), ...(kind === 'stuck' ? [advising] : [])],
  }
}

/** A run that has used all of its turns gets as many again. */
export function resumeRun(client: Client, { id, turns, settings }: Run, budget?: string): Promise<Run> {
  return client.call('runs.resume', { id, budget, maxTurns: turns < settings.maxTurns ? undefined : turns * 2 })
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
    title: `is blocked: ${oneLine(goal, 200)}`,
    detail,
    at: updatedAt,
    answers: [
      ...(blockedBy === 'budget' ? funding : resuming),
      { key: 'x', label: 'Cancel the run', tone: 'no', give: (client) => client.call('runs.cancel', { id }) },
    ],
  }
}
