import { ChevronDown, ChevronUp } from 'lucide-react'
import { inert } from '../../../lib/text.ts'
import { Store } from '../../model/store.ts'
import { usePart, useReadable } from '../hooks.ts'
import { href } from '../links.ts'
import { IconButton } from '../parts/buttons.tsx'
import { NeedCard } from './card.tsx'

/** It stays as it was left from one conversation to the next. A phone has no space for it to start open. */
const folding = new Store(matchMedia('(width < 760px)').matches)
const toggle = () => folding.update((isFolded) => !isFolded)

/** The oldest request that an agent is stopped at, so that it can be answered without leaving the conversation. */
export function Dock({ from }: { from?: string }) {
  const needs = usePart((state) => state.needs)
  const isFolded = useReadable(folding)
  const oldest = needs.find((need) =>
    from ? need.from === from : need.kind === 'approval' || need.kind === 'question',
  )
  if (!oldest) return null
  const aside = (
    <span className="row pushed fill">
      {needs.length > 1 && (
        <a className="link faint" href={href('needs')}>
          {needs.length - 1} more
        </a>
      )}
      <IconButton icon={ChevronDown} label="Fold it away" onClick={toggle} />
    </span>
  )
  return (
    <section className="dock" aria-label="Needs you">
      {isFolded ? (
        <button type="button" className="row folded" aria-expanded={false} onClick={toggle}>
          <b>{inert(oldest.from)} needs you</b>
          <span className="clipped">{inert(oldest.title)}</span>
          <ChevronUp className="pushed" />
        </button>
      ) : (
        <NeedCard key={oldest.id} need={oldest} aside={aside} />
      )}
    </section>
  )
}
