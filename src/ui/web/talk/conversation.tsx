import { MessagesSquare } from 'lucide-react'
import { useCallback, useEffect, useState } from 'react'
import { inert } from '../../../lib/text.ts'
import type { Message } from '../../../protocol/core/records.ts'
import { conversationAt } from '../../model/conversations.ts'
import { useTeam, useTeamState } from '../hooks.ts'
import { conversationHref } from '../links.ts'
import { Dock } from '../needs/dock.tsx'
import { useAction } from '../parts/action.ts'
import { Button } from '../parts/buttons.tsx'
import { Bar } from '../parts/page.tsx'
import { Roster } from '../team/roster.tsx'
import { Composer } from './composer.tsx'
import { DecideDialog, Locked } from './deciding.tsx'
import { Threads } from './threads.tsx'
import { Timeline } from './timeline.tsx'

export function ConversationView({ address, messageId }: { address: string; messageId: string | undefined }) {
  const team = useTeam()
  const state = useTeamState()
  const { run } = useAction()
  const reply = useCallback(({ id }: Message) => team.setExtras(address, { replyTo: id }), [team, address])
  const [isOpen, setOpen] = useState(false)
  const [deciding, setDeciding] = useState<Message>()
  const [listsThreads, setListsThreads] = useState(false)
  const conversation = conversationAt(state, address)
  const { kind, title, topic, parent } = conversation
  const channel = state.channels.find(({ name }) => name === address)
  const thread = state.threads.find(({ id }) => id === address)

  useEffect(() => void team.history.open(address, messageId).then(() => setOpen(true)), [team, address, messageId])
  useEffect(() => () => team.history.close(address), [team, address])

  // The button that opened the dialog is gone once its message is the decision.
  function stopDeciding() {
    const row = document.querySelector<HTMLElement>(`[data-row="${deciding?.id}"]`)
    setDeciding(undefined)
    requestAnimationFrame(() => row?.focus())
  }
  const toggleMembership = () =>
    run(() => team.client.call(channel?.joined ? 'channels.leave' : 'channels.join', { channel: address }))
  const actions = (
    <>
      {kind !== 'thread' && (
        <Button label="Threads" icon={MessagesSquare} tone="quiet" onClick={() => setListsThreads(true)} />
      )}
      {channel && (
        <Button
          label={channel.joined ? 'Leave' : 'Join'}
          tone={channel.joined ? 'quiet' : 'yes'}
          onClick={toggleMembership}
        />
      )}
    </>
  )

  return (
    <div className="split">
      <div className="column">
        <Bar
          title={title}
          parent={parent ? { title: parent, href: conversationHref(parent) } : undefined}
          note={inert(topic)}
          actions={actions}
        />
        <Timeline
          conversation={conversation}
          linked={messageId}
          isOpen={isOpen}
          onReply={reply}
          onDecide={setDeciding}
        />
        <Dock />
        {thread && thread.state !== 'open' ? <Locked thread={thread} /> : <Composer conversation={conversation} />}
      </div>
      <Roster />
      {deciding && <DecideDialog message={deciding} onClose={stopDeciding} />}
      {listsThreads && <Threads address={address} onClose={() => setListsThreads(false)} />}
    </div>
  )
}
