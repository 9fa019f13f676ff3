import { type KeyboardEvent, type ReactNode, useEffect, useState } from 'react'
import { inert } from '../../../lib/text.ts'
import { type Answer, type Need, partsOf, STEADYING_MS } from '../../model/needs.ts'
import { useTeam } from '../hooks.ts'
import { isShortcut } from '../keys.ts'
import { useAction } from '../parts/action.ts'
import { Button } from '../parts/buttons.tsx'
import { Tag } from '../parts/marks.tsx'
import { Time } from '../parts/time.tsx'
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
  /** From `useShifting`. */
  shifting?: boolean
  onAnswer?(): void
}

/** True for a moment after a need has gone, when another has moved under a pointer that was aimed at it. */
export function useShifting(needs: readonly Need[]): boolean {
  const [steady, setSteady] = useState(needs)
  const shifting = steady.some((one) => !needs.some(({ id }) => id === one.id))
  useEffect(() => {
    if (!shifting) return setSteady(needs)
    const timer = setTimeout(() => setSteady(needs), STEADYING_MS)
    return () => clearTimeout(timer)
  }, [needs, shifting])
  return shifting
}

/** One thing that waits, with what it is really about. While it has the focus, each answer is one key. */
export function NeedCard({ need, aside, shifting, onAnswer }: Props) {
  const team = useTeam()
  const { busy, run } = useAction()
  const [asking, setAsking] = useState<Answer>()
  function give(answer: Answer, words?: string) {
    if (busy) return
    onAnswer?.()
    void run(() => team.answer(need, answer, words))
  }
  const choose = (answer: Answer) => (answer.asks ? setAsking(answer) : give(answer))
  const { deed, title } = wordingOf(need)

  // A held key or a double click would go on to answer whatever takes this one's place.
  function onKeyDown(event: KeyboardEvent) {
    const answer = need.answers.find(({ key }) => key === event.key)
    if (!answer || event.repeat || !isShortcut(event)) return
    event.preventDefault()
    choose(answer)
  }

  return (
    <article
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
        <Words answer={asking} give={(words) => give(asking, words)} cancel={() => setAsking(undefined)} />
      ) : (
        <div className="row wraps">
          {need.answers.map((answer) => (
            <Button
              key={answer.key}
              label={inert(answer.label)}
              tone={answer.tone}
              disabled={shifting}
              aria-keyshortcuts={answer.key}
              onClick={({ detail }) => detail < 2 && choose(answer)}
            >
              <kbd aria-hidden>{answer.key}</kbd>
            </Button>
          ))}
        </div>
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
      {exact && <Code text={exact} />}
    </>
  )
}

function Words({ answer, give, cancel }: { answer: Answer; give(words: string): void; cancel(): void }) {
  const [words, setWords] = useState('')
  return (
    <form
      className="row"
      onSubmit={(event) => {
        event.preventDefault()
        give(words)
      }}
    >
      <input
        // biome-ignore lint/a11y/noAutofocus: it appears because the person asked for it
        autoFocus
        required
        className="input"
        aria-label={answer.asks}
        placeholder={answer.asks}
        value={words}
        onChange={({ target }) => setWords(target.value)}
        onKeyDown={({ key, currentTarget }) => {
          if (key !== 'Escape') return
          currentTarget.closest('article')?.focus()
          cancel()
        }}
      />
      <Button label="Send" type="submit" tone={answer.tone} />
      <Button label="Cancel" tone="quiet" onClick={cancel} />
    </form>
  )
}
