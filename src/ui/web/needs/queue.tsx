import { CircleCheck } from 'lucide-react'
import { useEffect, useMemo, useRef } from 'react'
import { useDocumentEvent, usePart } from '../hooks.ts'
import { rove } from '../keys.ts'
import { Page } from '../parts/page.tsx'
import { Empty } from '../parts/states.tsx'
import { NeedCard } from './card.tsx'

/** `first` is the one that a notification has led to. */
export function Queue({ first }: { first: string | undefined }) {
  const all = usePart((state) => state.needs)
  const needs = useMemo(() => all.toSorted((a, b) => Number(b.id === first) - Number(a.id === first)), [all, first])
  const list = useRef<HTMLDivElement>(null)
  useDocumentEvent('keydown', (event) => list.current && rove(event, list.current, 0))

  // The focus moves only on arrival and after your own answer. Were it to follow other people's answers, or to jump to
  // a new request, a key that was meant for something else could allow a command.
  const hasAny = needs.length > 0
  const mayFocus = useRef(true)
  const answered = useRef<string>(undefined)
  useEffect(() => {
    if (!mayFocus.current || needs.some(({ id }) => id === answered.current)) return
    mayFocus.current = false
    list.current?.querySelector('article')?.focus()
  }, [needs])
  function answering(id: string) {
    mayFocus.current = true
    answered.current = id
  }

  return (
    <Page title="Needs you" note={hasAny && 'Oldest first. Move with j and k, and answer with the key on a button.'}>
      <div ref={list} className="stack">
        {needs.map((need) => (
          <NeedCard key={need.id} need={need} onAnswer={() => answering(need.id)} />
        ))}
      </div>
      {!hasAny && (
        <Empty icon={CircleCheck} title="Nothing needs you">
          <p>Approvals, questions, escalations, budget stops and changes to review all come here.</p>
        </Empty>
      )}
    </Page>
  )
}
