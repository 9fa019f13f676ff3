import type { TurnEntry } from '../../../protocol/features/turn-records/index.ts'
import { usageInShort, wholeTurn } from '../../model/work/turns.ts'
import type { Line } from '../text/line.ts'
import { bold, dim, tinted } from '../text/line.ts'
import { markdown, verbatim } from '../text/markdown.ts'
import { wrap } from '../text/wrap.ts'
import type { Ui } from '../ui.ts'
import type { View } from '../view.ts'
import { placeholder } from './heading.ts'
import { ifLoaded } from './list.ts'
import { eachPerWidth, Page } from './page.ts'

/** All that an agent was told, said and did in one turn. */
export function turnView(ui: Ui, id: string): View {
  const live = ui.watch(wholeTurn(id))
  const linesOf = eachPerWidth(entryLines)
  return new Page(ui, {
    close: live.close,
    title: () => [bold('A turn'), ...ifLoaded(live, (turn) => [dim(` of ${turn.agent} · ${usageInShort(turn)}`)])],
    lines: (width) =>
      live.snapshot().value?.page.flatMap((entry) => linesOf(entry, width)) ?? placeholder(live.snapshot(), width),
  })
}

function entryLines({ kind, title, text, failed }: TurnEntry, width: number): Line[] {
  if (kind === 'text') return [...markdown(text, width), []]
  const heading = {
    told: [bold('It was told')],
    tool: [tinted('green', `$ ${title}`)],
    edit: [tinted('green', title)],
    result: failed ? [tinted('red', 'It failed')] : [],
    status: [dim(title)],
  }[kind]
  return [
    ...(heading.length > 0 ? wrap(heading, width) : []),
    ...(text ? verbatim(text, width, kind === 'edit' ? 'diff' : 'text') : []),
    [],
  ]
}
