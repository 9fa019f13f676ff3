import { ArrowDown, MessageSquare } from 'lucide-react'
import { Fragment, memo, useEffect, useEffectEvent, useLayoutEffect } from 'react'
import type { Message } from '../../../protocol/core/records.ts'
import type { Conversation } from '../../model/conversations.ts'
import { UNLOADED } from '../../model/timeline.ts'
import { useDocumentEvent, useIsOwner, usePart, useTeam } from '../hooks.ts'
import { rove } from '../keys.ts'
import { href } from '../links.ts'
import { Button } from '../parts/buttons.tsx'
import { useSteadyScroll } from '../parts/scroll.ts'
import { Empty, Failure, Loading } from '../parts/states.tsx'
import { dayOf, isSameDay } from '../parts/time.tsx'
import { MessageRow, OutgoingRow } from './message.tsx'
import { useMarkSeen } from './seen.ts'

const RUN_MS = 5 * 60_000

interface Props {
  conversation: Conversation
  /** The message that a link led to. */
  linked: string | undefined
  /** Until it is, the first unread message is not known. */
  isOpen: boolean
  onReply(message: Message): void
  onDecide(message: Message): void
}

export function Timeline({ conversation, linked, isOpen, onReply, onDecide }: Props) {
  const { address } = conversation
  const { history } = useTeam()
  const timeline = usePart(({ timelines }) => timelines[address] ?? UNLOADED)
  const outgoing = usePart(({ outbox }) => outbox).filter(({ to }) => to === address)
  const { messages, hasOlder, hasNewer, loading, error, firstUnread } = timeline
  const { ref, onScroll, atEnd, show } = useSteadyScroll({
    isWhole: !hasNewer,
    nearTop: () => !error && history.older(address),
    nearBottom: () => !error && history.newer(address),
  })

  const target = linked ?? firstUnread
  const hasTarget = messages.some(({ id }) => id === target)
  const showRow = useEffectEvent((id: string) => {
    const row = ref.current?.querySelector<HTMLElement>(`[data-row="${CSS.escape(id)}"]`) ?? undefined
    show(row)
    if (id === linked) row?.focus({ preventScroll: true })
  })
  useLayoutEffect(() => {
    if (target && hasTarget) showRow(target)
  }, [target, hasTarget])

  const showEnd = () => history.toEnd(address).then(() => show())
  const followSend = useEffectEvent(() => (hasNewer ? void showEnd() : show()))
  const lastSent = outgoing.at(-1)?.key
  useEffect(() => {
    if (lastSent) followSend()
  }, [lastSent])

  useMarkSeen(ref, address, isOpen)
  useDocumentEvent('keydown', (event) => {
    const isFree = event.key.length === 1 || ref.current?.contains(document.activeElement)
    if (ref.current && isFree) rove(event, ref.current, -1)
  })

  const isBlank = messages.length === 0 && outgoing.length === 0
  return (
    <div className="timeline">
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard can scroll only what can take the focus */}
      <div ref={ref} className="scroller" role="log" aria-label="Messages" tabIndex={0} onScroll={onScroll}>
        <div className="messages">
          {hasOlder && <More label="Earlier messages" busy={loading === 'older'} load={() => history.older(address)} />}
          {isBlank && !error && (hasNewer ? <Loading /> : <Beginning conversation={conversation} />)}
          <Rows
            messages={messages}
            firstUnread={firstUnread}
            address={address}
            linked={linked}
            onReply={onReply}
            onDecide={onDecide}
          />
          {hasNewer && !isBlank && (
            <More label="Later messages" busy={loading === 'newer'} load={() => history.newer(address)} />
          )}
          {outgoing.map((one) => (
            <OutgoingRow key={one.key} outgoing={one} />
          ))}
        </div>
      </div>
      {error && (
        <Failure error={error} retry={() => (isBlank ? history.open(address, linked) : history.older(address))} />
      )}
      {!atEnd && !isBlank && (
        <Button
          label={conversation.unread > 0 ? `${conversation.unread} unread` : 'Latest'}
          icon={ArrowDown}
          className="to-end"
          onClick={showEnd}
        />
      )}
    </div>
  )
}

interface RowsProps extends Omit<Props, 'conversation' | 'isOpen'> {
  address: string
  messages: readonly Message[]
  firstUnread: string | undefined
}

/** Apart from the timeline, which is drawn again at every key that is typed. */
const Rows = memo(({ messages, firstUnread, linked, ...common }: RowsProps) => {
  const fetched = usePart((state) => state.quoted)
  const byId = new Map(messages.map((message) => [message.id, message]))
  return messages.map((message, index) => {
    const { id, replyTo, createdAt } = message
    const before = messages[index - 1]
    const isNewDay = !before || !isSameDay(before.createdAt, createdAt)
    const divider = [isNewDay && dayOf(createdAt), id === firstUnread && 'New'].filter(Boolean).join(' · ')
    return (
      <Fragment key={id}>
        {divider && (
          <p className="row divider" data-new={id === firstUnread}>
            {divider}
          </p>
        )}
        <MessageRow
          {...common}
          message={message}
          continues={!divider && continues(before, message)}
          quoted={replyTo && replyTo !== before?.id ? (byId.get(replyTo) ?? fetched[replyTo]) : undefined}
          linked={id === linked}
          isLast={index === messages.length - 1}
        />
      </Fragment>
    )
  })
})

/** One author's run of messages shares a heading. */
function continues(before: Message | undefined, message: Message): boolean {
  if (before?.authorId !== message.authorId || before.intent !== message.intent || before.kind !== message.kind)
    return false
  return !message.title && !message.replyTo && Date.parse(message.createdAt) - Date.parse(before.createdAt) < RUN_MS
}

function More({ label, busy, load }: { label: string; busy: boolean; load(): void }) {
  return <Button label={label} className="more" tone="quiet" aria-busy={busy} onClick={load} />
}

function Beginning({ conversation: { kind, title } }: { conversation: Conversation }) {
  const agent = usePart(({ agents }) => agents[0]?.name)
  const isOwner = useIsOwner()
  return (
    <Empty icon={MessageSquare} title={`Nothing has been said ${kind === 'dm' ? 'to' : 'in'} ${title} yet`}>
      {kind === 'dm' && <p>Whatever you write here reaches them, with no mention needed.</p>}
      {kind !== 'dm' && agent && (
        <p>
          A mention wakes an agent. Try <code>@{agent} what is in this repository?</code>
        </p>
      )}
      {kind !== 'dm' && !agent && isOwner && (
        <p>
          The team has no agent so far.{' '}
          <a className="link" href={href('agents')}>
            Spawn one
          </a>
          , and mention it here.
        </p>
      )}
    </Empty>
  )
}
