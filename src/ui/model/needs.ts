import type { Client } from '../../client/client.ts'
import type { Approval, Judgement, Question } from '../../protocol/features/approvals/approval.ts'
import type { Change } from '../../protocol/features/changes/change.ts'
import { checksInShort } from '../../protocol/features/changes/wording.ts'
import type { Wait } from '../../protocol/features/workflows/wait.ts'
import type { Input } from '../../protocol/operations.ts'
import { grantChoices } from './grant-choices.ts'
import { safeUrl } from './markdown.ts'
import { following } from './timeline.ts'

/** One way to settle a need: a button, or a key. */
export interface Answer {
  /** One character, unique within its need. */
  key: string
  label: string
  tone: 'yes' | 'no' | 'other'
  /** Set when it takes words: what to ask the person for. */
  asks?: string
  /** Set when it cannot be undone: what to tell the person before they confirm it. */
  confirms?: string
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
  /** What a lasting answer would do. It is not Markdown. */
  effect?: string
  /** A web page about it, such as the pull request's. */
  url?: string | undefined
  /** The id of the change that it is about. */
  change?: string | undefined
  at: string
  answers: Answer[]
}

/** Who waits and for what, as one line. Some titles go on from the name, and others stand alone. */
export function headingOf({ from, title }: Pick<Need, 'from' | 'title'>): string {
  return `${from}${/^(is|has|would|cannot) /.test(title) ? ' ' : ': '}${title}`
}

/** Those of a person's needs that a run or a milestone waits for. */
export function needsOf(needs: readonly Need[], waits: readonly Wait[]): Need[] {
  return needs.filter((need) => waits.some(({ id }) => id === need.id))
}

/** How long a need that has taken another's place cannot be answered: longer than a held key takes to repeat. */
export const STEADYING_MS = 700

type Verdict = Omit<Input<'approvals.answer'>, 'id'>

const OPTION_KEYS = '123456789'

interface Choices {
  kind: Need['kind']
  yes: string
  withWords: { label: string; asks: string; allow: boolean }
  no?: string
}

const CHANGES = { asks: 'What should change?', allow: false }
const JUDGEMENTS: Record<Judgement, Choices> = {
  plan: { kind: 'approval', yes: 'Start the work', withWords: { label: 'Change the plan', ...CHANGES } },
  merge: { kind: 'review', yes: 'Merge', withWords: { label: 'Request changes', ...CHANGES } },
  secret: {
    kind: 'approval',
    yes: 'It may be pushed',
    withWords: { label: 'Have it taken out', ...CHANGES },
    no: 'Refuse',
  },
  help: {
    kind: 'escalation',
    yes: 'Try again',
    withWords: { label: 'Try again with advice', asks: 'What should it do?', allow: true },
    no: 'Drop the issue',
  },
}

const RESIZING = {
  key: 's',
  label: 'Start with other sizes',
  tone: 'other',
  asks: 'Such as "plan 3, small 1 2"',
} as const

export function approvalNeed(approval: Approval): Need {
  const { id, agent, tool, summary, detail, questions, judgement, root, offer, createdAt } = approval
  const common = { id, from: agent, at: createdAt }
  const answering = (input: (words: string) => Verdict): Pick<Answer, 'give'> => ({
    async give(client, words) {
      await client.call('approvals.answer', { id, ...input(words) })
      void readRequest(client, approval).catch(() => undefined)
    },
  })
  const allow = answering(() => ({ allow: true }))
  const deny = answering(() => ({ allow: false }))

  if (judgement) {
    const { kind, yes, withWords, no } = JUDGEMENTS[judgement]
    const saying = answering((reason) => ({ allow: withWords.allow, reason }))
    const answers: Answer[] = [
      { key: 'y', label: yes, tone: 'yes', ...allow },
      { key: 'r', label: withWords.label, tone: 'other', asks: withWords.asks, ...saying },
      ...(judgement === 'plan' ? [{ ...RESIZING, ...answering((reason) => ({ allow: true, reason })) }] : []),
      ...(no
        ? [
            {
              key: 'x',
              label: no,
              tone: 'no' as const,
              ...(judgement === 'help' && {
                confirms: 'The milestone goes on without it. Its work is saved to a ref.',
              }),
              ...deny,
            },
          ]
        : []),
    ]
    const url = judgement === 'merge' ? safeUrl(/^\S*/.exec(detail)?.[0] ?? '') : undefined
    const change = /^(?:http\S+\n\n)?Change (ch\d+)\n/.exec(detail)?.[1]
    return { ...common, kind, title: summary, detail, url, change, answers }
  }

  const title = summary.startsWith(tool) ? summary : `${tool}: ${summary}`
  const denying = answering((reason) => ({ allow: false, reason }))
  const denyWithReason: Answer = { key: 'r', label: 'Deny with a reason', tone: 'no', asks: 'Why not?', ...denying }
  if (root) {
    const { choices, effect } = grantChoices(approval)
    const answers = choices.map(({ verdict, ...choice }) => ({ ...choice, ...answering(() => verdict) }))
    if (offer) return { ...common, kind: 'approval', title: `More access for ${root}`, detail, effect, answers }
    return { ...common, kind: 'approval', title, detail, effect, answers: [...answers, denyWithReason] }
  }

  if (!questions) {
    const answers: Answer[] = [
      { key: 'y', label: 'Allow', tone: 'yes', ...allow },
      { key: 'a', label: 'Always', tone: 'other', ...answering(() => ({ allow: true, always: true })) },
      { key: 'n', label: 'Deny', tone: 'no', ...deny },
      denyWithReason,
    ]
    return { ...common, kind: 'approval', title, detail, answers }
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
  const asked = first?.question ?? summary
  return { ...common, kind: 'question', title: asked, detail: questions.map(questionText).join('\n\n'), answers }
}

/** It is landed from its page, where its diff is. */
export function readyChangeNeed({ id, author, title, detail, commit, updatedAt, ...change }: Change): Need {
  const give: Answer['give'] = (client, text) => client.call('changes.revise', { ref: id, text })
  return {
    ...{ id: `${id} ${commit}`, kind: 'review', from: author, change: id, at: updatedAt },
    title: `Ready to land: ${title}`,
    detail: detail || `Checks: ${checksInShort(change)}.`,
    answers: [{ key: 'r', label: 'Request changes', tone: 'other', asks: CHANGES.asks, give }],
  }
}

/** A request also comes as a DM, and so does its outcome. Neither is news to the one who has just answered it. */
async function readRequest(client: Client, { agent }: Approval): Promise<void> {
  const unread = await client.call('messages.list', { in: `@${agent}`, unread: true, peek: true })
  const other = unread.findIndex(({ text }) => !/^(?:Approval|Question) \w+(?::| was )/.test(text))
  const last = unread[(other < 0 ? unread.length : other) - 1]
  if (last) await client.call('messages.list', { in: `@${agent}`, unread: true, before: following(last.id) })
}

/** A need's detail as prose, and what follows it and must be shown exactly: a command, or a review's diff. */
export function partsOf({ kind, detail }: Need): { words: string; exact: string } {
  if (kind === 'approval') return { words: '', exact: detail }
  const diffAt = kind === 'review' ? detail.search(/^diff --git /m) : -1
  if (diffAt < 0) return { words: detail, exact: '' }
  return { words: detail.slice(0, diffAt).trimEnd(), exact: detail.slice(diffAt) }
}

function questionText({ question, options, multiSelect }: Question): string {
  const lines = options.map(({ label, description }, index) => {
    return `${index + 1}. ${description ? `${label}: ${description}` : label}`
  })
  return [`${question}${multiSelect ? ' (any of these)' : ''}`, ...lines].join('\n')
}
