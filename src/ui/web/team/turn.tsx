import { ChevronRight } from 'lucide-react'
import { memo } from 'react'
import { count, inert } from '../../../lib/text.ts'
import type { TurnEntry, TurnSummary } from '../../../protocol/features/turn-records/index.ts'
import { turnsOf, usageInShort, wholeTurn } from '../../model/work/turns.ts'
import { useQuery } from '../hooks.ts'
import { href } from '../links.ts'
import { Callout, Status, Tag } from '../parts/marks.tsx'
import { Facts, Page } from '../parts/page.tsx'
import { Awaited } from '../parts/states.tsx'
import { Time } from '../parts/time.tsx'
import { Code, Markdown } from '../text/markdown.tsx'

const ofAgent = (agent: string) => turnsOf({ agent })
const ofChange = (change: string) => turnsOf({ change })

function duration({ startedAt, endedAt }: TurnSummary): string {
  return endedAt ? `${Math.ceil((Date.parse(endedAt) - Date.parse(startedAt)) / 1000)} s` : 'running'
}

export function Turns({ agent, change }: { agent?: string; change?: string }) {
  const entry = (turn: TurnSummary) => (
    <li key={turn.id}>
      <a className="row wraps item" href={href('turn', turn.id)}>
        <b>{turn.agent}</b>
        {turn.rights === 'read' && <Tag>read-only</Tag>}
        <Time at={turn.startedAt} />
        <span className="faint pushed">
          {duration(turn)} · {usageInShort(turn)}
        </span>
      </a>
    </li>
  )
  return (
    <Awaited query={useQuery(agent ? ofAgent : ofChange, agent ?? change ?? '')}>
      {(turns) =>
        turns.length > 0 ? (
          <ul className="items turns">{turns.map(entry)}</ul>
        ) : (
          <p className="faint">None is on record.</p>
        )
      }
    </Awaited>
  )
}

/** All that an agent was told, said and did in one turn. */
export function TurnView({ id }: { id: string }) {
  const query = useQuery(wholeTurn, id)
  const agent = query.value?.agent
  return (
    <Page title="A turn" parent={agent ? { title: agent, href: href('agents', agent) } : undefined}>
      <Awaited query={query}>
        {(turn) => {
          const results = new Map(
            turn.page.flatMap((one) => (one.kind === 'result' && one.callId ? [[one.callId, one] as const] : [])),
          )
          const called = new Set(turn.page.flatMap((one) => (one.kind === 'result' ? [] : one.callId)))
          return (
            <>
              <Facts
                facts={{ Began: <Time at={turn.startedAt} />, Took: duration(turn), Tokens: usageInShort(turn) }}
              />
              <div className="stack turn">
                {turn.page.map((entry, at) =>
                  entry.kind === 'result' && entry.callId && called.has(entry.callId) ? null : (
                    <Entry
                      key={at}
                      entry={entry}
                      result={entry.kind === 'result' ? undefined : results.get(entry.callId ?? '')}
                    />
                  ),
                )}
              </div>
              {turn.leftOut > 0 && (
                <Callout
                  tone="needs"
                  text={`${count(turn.leftOut, 'more step')} came after the limit of 2 million characters for a turn.`}
                />
              )}
            </>
          )
        }}
      </Awaited>
    </Page>
  )
}

const Entry = memo(
  ({ entry: { kind, title, text, failed }, result }: { entry: TurnEntry; result: TurnEntry | undefined }) => {
    if (kind === 'text') return <Markdown text={text} />
    if (kind === 'status')
      return (
        <p className="faint" data-failed={failed}>
          {inert(title)}
        </p>
      )
    const heading = { told: 'What it was told', result: 'Output', tool: title, edit: title }[kind]
    const hasFailed = failed || result?.failed
    return (
      <details className="items check" open={kind === 'edit' || hasFailed}>
        <summary className="row">
          <ChevronRight />
          {kind === 'told' ? <b>{heading}</b> : <code className="clipped">{inert(heading)}</code>}
          {hasFailed && (
            <span className="pushed">
              <Status tone="bad">failed</Status>
            </span>
          )}
        </summary>
        {text && <Code text={text} language={kind === 'edit' ? 'diff' : 'text'} />}
        {result?.text && (kind !== 'edit' || hasFailed) && <Code text={result.text} language="text" />}
      </details>
    )
  },
)
