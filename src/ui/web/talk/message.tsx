import {
  CornerUpLeft,
  FileCode,
  Link,
  ListTree,
  MessagesSquare,
  Paperclip,
  Pencil,
  Reply,
  Scale,
  Trash2,
} from 'lucide-react'
import { memo, useState } from 'react'
import { count, inert } from '../../../lib/text.ts'
import { bodyOf } from '../../../protocol/core/envelope.ts'
import type { Message } from '../../../protocol/core/records.ts'
import { gist } from '../../model/gist.ts'
import { mayDecide } from '../../model/rights.ts'
import type { Outgoing } from '../../model/state.ts'
import { useIsOwner, usePart, useTeam } from '../hooks.ts'
import { conversationHref, href } from '../links.ts'
import { ActionButton, Button, IconButton } from '../parts/buttons.tsx'
import { Avatar, Tag } from '../parts/marks.tsx'
import { Time } from '../parts/time.tsx'
import { copy, toast } from '../parts/toasts.tsx'
import { WordsForm } from '../parts/words.tsx'
import { Code, LinksIds, Markdown, Outward } from '../text/markdown.tsx'
import { DeleteDialog } from './deleting.tsx'
import { Files } from './files.tsx'
import { Receipts } from './receipts.tsx'

interface Props {
  message: Message
  /** The conversation that shows it. */
  address: string
  continues: boolean
  /** What it replies to, unless that is right above it. */
  quoted: Message | undefined
  linked: boolean
  isLast: boolean
  onReply(message: Message): void
  onDecide(message: Message): void
}

export const MessageRow = memo(({ message, address, continues, quoted, linked, isLast, onReply, onDecide }: Props) => {
  const { id, author, authorKind, kind, intent, threadId, title, createdAt } = message
  const thread = usePart(({ threads }) => threads.find((one) => one.id === threadId || one.decision === id))
  const isDecision = thread?.decision === id
  const isDecidable = usePart((state) => mayDecide(state, message))
  const { client } = useTeam()
  const isOwner = useIsOwner()
  const isOwn = usePart(({ me }) => me?.id === message.authorId && kind !== 'notice')
  const [mode, setMode] = useState<'raw' | 'editing' | 'deleting'>()
  const toggle = (chosen: typeof mode) => () => setMode(mode === chosen ? undefined : chosen)
  const isLive = message.deletedAt === null
  async function edit(text: string) {
    for (const warning of (await client.call('messages.edit', { id, text })).warnings) toast(warning)
  }
  const link = new URL(href('message', id), location.href).href
  return (
    <article
      className="message"
      tabIndex={-1}
      aria-label={author}
      aria-current={linked || undefined}
      data-row={id}
      data-kind={kind}
      data-continues={continues}
      data-deleted={!isLive}
    >
      {!continues && <Avatar name={author} kind={authorKind} />}
      <div className="body">
        {!continues && (
          <header className="row">
            <b className="clipped">{author}</b>
            {authorKind === 'guest' && <Tag>guest</Tag>}
            {kind === 'answer' && <Tag tone="good">answer</Tag>}
            {kind === 'message' && intent !== 'task' && <Tag>{intent}</Tag>}
            <a href={href('message', id)} tabIndex={-1}>
              <Time at={createdAt} known />
            </a>
          </header>
        )}
        {quoted && (
          <a className="row quoted faint" href={href('message', quoted.id)} tabIndex={-1}>
            <CornerUpLeft />
            <span className="clipped">
              {quoted.author}: {gist(quoted.text)}
            </span>
          </a>
        )}
        {mode === 'editing' ? (
          <WordsForm
            purpose={`edit of ${id}`}
            label="Edit the message"
            verb="Save"
            initial={message.text}
            send={edit}
            onDone={toggle('editing')}
          />
        ) : mode === 'raw' ? (
          <Code text={bodyOf(message)} language="text" />
        ) : (
          <Contents message={message} />
        )}
        {mode === 'deleting' && <DeleteDialog message={message} onClose={toggle('deleting')} />}
        {isDecision && (
          <p className="receipt" data-stage="answered">
            <Scale />
            {thread.supersededBy ? 'This was the decision, and has been superseded' : 'This is the decision'}
          </p>
        )}
        {threadId && title !== null && threadId !== address && <ThreadLink id={threadId} title={title} />}
        <Receipts messageId={id} isLast={isLast} />
      </div>
      <div className="tools">
        <IconButton icon={Reply} label="Reply" onClick={() => onReply(message)} />
        {isDecidable && <IconButton icon={Scale} label="Make it the decision" onClick={() => onDecide(message)} />}
        {isOwner && authorKind === 'agent' && (
          <a className="icon-button" href={href('turn', id)} aria-label="What it did" title="What it did">
            <ListTree />
          </a>
        )}
        <IconButton icon={FileCode} label="As it was written" aria-pressed={mode === 'raw'} onClick={toggle('raw')} />
        {isLive && isOwn && !isDecision && <IconButton icon={Pencil} label="Edit" onClick={toggle('editing')} />}
        {isLive && (isOwn || isOwner) && <IconButton icon={Trash2} label="Delete" onClick={toggle('deleting')} />}
        <IconButton icon={Link} label="Copy a link" onClick={() => copy(link, 'a link to the message')} />
      </div>
    </article>
  )
})

function Contents({
  message: { kind, text, details, action, artifacts, attachments, editedAt, deletedAt },
}: {
  message: Message
}) {
  return (
    <>
      <LinksIds value={kind === 'notice'}>
        <Markdown text={text} />
      </LinksIds>
      {editedAt && !deletedAt && (
        <span className="faint" title={new Date(editedAt).toLocaleString()}>
          (edited)
        </span>
      )}
      {attachments.length > 0 && <Files files={attachments} />}
      {details && (
        <details>
          <summary className="faint">Details</summary>
          <Markdown text={details} />
        </details>
      )}
      {action && (
        <div className="row lined-up">
          <Tag tone="busy">action</Tag>
          <Markdown text={action} />
        </div>
      )}
      {[...new Set(artifacts)].map((artifact) => (
        <p key={artifact} className="row artifact">
          <Paperclip />
          <Outward url={artifact}>
            <code>{inert(artifact)}</code>
          </Outward>
        </p>
      ))}
    </>
  )
}

function ThreadLink({ id, title }: { id: string; title: string }) {
  const unread = usePart((state) => state.unread[id])
  const thread = usePart(({ threads }) => threads.find((one) => one.id === id))
  return (
    <a className="row thread-link" href={conversationHref(id)}>
      <MessagesSquare />
      <b className="clipped">{inert(thread?.title ?? title)}</b>
      {thread && thread.state !== 'open' && <Tag>{thread.state}</Tag>}
      {thread && thread.replies > 0 && <span className="faint">{count(thread.replies, 'reply', 'replies')}</span>}
      {unread && <span className="faint">{unread} unread</span>}
    </a>
  )
}

export function OutgoingRow({ outgoing }: { outgoing: Outgoing }) {
  const team = useTeam()
  const { text, isHeld } = outgoing
  const me = usePart((state) => state.me?.name ?? '')
  const isLive = usePart(({ connection }) => connection.state === 'live')
  return (
    <article className="message" data-kind="outgoing" aria-label={me}>
      <Avatar name={me} kind="human" />
      <div className="body">
        <header className="row">
          <b>{me}</b>
          <span className="faint">
            {isHeld ? 'Not sent' : isLive ? 'Sending…' : 'Not sent yet: waiting for the hub'}
          </span>
        </header>
        <Markdown text={text} />
        {isHeld && (
          <div className="row">
            <ActionButton label="Send it now" act={() => team.resend(outgoing)} />
            <Button label="Edit" onClick={() => team.takeBack(outgoing)} />
          </div>
        )}
      </div>
    </article>
  )
}
