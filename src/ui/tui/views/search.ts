import { addressOf } from '../../../protocol/core/address.ts'
import { conversationAt } from '../../model/conversations.ts'
import { excerpt, searchFor } from '../../model/work/search.ts'
import { nameOf } from '../marks.ts'
import { bold, dim, span } from '../text/line.ts'
import { when } from '../text/time.ts'
import type { Ui } from '../ui.ts'
import type { View } from '../view.ts'
import { List, mapped } from './list.ts'
import { ask } from './prompt.ts'

export async function search(ui: Ui, given: string): Promise<void> {
  const about = () => [[dim('in:#channel and from:@member narrow it.')]]
  const typed = given || (await ask(ui, 'Search every conversation for', about))
  if (typed) ui.push(results(ui, typed))
}

function results(ui: Ui, typed: string, before?: string): View {
  const found = ui.watch(searchFor(typed, before))
  return new List(ui, {
    title: () => [bold('Search'), span(` ${typed}`)],
    items: () => mapped(found.snapshot(), ({ messages }) => messages),
    close: found.close,
    empty: 'No message holds all of those words.',
    rows(message, width) {
      const { title } = conversationAt(ui.state, addressOf(message, ui.state.me?.name ?? ''))
      const parts = excerpt(`${message.text} ${message.details ?? ''}`, found.snapshot().value?.words ?? [], width - 2)
      return [
        [nameOf(message.author), dim(` in ${title} ${when(message.createdAt)}`)],
        parts.map((part, index) => span(part, index % 2 ? { bold: true, underline: true } : {})),
      ]
    },
    actions(message) {
      const { hasMore, messages = [] } = found.snapshot().value ?? {}
      const older = { key: 'o', label: 'older results', run: () => ui.push(results(ui, typed, messages.at(-1)?.id)) }
      const going = message ? [{ key: 'enter', label: 'go there', run: () => ui.openMessage(message) }] : []
      return hasMore ? [...going, older] : going
    },
  })
}
