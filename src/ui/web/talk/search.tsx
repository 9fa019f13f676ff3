import { Search, SearchX } from 'lucide-react'
import { useCallback, useEffect, useRef, useState } from 'react'
import { inert } from '../../../lib/text.ts'
import { seqOf } from '../../../protocol/core/address.ts'
import type { Message } from '../../../protocol/core/records.ts'
import { parentOf } from '../../model/conversations.ts'
import { excerpt, searchFor } from '../../model/work/search.ts'
import { usePart, useQuery } from '../hooks.ts'
import { href } from '../links.ts'
import { Button } from '../parts/buttons.tsx'
import { Avatar } from '../parts/marks.tsx'
import { Page } from '../parts/page.tsx'
import { QueryField } from '../parts/query-field.tsx'
import { Awaited, Empty } from '../parts/states.tsx'
import { Time } from '../parts/time.tsx'

const EXCERPT_CHARACTERS = 260

/** The result that was opened from here, which the browser's history keeps, so that Back leads to it. */
function visited(query: string): string | undefined {
  const state = history.state as { query?: string; id?: string } | null
  return state?.query === query ? state.id : undefined
}

function isFurtherDown(id: string | undefined, page: Message[]): boolean {
  return id !== undefined && page.every((one) => seqOf(one.id) > seqOf(id))
}

export function SearchView({ query }: { query: string }) {
  return (
    <Page title="Search">
      <QueryField view="search" query={query} label="Search messages" takesFocus={!visited(query)} />
      {query.trim() !== '' ? (
        <div key={query} className="stack results">
          <Results query={query} />
        </div>
      ) : (
        <Empty icon={Search} title="Search everything that the team has said">
          <p>
            A message matches if it holds every word, or a word or a part of a name that starts so. Narrow it with{' '}
            <code>in:#channel</code> or <code>from:@member</code>.
          </p>
        </Empty>
      )}
    </Page>
  )
}

function Results({ query, before }: { query: string; before?: string | undefined }) {
  const [isAsked, setWantsMore] = useState(false)
  const page = useCallback((typed: string) => searchFor(typed, before), [before])
  return (
    <Awaited query={useQuery(page, query)}>
      {({ words, messages, hasMore }) => {
        const wantsMore = hasMore && (isAsked || isFurtherDown(visited(query), messages))
        return (
          <>
            {messages.length === 0 && <Empty icon={SearchX} title="No message holds all of those words" />}
            {messages.map((message) => (
              <Hit key={message.id} message={message} words={words} query={query} />
            ))}
            {wantsMore && <Results query={query} before={messages.at(-1)?.id} />}
            {hasMore && !wantsMore && <Button label="Show older matches" onClick={() => setWantsMore(true)} />}
          </>
        )
      }}
    </Awaited>
  )
}

function Hit({ message, words, query }: { message: Message; words: string[]; query: string }) {
  const ref = useRef<HTMLAnchorElement>(null)
  useEffect(() => {
    if (visited(query) !== message.id) return
    ref.current?.scrollIntoView({ block: 'center' })
    ref.current?.focus()
  }, [query, message.id])
  const me = usePart((state) => state.me?.name ?? '')
  const { id, author, authorKind, title, text, details, createdAt } = message
  const pieces = excerpt(inert([title, text, details].filter(Boolean).join(' · ')), words, EXCERPT_CHARACTERS)
  return (
    <a ref={ref} className="hit" href={href('message', id)} onClick={() => history.replaceState({ query, id }, '')}>
      <Avatar name={author} kind={authorKind} />
      <div>
        <p className="row">
          <b>{author}</b>
          <span className="faint clipped">in {parentOf(message, me)}</span>
          <Time at={createdAt} />
        </p>
        <p>{pieces.map((piece, index) => (index % 2 === 1 ? <mark key={index}>{piece}</mark> : piece))}</p>
      </div>
    </a>
  )
}
