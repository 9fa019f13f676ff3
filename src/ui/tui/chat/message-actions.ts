import type { Message } from '../../../protocol/core/records.ts'
import { gist } from '../../model/gist.ts'
import { receiptsOf } from '../../model/receipts.ts'
import { mayDecide } from '../../model/rights.ts'
import { isOwner } from '../../model/state.ts'
import { verbatim } from '../text/markdown.ts'
import type { Ui } from '../ui.ts'
import type { Action } from '../view.ts'
import { decide } from '../views/decisions.ts'
import { Page, perWidth, showText } from '../views/page.ts'
import { ask, confirm } from '../views/prompt.ts'
import { turnView } from '../views/turn.ts'
import { body, byline } from './message.ts'

/** What can be done with the message that is picked. */
export function messageActions(ui: Ui, message: Message): Action[] {
  const { id, threadId, text, details } = message
  const stuck = receiptsOf(ui.state, id).filter(({ retryable }) => retryable)
  const whole = () =>
    new Page(ui, {
      title: () => byline(message, ui.state.me?.id),
      lines: perWidth((width) => body(message, width, true)),
    })
  const retry = async () => {
    for (const { deliveryId } of stuck) await ui.team.client.call('deliveries.retry', { id: deliveryId })
  }
  const reply = () => ui.chat.composer.reply(id)
  const { client } = ui.team
  const isOwn = message.authorId === ui.state.me?.id && message.kind !== 'notice'
  const edit = async () => {
    const edited = await ask(ui, `Edit ${id}`, undefined, text)
    if (edited && edited !== text)
      ui.say(['Edited.', ...(await client.call('messages.edit', { id, text: edited })).warnings].join(' '))
  }
  const erase = async () => {
    if (!(await confirm(ui, `Erase ${id} for good?`, gist(text)))) return
    showText(
      ui,
      `Deleted ${id}`,
      (await client.call('messages.delete', { id })).remains.map((line) => `- ${line}`).join('\n'),
    )
  }
  const copy = () => {
    ui.screen.copy([text, details].filter(Boolean).join('\n\n'))
    ui.say("Sent to your terminal's clipboard.")
  }
  const actions = [
    threadId && threadId !== ui.chat.address && { key: 'enter', label: 'open thread', run: () => ui.open(threadId) },
    stuck.length > 0 && { key: 't', label: 'try again', run: retry },
    { key: 'r', label: 'reply', run: reply },
    { key: 'v', label: 'view all', run: () => ui.push(whole()) },
    mayDecide(ui.state, message) && { key: 'd', label: 'decide', run: () => decide(ui, message) },
    { key: 'c', label: 'copy', run: copy },
    {
      key: 's',
      label: 'source',
      run: () => showText(ui, `${id} as it was written`, [text, details].filter(Boolean).join('\n\n'), verbatim),
    },
    isOwn && !message.deletedAt && { key: 'e', label: 'edit', run: edit },
    (isOwn || isOwner(ui.state)) && !message.deletedAt && { key: 'x', label: 'delete', run: erase },
    message.authorKind === 'agent' &&
      isOwner(ui.state) && { key: 'w', label: 'its work', run: () => ui.push(turnView(ui, id)) },
  ]
  return actions.filter((action) => typeof action === 'object' && action !== null)
}
