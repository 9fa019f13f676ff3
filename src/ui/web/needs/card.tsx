import { GitPullRequest } from 'lucide-react'
import { type KeyboardEvent, type ReactNode, useReducer, useRef, useState } from 'react'
import { inert } from '../../../lib/text.ts'
import { type Answer, type Need, partsOf } from '../../model/needs.ts'
import { useTeam } from '../hooks.ts'
import { isShortcut } from '../keys.ts'
import { href } from '../links.ts'
import { useAction } from '../parts/action.ts'
import { Button } from '../parts/buttons.tsx'
import { ConfirmDialog } from '../parts/confirm.tsx'
import { Tag } from '../parts/marks.tsx'
import { useSeen } from '../parts/seen.ts'
import { Time } from '../parts/time.tsx'
import { WordsForm } from '../parts/words.tsx'
import { Code, Markdown, Outward } from '../text/markdown.tsx'

const KINDS: Record<Need['kind'], string> = {
  approval: 'Approval',
  question: 'Question',
  escalation: 'Escalation',
  budget: 'Budget stop',
  review: 'Review',
}

interface Props {
  need: Need
  aside?: ReactNode
  onAnswer?(): void
}

/** One thing that waits, with what it is really about. While it has the focus, each answer is one key. */
export function NeedCard({ need, aside, onAnswer }: Props) {
  const team = useTeam()
  const { busy, run } = useAction()
  const card = useRef<HTMLElement>(null)
  const [asking, setAsking] = useState<Answer>()
  const [confirming, setConfirming] = useState<Answer>()
  // The wait starts again when the focus arrives, and at each key that comes too soon, so typing never gets through.
  const [restarts, restart] = useReducer((times: number) => times + 1, 0)
  const isSeen = useSeen(card, `${need.id} ${restarts}`)

  function give(answer: Answer, words?: string) {
    onAnswer?.()
    return team.answer(need, answer, words)
  }
  function choose(answer: Answer) {
    if (answer.asks) setAsking(answer)
    else if (answer.confirms) setConfirming(answer)
    else if (!busy) void run(() => give(answer))
  }
  const stopAsking = () => {
    card.current?.focus()
    setAsking(undefined)
  }
  const { deed, title } = wordingOf(need)

  function onKeyDown(event: KeyboardEvent) {
    if (event.key.length > 1 || !isShortcut(event) || 'jk'.includes(event.key)) return
    const answer = need.answers.find(({ key }) => key === event.key)
    if (!answer || event.repeat || !isSeen) return restart()
    event.preventDefault()
    choose(answer)
  }

  return (
    <article
      ref={card}
      onFocus={({ target }) => target === card.current && restart()}
      className="stack need"
      tabIndex={-1}
      aria-label={`${KINDS[need.kind]} from ${need.from}`}
      onKeyDown={onKeyDown}
    >
      <header className="row wraps">
        <Tag tone="needs">{KINDS[need.kind]}</Tag>
        <b className="clipped">{inert(need.from)}</b>
        {deed && <span>{inert(deed)}</span>}
        <Time at={need.at} />
        {aside}
      </header>
      {title && <p className="title">{need.url ? <Outward url={need.url}>{inert(title)}</Outward> : inert(title)}</p>}
      <Detail {...need} />
      {need.effect && <p className="effect">{inert(need.effect)}</p>}
      {asking ? (
        <WordsForm
          purpose={`${asking.label} for ${need.from} (${need.id})`}
          label={asking.asks ?? ''}
          verb="Send"
          tone={asking.tone}
          send={(words) => give(asking, words)}
          onDone={stopAsking}
        />
      ) : (
        <div className="row wraps">
          {need.change && (
            <a className="button" href={href('changes', need.change)}>
              <GitPullRequest />
              Open the change
            </a>
          )}
          {need.answers.map((answer) => (
            <Button
              key={answer.key}
              label={inert(answer.label)}
              tone={answer.tone}
              aria-disabled={!isSeen}
              aria-keyshortcuts={answer.key}
              onClick={({ detail }) => detail < 2 && choose(answer)}
            >
              <kbd aria-hidden>{answer.key}</kbd>
            </Button>
          ))}
        </div>
      )}
      {confirming && (
        <ConfirmDialog
          title={`${confirming.label}?`}
          verb={confirming.label}
          act={() => give(confirming)}
          onClose={() => setConfirming(undefined)}
        >
          <p>{confirming.confirms}</p>
        </ConfirmDialog>
      )}
    </article>
  )
}

/** A short command is its own summary, and is not shown twice. Some titles go on from the name before them. */
function wordingOf({ kind, title, detail }: Need): { deed?: string; title?: string } {
  if (kind === 'approval' && title.endsWith(`: ${detail}`)) return { deed: `wants to use ${title.split(':')[0]}` }
  return kind !== 'question' && /^(is|has) /.test(title) ? { deed: title } : { title }
}

/** Only a review's words are Markdown. Anything else is shown exactly as it is. */
function Detail(need: Need) {
  const { words, exact } = need.kind === 'review' ? partsOf(need) : { words: '', exact: need.detail }
  return (
    <>
      {words && <Markdown text={words} />}
      {exact && !(need.change && need.kind === 'review') && <Code text={exact} />}
    </>
  )
}
