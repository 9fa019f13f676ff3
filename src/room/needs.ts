import type { Client } from '../client/client.ts'
import type { Approval, Question } from '../protocol/approval.ts'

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

const OPTION_KEYS = '123456789'

export function approvalNeed(approval: Approval): Need {
  const { id, agent, tool, summary, detail, questions, createdAt } = approval
  const common = { id, from: agent, at: createdAt }
  const answering = (
    input: (words: string) => { allow: boolean; always?: boolean; reason?: string; answer?: string },
  ) => ({ give: (client, words) => client.call('approvals.answer', { id, ...input(words) }) }) satisfies Partial<Answer>
  const deny = answering(() => ({ allow: false }))

  if (!questions) {
    const answers: Answer[] = [
      { key: 'y', label: 'Allow', tone: 'yes', ...answering(() => ({ allow: true })) },
      { key: 'a', label: 'Always', tone: 'other', ...answering(() => ({ allow: true, always: true })) },
      { key: 'n', label: 'Deny', tone: 'no', ...deny },
      { key: 'r', label: 'Deny with a reason', tone: 'no', asks: 'Why not?', ...answering(withReason) },
    ]
    return { ...common, kind: 'approval', title: `${tool}: ${summary}`, detail, answers }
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

function withReason(reason: string) {
  return { allow: false, reason }
}

function questionText({ question, options, multiSelect }: Question): string {
  const lines = options.map(({ label, description }, index) => {
    return `${index + 1}. ${description ? `${label}: ${description}` : label}`
  })
  return [`${question}${multiSelect ? ' (any of these)' : ''}`, ...lines].join('\n')
}
