import { Search, SearchX } from 'lucide-react'
import { useCallback, useState } from 'react'
import { inert } from '../../../lib/text.ts'
import type { Message } from '../../../protocol/core/records.ts'
import { parentOf } from '../../model/conversations.ts'
import { excerpt, parseSearch, searchFor } from '../../model/work/search.ts'
import { usePart, useQuery } from '../hooks.ts'
import { href } from '../links.ts'
import { Button } from '../parts/buttons.tsx'
import { Avatar } from '../parts/marks.tsx'
import { Page } from '../parts/page.tsx'
import { QueryField } from '../parts/query-field.tsx'
import { Awaited, Empty } from '../parts/states.tsx'
import { Time } from '../parts/time.tsx'

const EXCERPT_CHARACTERS = 260

export function SearchView({ query }: { query: string }) {
  return (
    <Page title="Search">
      <QueryField view="search" query={query} label="Search messages" takesFocus />
      {parseSearch(query).words.length > 0 ? (
        <div key={query} className="stack results">
          <Results query={query} />
        </div>
      ) : (
        <Empty icon={Search} title="Search everything that the team has said">
          <p>
            A message matches if it holds every word. Narrow it with <code>in:#channel</code> or{' '}
            <code>from:@member</code>.
          </p>
        </Empty>
      )}
    </Page>
  )
}

function Results({ query, before }: { query: string; before?: string | undefined }) {
  const [wantsMore, setWantsMore] = useState(false)
  const page = useCallback((typed: string) => searchFor(typed, before), [before])
  return (
    <Awaited query={useQuery(page, query)}>
      {({ words, messages, hasMore }) => (
        <>
          {messages.length === 0 && <Empty icon={SearchX} title="No message holds all of those words" />}
          {messages.map((message) => (
            <Hit key={message.id} message={message} words={words} />
          ))}
          {wantsMore && <Results query={query} before={messages.at(-1)?.id} />}
          {hasMore && !wantsMore && <Button label="Show older matches" onClick={() => setWantsMore(true)} />}
        </>
      )}
    </Awaited>
  )
}

function Hit({ message, words }: { message: Message; words: string[] }) {
  const me = usePart((state) => state.me?.name ?? '')
  const { id, author, authorKind, title, text, details, createdAt } = message
  const pieces = excerpt(inert([title, text, details].filter(Boolean).join(' · ')), words, EXCERPT_CHARACTERS)
  return (
    <a className="hit" href={href('message', id)}>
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
