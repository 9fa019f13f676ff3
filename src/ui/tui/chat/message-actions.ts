import type { Message } from '../../../protocol/core/records.ts'
import { receiptsOf } from '../../model/receipts.ts'
import { mayDecide } from '../../model/rights.ts'
import type { Ui } from '../ui.ts'
import type { Action } from '../view.ts'
import { decide } from '../views/decisions.ts'
import { Page, perWidth } from '../views/page.ts'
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
  const reply = () => {
    ui.chat.composer.replyTo = message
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
  ]
  return actions.filter((action) => typeof action === 'object' && action !== null)
}
