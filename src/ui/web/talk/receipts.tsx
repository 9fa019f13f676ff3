import { Check, CheckCheck, CircleAlert, CirclePause, Clock, Eye } from 'lucide-react'
import { inert } from '../../../lib/text.ts'
import { type Receipt, receiptsOf } from '../../model/receipts.ts'
import { usePart, useTeam } from '../hooks.ts'
import { useAction } from '../parts/action.ts'

const STAGES = {
  waiting: { icon: Clock, words: 'Waiting for', saysWhy: true },
  held: { icon: CirclePause, words: 'Held for', saysWhy: true },
  seen: { icon: Eye, words: 'Seen by', saysWhy: false },
  answered: { icon: CheckCheck, words: 'Answered by', saysWhy: false },
  done: { icon: Check, words: 'Reached', saysWhy: false },
  failed: { icon: CircleAlert, words: 'Not delivered to', saysWhy: true },
} satisfies Record<Receipt['stage'], unknown>

/** What has become of a message of yours. */
export function Receipts({ messageId, isLast }: { messageId: string; isLast: boolean }) {
  const deliveries = usePart((state) => state.deliveries[messageId])
  if (isLast && deliveries?.length === 0) {
    return (
      <p className="receipt">
        <Check />
        Sent. It woke nobody.
      </p>
    )
  }
  const receipts = receiptsOf({ deliveries: { [messageId]: deliveries } }, messageId)
  return receipts.map((receipt) => <Line key={receipt.deliveryId} {...receipt} />)
}

function Line({ deliveryId, member, stage, reason, retryable }: Receipt) {
  const { client } = useTeam()
  const { run } = useAction()
  const { icon: Icon, words, saysWhy } = STAGES[stage]
  return (
    <p className="receipt" data-stage={stage} title={reason}>
      <Icon />
      <span>
        {words} {member}
        {saysWhy && `: ${inert(reason)}`}{' '}
        {retryable && (
          <button
            type="button"
            className="link"
            onClick={() => run(() => client.call('deliveries.retry', { id: deliveryId }))}
          >
            Retry
          </button>
        )}
      </span>
    </p>
  )
}
