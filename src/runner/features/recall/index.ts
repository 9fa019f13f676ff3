import { clip, oneLine } from '../../../lib/text.ts'
import { quote } from '../../../protocol/core/envelope.ts'
import type { Cause } from '../../../protocol/core/records.ts'
import { statusOf } from '../../../protocol/features/decisions/wording.ts'
import type { Output } from '../../../protocol/operations.ts'
import type { BriefingContext } from '../../core/briefing.ts'
import type { RunnerFeature } from '../../core/feature.ts'

/** The causes of a wake that need a word of explanation. Each has a prompt of its name. */
const EXPLAINED: readonly Cause[] = ['take-over', 'hand-over', 'tag', 'task', 'overlap']
const LINE_CHARACTERS = 240
/** Kept free in each section for its heading and for saying that more follows. */
const FRAME_CHARACTERS = 50

export const recall: RunnerFeature = { session: () => ({ section: recallSection }) }

/** Asks the hub only when the context is fresh. */
export async function recallSection({ hub, prompts, wake, fresh }: BriefingContext): Promise<string | undefined> {
  const sections = fresh ? recalled(await hub('recall.get', {})) : ''
  const causes = EXPLAINED.filter((cause) => wake.deliveries.some((delivery) => delivery.cause === cause))
  const parts = [
    sections && prompts('knowledge/recall', { sections }),
    ...causes.map((one) => prompts(`knowledge/${one}`)),
  ]
  return parts.filter(Boolean).join('\n\n') || undefined
}

/** Each section gets an equal share of the characters, and passes on what it does not use. */
export function recalled({ tasks, decisions, notes, characters }: Output<'recall.get'>): string {
  const short = (text: string) => quote(oneLine(text, LINE_CHARACTERS))
  const taskLines = tasks.map(({ id, state, title, body, blockedBy }) => {
    const blocked = blockedBy.length > 0 ? `, blocked by ${blockedBy.join(', ')}` : ''
    return `${id} (${state}${blocked}) ${short(title)}${body ? `: ${short(body)}` : ''}`
  })
  const decisionLines = decisions.map(
    (one) => `${one.threadId} (${statusOf(one)}) ${short(one.title)}: ${short(one.text)}`,
  )
  const noteLines = (budget: number) =>
    notes.map(({ channel, version, text }) => {
      const label = `${channel}, version ${version}: `
      return label + quoteWithin(text, Math.floor(budget / notes.length) - label.length - 3)
    })

  const sections = [
    { heading: 'Your tasks:', size: tasks.length, lines: () => taskLines },
    { heading: 'Decisions that stand, newest first:', size: decisions.length, lines: () => decisionLines },
    { heading: 'Notes pages:', size: notes.length, lines: noteLines },
  ].filter(({ size }) => size > 0)
  let left = characters
  const texts = sections.map(({ heading, lines }, index) => {
    const budget = Math.floor(left / (sections.length - index)) - FRAME_CHARACTERS
    const text = [heading, ...within(lines(budget), budget)].join('\n')
    left -= text.length + 2
    return text
  })
  return clip(texts.join('\n\n'), characters)
}

function within(lines: string[], budget: number): string[] {
  let used = 0
  const items = lines.map((line) => `- ${line}`)
  const fitting = items.filter((item) => {
    used += item.length + 1
    return used <= budget
  })
  return fitting.length < items.length ? [...fitting, '- and more'] : fitting
}

/** Quoting makes text longer, by an amount that depends on the text. */
function quoteWithin(text: string, budget: number): string {
  let length = Math.max(budget, 1)
  while (length > 1 && quote(clip(text, length)).length > budget) length = Math.floor(length * 0.9)
  return quote(clip(text, Math.max(length, 1)))
}
