import { CornerUpLeft, Link, MessagesSquare, Paperclip, Reply, Scale } from 'lucide-react'
import { memo } from 'react'
import { inert } from '../../../lib/text.ts'
import type { Message } from '../../../protocol/core/records.ts'
import { gist } from '../../model/gist.ts'
import { mayDecide } from '../../model/rights.ts'
import { usePart } from '../hooks.ts'
import { conversationHref, href } from '../links.ts'
import { IconButton } from '../parts/buttons.tsx'
import { Avatar, Tag } from '../parts/marks.tsx'
import { Time } from '../parts/time.tsx'
import { copy } from '../parts/toasts.tsx'
import { LinksIds, Markdown, Outward } from '../text/markdown.tsx'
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
        <Contents message={message} />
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
        <IconButton icon={Link} label="Copy a link" onClick={() => copy(link, 'a link to the message')} />
      </div>
    </article>
  )
})

function Contents({ message: { kind, text, details, action, artifacts } }: { message: Message }) {
  return (
    <>
      <LinksIds value={kind === 'notice'}>
        <Markdown text={text} />
      </LinksIds>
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
      {unread && <span className="faint">{unread} unread</span>}
    </a>
  )
}

export function OutgoingRow({ text }: { text: string }) {
  const me = usePart((state) => state.me?.name ?? '')
  const isLive = usePart(({ connection }) => connection.state === 'live')
  return (
    <article className="message" data-kind="outgoing" aria-label={me}>
      <Avatar name={me} kind="human" />
      <div className="body">
        <header className="row">
          <b>{me}</b>
          <span className="faint">{isLive ? 'Sending…' : 'Not sent yet: waiting for the hub'}</span>
        </header>
        <Markdown text={text} />
      </div>
    </article>
  )
}
