import { oneLine } from '../../../lib/text.ts'
import type { Message } from '../../../protocol/core/records.ts'
import type { Decision } from '../../../protocol/features/decisions/decision.ts'
import { gist } from '../../model/gist.ts'
import { may } from '../../model/rights.ts'
import { type Lineage, lineagesFor } from '../../model/work/decisions.ts'
import { bold, dim, type Line, rule, span, spread, tinted } from '../text/line.ts'
import { markdown } from '../text/markdown.ts'
import { when } from '../text/time.ts'
import { wrap } from '../text/wrap.ts'
import type { Ui } from '../ui.ts'
import type { Action, View } from '../view.ts'
import { List, mapped } from './list.ts'
import { Page, perWidth } from './page.ts'
import { ask, confirm } from './prompt.ts'

const REPLACED_ROWS = 3

export function decisionsView(ui: Ui, query: string): View {
  const lineages = ui.watch(lineagesFor(query))
  const find = async () => {
    const words = await ask(ui, 'Find decisions by words, a tag or a path')
    if (words) ui.push(decisionsView(ui, words))
  }
  return new List<Lineage & { id: string }>(ui, {
    title: () => (query ? [bold('Why'), span(` ${query}`)] : [bold('Decisions')]),
    items: () => mapped(lineages.snapshot(), (all) => all.map((one) => ({ ...one, id: one.head.threadId }))),
    close: lineages.close,
    empty: query
      ? 'No decision matches.'
      : 'Nothing has been decided. `/decide` makes a message the decision of its thread.',
    rows,
    actions(lineage) {
      const finding = { key: 'f', label: 'find', run: find }
      if (!lineage) return [finding]
      const reading = { key: 'enter', label: 'read', run: () => ui.push(lineageView(ui, lineage)) }
      return [reading, finding, ...decisionActions(ui, lineage.head)]
    },
  })
}

function rows({ head, replaced }: Lineage, width: number): Line[] {
  const earlier = (one: Decision) => [dim('  ↑ replaced '), span(gist(one.text), { dim: true, strikethrough: true })]
  return [
    spread([markOf(head), bold(head.title)], [dim(`${head.channel ?? 'DM'} ${when(head.decidedAt)}`)], width),
    [span(`  ${gist(head.text)}`)],
    ...replaced.slice(0, REPLACED_ROWS).map(earlier),
    ...(replaced.length > REPLACED_ROWS ? [[dim(`  and ${replaced.length - REPLACED_ROWS} before that`)]] : []),
  ]
}

function markOf({ superseded, underReview }: Decision) {
  if (superseded) return dim('✗ ')
  return underReview ? tinted('yellow', '? ') : tinted('green', '✓ ')
}

function lineageView(ui: Ui, { head, replaced }: Lineage): View {
  const lines = (width: number) =>
    [head, ...replaced].flatMap((one, index) => {
      const { threadId, title, text, details, artifacts, author, decidedBy, decidedAt, tags, reviewedIn } = one
      const review = reviewedIn.length > 0 && `under review in ${reviewedIn.join(', ')}`
      const facts = [threadId, `by ${author}`, `decided by ${decidedBy}, ${when(decidedAt)}`, ...tags, review]
      return [
        ...(index ? [[], rule(width, [dim('which replaced')])] : []),
        ...wrap([markOf(one), bold(title)], width),
        ...wrap([dim(facts.filter(Boolean).join(' · '))], width),
        ...markdown([text, details].filter(Boolean).join('\n\n'), width),
        ...artifacts.flatMap((artifact) => wrap([dim('+ '), span(artifact)], width)),
      ]
    })
  return new Page(ui, {
    title: () => [bold('Decision')],
    lines: perWidth(lines),
    actions: () => decisionActions(ui, head),
  })
}

function decisionActions(ui: Ui, { threadId, messageId, title }: Decision): Action[] {
  const revisit = async () => {
    const text = await ask(ui, `Why should "${title}" be looked at again?`)
    if (!text) return
    const sent = await ui.team.client.call('threads.split', { thread: threadId, text })
    ui.open(sent.threadId ?? threadId)
  }
  return [
    { key: 't', label: 'thread', run: () => ui.open(threadId, messageId) },
    ...(may(ui.state, 'threads.split') ? [{ key: 'r', label: 'revisit', run: revisit }] : []),
  ]
}

/** It locks the thread for good, so it asks first. */
export async function decide(ui: Ui, { id, author, text }: Message): Promise<void> {
  if (!(await confirm(ui, 'Make this the decision, and lock its thread?', `${author}: ${oneLine(text, 600)}`))) return
  const { title } = await ui.team.client.call('threads.decide', { message: id })
  ui.say(`Decided: ${title}`)
}
