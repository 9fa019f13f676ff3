import { Scale } from 'lucide-react'
import { useState } from 'react'
import { inert } from '../../../lib/text.ts'
import { addressOf } from '../../../protocol/core/address.ts'
import type { Decision } from '../../../protocol/features/decisions/decision.ts'
import { gist } from '../../model/gist.ts'
import { type Lineage, lineagesFor } from '../../model/work/decisions.ts'
import { usePart, useQuery } from '../hooks.ts'
import { conversationHref, href } from '../links.ts'
import { Button } from '../parts/buttons.tsx'
import { Status, Tag } from '../parts/marks.tsx'
import { Page } from '../parts/page.tsx'
import { QueryField } from '../parts/query-field.tsx'
import { Awaited, Empty } from '../parts/states.tsx'
import { Time } from '../parts/time.tsx'
import { Markdown } from '../text/markdown.tsx'
import { Graph, type GraphNode } from './graph.tsx'

const AT_ONCE = 30

export function DecisionsView({ query }: { query: string }) {
  const [shown, setShown] = useState(AT_ONCE)
  return (
    <Page title="Decisions">
      <QueryField view="decisions" query={query} label="Ask why, by words, a tag or a file's path" />
      <Awaited query={useQuery(lineagesFor, query)}>
        {(lineages) => (
          <div className="stack">
            {lineages.length === 0 && (
              <Empty icon={Scale} title={query ? 'No decision matches' : 'Nothing has been decided yet'}>
                <p>Mark a message as its thread's decision. Agents are told of it whenever their context is fresh.</p>
              </Empty>
            )}
            {lineages.slice(0, shown).map((lineage) => (
              <Card key={lineage.head.threadId} {...lineage} />
            ))}
            {lineages.length > shown && (
              <Button label="Show older decisions" className="pushed" onClick={() => setShown(shown + AT_ONCE)} />
            )}
          </div>
        )}
      </Awaited>
    </Page>
  )
}

function Card({ head, replaced }: Lineage) {
  const me = usePart((state) => state.me?.name ?? '')
  const threads = usePart((state) => state.threads)
  const decided = [head, ...replaced].toReversed().map((decision): GraphNode => {
    const { threadId, supersedes } = decision
    return { id: threadId, after: supersedes ? [{ id: supersedes, pending: false }] : [], content: node(decision) }
  })
  const reviews = head.reviewedIn.map((id): GraphNode => {
    const content = (
      <a className="stack card" href={conversationHref(id)} data-stage="open">
        <span className="title">{inert(threads.find((thread) => thread.id === id)?.title ?? id)}</span>
        <Status tone="needs">may replace it</Status>
      </a>
    )
    return { id, after: [{ id: head.threadId, pending: true }], content }
  })
  const nodes = [...decided, ...reviews]

  return (
    <article className="stack decision">
      <header className="row wraps">
        <h2>
          <a href={href('message', head.messageId)}>{inert(head.title)}</a>
        </h2>
        {head.tags.map((tag) => (
          <Tag key={tag}>{inert(tag)}</Tag>
        ))}
        <span className="pushed">{statusMark(head)}</span>
      </header>
      <Markdown text={head.text} />
      <p className="faint">
        Written by {head.author}, decided by {head.decidedBy} in {addressOf({ channel: head.channel, dm: head.dm }, me)}{' '}
        · <Time at={head.decidedAt} />
      </p>
      {nodes.length > 1 && <Graph label={`Lineage of ${head.threadId}`} nodes={nodes} />}
    </article>
  )
}

function statusMark({ superseded, underReview }: Decision) {
  if (superseded) return <Status tone="plain">superseded</Status>
  return underReview ? <Status tone="needs">under review</Status> : <Status tone="good">stands</Status>
}

function node({ messageId, text, superseded, decidedAt }: Decision) {
  return (
    <a className="stack card" href={href('message', messageId)} data-stage={superseded ? 'superseded' : 'stands'}>
      <span className="title">{gist(text)}</span>
      <span className="row">
        <Status tone={superseded ? 'plain' : 'good'}>{superseded ? 'superseded' : 'stands'}</Status>
        <span className="pushed clipped">
          <Time at={decidedAt} />
        </span>
      </span>
    </a>
  )
}
