import { ChevronRight } from 'lucide-react'
import { count, inert } from '../../../lib/text.ts'
import type { Change } from '../../../protocol/features/changes/change.ts'
import type { CheckRound, Review } from '../../../protocol/features/changes/details.ts'
import { isFinished } from '../../../protocol/features/changes/states.ts'
import {
  checksInShort,
  resultOf,
  STAGE_WORDS,
  sourceOf,
  VERDICT_WORDS,
} from '../../../protocol/features/changes/wording.ts'
import type { Comment } from '../../../protocol/features/comments/comment.ts'
import type { Listing } from '../../model/work/changes.ts'
import { CHANGE_TONES, detailsOf } from '../../model/work/changes.ts'
import { useIsOwner, useQuery } from '../hooks.ts'
import { Callout, Status } from '../parts/marks.tsx'
import { Facts, Scrolling, Section } from '../parts/page.tsx'
import { Awaited } from '../parts/states.tsx'
import { Time } from '../parts/time.tsx'
import { Turns } from '../team/turn.tsx'
import { Code, Markdown } from '../text/markdown.tsx'
import { CommentThread } from './comment.tsx'
import { TryIt } from './try-it.tsx'

const FILES_NAMED = 12
const TONES = { approve: 'good', 'request-changes': 'needs', comment: 'plain' } as const

interface Props {
  change: Change
  listing: Listing | undefined
  comments: Comment[]
  filesHref: string
}

export function Overview({ change, listing, comments, filesHref }: Props) {
  const { id, author, base, behind, state, detail, createdAt } = change
  const isOwner = useIsOwner()
  const facts = {
    Author: author,
    For: base && <code>{inert(base)}</code>,
    Begun: <Time at={createdAt} />,
    Checks: checksInShort(change),
    Behind: behind > 0 ? count(behind, 'commit') : undefined,
  }
  return (
    <Scrolling className="page" label="Overview">
      <div className="stack sheet">
        {detail && <Callout tone={CHANGE_TONES[state]} text={detail} />}
        <Facts facts={facts} />
        <Awaited query={useQuery(detailsOf, id)}>
          {({ description, reasons, concerns, setback, rounds, history }) => (
            <>
              {description && <Markdown text={description} />}
              {concerns.length > 0 && (
                <Section title="Concerns" note="Found by pattern, for you to weigh.">
                  {concerns.map(({ kind, text }) => (
                    <Callout key={text} tone={kind === 'secret' ? 'bad' : 'needs'} text={text} />
                  ))}
                </Section>
              )}
              {listing && <FileSummary listing={listing} link={filesHref} />}
              {reasons.length > 0 && (
                <Section title="Why">
                  {reasons.map((reason) => (
                    <div key={reason.id} className="stack need">
                      <span className="faint">{sourceOf(reason)}</span>
                      <Markdown text={reason.text} />
                    </div>
                  ))}
                </Section>
              )}
              <Section
                title="Checks"
                note={rounds.length === 0 && 'They run when it is offered, and again before it lands.'}
              >
                {setback && <Callout tone="bad" text={`It went back: ${setback.reason}.`} />}
                {setback?.details && !rounds[0]?.checks.some(({ exitCode }) => exitCode !== 0) && (
                  <Code text={setback.details} />
                )}
                {rounds.map(round)}
              </Section>
              {history.length + comments.length > 0 && (
                <Section title="Reviews">
                  <ol className="trail">{history.map(review)}</ol>
                  {comments.map((comment) => (
                    <CommentThread key={comment.id} change={change} comment={comment} withCode />
                  ))}
                </Section>
              )}
            </>
          )}
        </Awaited>
        {isOwner && !isFinished(state) && <TryIt change={change} />}
        {isOwner && (
          <Section title="Turns" note="What its agents were told, and did.">
            <Turns change={id} />
          </Section>
        )}
      </div>
    </Scrolling>
  )
}

function FileSummary({
  listing: { files, total, added, removed, conflicts, base, onlyNew },
  link,
}: {
  listing: Listing
  link: string
}) {
  return (
    <Section
      title={onlyNew ? 'New since you last looked' : 'Files'}
      note={`${count(total, 'file')}, +${added} −${removed}`}
    >
      {conflicts.length > 0 && (
        <Callout
          tone="bad"
          text={`It conflicts with ${base} in ${conflicts.join(', ')}. Landing sends it back to its author.`}
        />
      )}
      {total > 0 && (
        <a className="items changes" href={link}>
          {files.slice(0, FILES_NAMED).map((file) => (
            <span key={file.path} className="row">
              <code className="clipped">{inert(file.path)}</code>
              <ins className="pushed">+{file.added}</ins>
              <del>−{file.removed}</del>
            </span>
          ))}
          {total > FILES_NAMED && <span className="row faint">and {total - FILES_NAMED} more</span>}
        </a>
      )}
    </Section>
  )
}

function round({ stage, at, checks }: CheckRound, index: number) {
  return (
    <div key={at} className="stack">
      <p className="faint">
        {index > 0 && 'Earlier: '}
        {STAGE_WORDS[stage]}, <Time at={at} />
        {checks.length === 0 && '. There was none to run.'}
      </p>
      {checks.map((check) => (
        <details
          key={check.command}
          className="items check"
          open={index === 0 && check.exitCode !== 0 && !check.excused}
        >
          <summary className="row wraps">
            <ChevronRight />
            <code className="clipped">{inert(check.command)}</code>
            <span className="pushed">
              <Status tone={check.exitCode === 0 ? 'good' : check.excused ? 'plain' : 'bad'}>{resultOf(check)}</Status>
            </span>
          </summary>
          <Code text={check.output || '(no output)'} language="text" />
        </details>
      ))}
    </div>
  )
}

function review({ by, verdict, text }: Review, index: number) {
  return (
    <li key={index} className="stack" data-tone={TONES[verdict]}>
      <p>
        <b>{inert(by)}</b> {VERDICT_WORDS[verdict]}
      </p>
      {text && <Markdown text={text} />}
    </li>
  )
}
