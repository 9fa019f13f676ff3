import { memberCandidates } from '../../model/completion.ts'
import { conversationAt, conversationsOf } from '../../model/conversations.ts'
import { badgeOf } from '../sidebar.ts'
import { dim, joined } from '../text/line.ts'
import type { Ui } from '../ui.ts'
import { TAB_NAMES } from '../view.ts'
import { pick } from './prompt.ts'

/** Any conversation or view by a few letters of its name. What mentions you is first, so Enter alone goes there. */
export async function switchTo(ui: Ui): Promise<void> {
  const { state } = ui
  const addresses = new Set([
    ...conversationsOf(state).map(({ address }) => address),
    ...state.channels.map(({ name }) => name),
    ...memberCandidates(state).map(({ text }) => text),
    ...state.threads.map(({ id }) => id),
  ])
  addresses.delete(ui.chat.address)
  const conversations = [...addresses]
    .map((address) => conversationAt(state, address))
    .sort((a, b) => Math.sign(b.mentions) - Math.sign(a.mentions) || Math.sign(b.unread) - Math.sign(a.unread))
    .map((one) => ({
      text: one.title,
      hint: joined([badgeOf(one), [dim(one.parent ? `thread in ${one.parent}` : one.topic)]]),
      go: () => ui.open(one.address),
    }))
  const views = TAB_NAMES.map((tab) => ({ text: tab, hint: 'view', go: () => ui.show(tab) }))
  const chosen = await pick(ui, 'Go to', [...conversations, ...views])
  chosen?.go()
}
