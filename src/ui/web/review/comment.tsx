import { useState } from 'react'
import { clip, inert } from '../../../lib/text.ts'
import type { Change } from '../../../protocol/features/changes/change.ts'
import { isFinished } from '../../../protocol/features/changes/states.ts'
import type { Comment, Remark } from '../../../protocol/features/comments/comment.ts'
import { placeText } from '../../../protocol/features/comments/wording.ts'
import { useTeam } from '../hooks.ts'
import { ActionButton, Button } from '../parts/buttons.tsx'
import { ConfirmButton } from '../parts/confirm.tsx'
import { Avatar, Callout, Tag } from '../parts/marks.tsx'
import { Time } from '../parts/time.tsx'
import { WordsForm } from '../parts/words.tsx'
import { Code, Markdown } from '../text/markdown.tsx'

const SEVERITIES = { blocker: 'bad', major: 'needs', minor: 'plain' } as const

interface Props {
  change: Change
  comment: Comment
  /** It is shown apart from its lines. */
  withCode?: boolean
}

export function CommentThread({ change, comment, withCode }: Props) {
  const { client } = useTeam()
  const [isReplying, setReplying] = useState(false)
  const { id, place, original, outdated, severity, replies, resolvedBy, isDraft, awaitsAnswer } = comment
  const isOpen = !isFinished(change.state) && !isDraft
  return (
    <article className="stack comment" aria-label={`Comment by ${comment.author}`} data-settled={resolvedBy !== null}>
      {(severity || outdated || resolvedBy || (place && (withCode || place.startLine))) && (
        <p className="row wraps faint">
          {place && <code>{inert(placeText(place))}</code>}
          {severity && <Tag tone={SEVERITIES[severity]}>{severity}</Tag>}
          {outdated && <Tag>the line has changed</Tag>}
          {resolvedBy && <Tag tone="good">settled by {resolvedBy}</Tag>}
        </p>
      )}
      {original && (withCode || outdated) && (
        <Code
          text={original.lines.slice(0, original.line - original.firstLine + 1).join('\n')}
          language={original.path}
        />
      )}
      {[comment, ...replies].map((remark) => (
        <Said key={remark.id} remark={remark} />
      ))}
      {isReplying && (
        <WordsForm
          purpose={`reply to ${id}`}
          label="Reply"
          verb="Add to the review"
          send={(text) => client.call('comments.draft', { ref: change.id, replyTo: id, text })}
          onDone={() => setReplying(false)}
        />
      )}
      {isOpen && !isReplying && (
        <div className="row">
          <Button label="Reply" tone="quiet" onClick={() => setReplying(true)} />
          <ActionButton
            label={resolvedBy ? 'Open again' : 'Settle'}
            tone="quiet"
            act={() => client.call('comments.resolve', { id, resolved: !resolvedBy })}
          />
          {awaitsAnswer && <span className="faint clipped">{change.author} has not answered</span>}
        </div>
      )}
    </article>
  )
}

function Said({ remark: { id, author, isAgent, text, isDraft, createdAt } }: { remark: Remark }) {
  const { client } = useTeam()
  const [isEditing, setEditing] = useState(false)
  return (
    <div className="said">
      <Avatar name={author} kind={isAgent ? 'agent' : 'human'} />
      <div className="stack">
        <p className="row">
          <b className="clipped">{inert(author)}</b>
          {isDraft ? <Tag tone="needs">draft</Tag> : <Time at={createdAt} />}
          {isDraft && (
            <span className="row pushed">
              <Button label="Edit" tone="quiet" onClick={() => setEditing(true)} />
              <ConfirmButton
                button={{ label: 'Discard', tone: 'quiet' }}
                title="Discard the comment?"
                verb="Discard it"
                act={() => client.call('comments.discard', { id })}
              >
                <Callout tone="plain" text={clip(text, 400)} />
              </ConfirmButton>
            </span>
          )}
        </p>
        {isEditing ? (
          <WordsForm
            purpose={`edit of ${id}`}
            label="Comment"
            verb="Save"
            initial={text}
            send={(edited) => client.call('comments.edit', { id, text: edited })}
            onDone={() => setEditing(false)}
          />
        ) : (
          <Markdown text={text} />
        )}
      </div>
    </div>
  )
}
