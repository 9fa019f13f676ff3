import { Coffee } from 'lucide-react'
import { useEffect } from 'react'
import { inert, oneLine } from '../../../lib/text.ts'
import { describeSpend } from '../../../protocol/features/spend/wording.ts'
import type { Query } from '../../model/live.ts'
import type { Recap, Setback } from '../../model/recap.ts'
import { isQuiet, presence, recapSince } from '../../model/recap.ts'
import { may } from '../../model/rights.ts'
import { usePart, useQuery, useTeam } from '../hooks.ts'
import { href } from '../links.ts'
import { NeedCard } from '../needs/card.tsx'
import { Tag } from '../parts/marks.tsx'
import { Facts, Page, Section } from '../parts/page.tsx'
import { Awaited, Empty } from '../parts/states.tsx'
import { Time } from '../parts/time.tsx'
import { toast } from '../parts/toasts.tsx'
import { Markdown } from '../text/markdown.tsx'

const SECTIONS = { change: 'changes', run: 'runs', milestone: 'board', agent: 'agents' } as const

const absence = (): Query<string> => ({
  staleOn: () => false,
  load: async (client, _, signal) => (await client.call('visits.mark', {}, signal)).awaySince,
})

/** The recap is the first screen after an absence, unless a link has led somewhere. Later it is only offered. */
export function useRecapAfterAbsence(): void {
  const { client } = useTeam()
  const canAsk = usePart((state) => may(state, 'visits.mark'))
  useEffect(() => {
    if (!canAsk) return
    let isUntouched = !/^#\/./.test(START)
    const sayHere = presence(client, () =>
      isUntouched ? location.assign(href('recap')) : toast('Recap shows what happened while you were away.'),
    )
    const acted = () => {
      isUntouched = false
      sayHere()
    }
    const ending = new AbortController()
    for (const type of ['keydown', 'pointerdown'])
      document.addEventListener(type, acted, { signal: ending.signal, capture: true })
    document.addEventListener(
      'visibilitychange',
      () => {
        isUntouched = !document.querySelector('dialog[open], .words, .review')
        if (!document.hidden) sayHere()
      },
      { signal: ending.signal },
    )
    sayHere()
    return () => ending.abort()
  }, [client, canAsk])
}

/** Where the page was opened. */
const START = location.hash

export function RecapView() {
  return (
    <Page title="While you were away">
      <Awaited query={useQuery(absence, undefined)}>{(since) => <Since since={since} />}</Awaited>
    </Page>
  )
}

function Since({ since }: { since: string }) {
  const needs = usePart((state) => state.needs)
  return (
    <Awaited query={useQuery(recapSince, since)}>
      {(recap) => (
        <>
          <div className="totals">
            <Facts
              facts={{
                Landed: recap.landed.length,
                Failed: recap.failed.length,
                'Waiting for you': needs.length,
                Spent: describeSpend(recap.spent),
              }}
            />
          </div>
          <p className="faint">
            Since <Time at={since} />
          </p>
          {isQuiet(recap) && needs.length === 0 && <Empty icon={Coffee} title="Nothing has happened" />}
          {needs.length > 0 && (
            <Section title="Waits for you">
              {needs.map((need) => (
                <NeedCard key={need.id} need={need} />
              ))}
            </Section>
          )}
          {recap.failed.length > 0 && (
            <Section title="Failed">
              <ul className="items">{recap.failed.map(failure)}</ul>
            </Section>
          )}
          {recap.landed.length > 0 && (
            <Section title="Landed">
              <ul className="items">{recap.landed.map(landing)}</ul>
            </Section>
          )}
          {recap.milestones.map(({ id, name, status, detail, summary, followUps }) => (
            <Section
              key={id}
              title={inert(name)}
              note={
                <a className="link" href={href('board', id)}>
                  {inert(`${status}: ${detail}`)}
                </a>
              }
            >
              {summary && <Markdown text={summary} />}
              {followUps.map((title) => (
                <p key={title}>
                  <Tag>follow-up</Tag> {inert(title)}
                </p>
              ))}
            </Section>
          ))}
        </>
      )}
    </Awaited>
  )
}

function failure({ kind, id, title, reason }: Setback, at: number) {
  return (
    <li key={at}>
      <a className="stack item" href={href(SECTIONS[kind], id)}>
        <b className="clipped">{inert(title)}</b>
        <span className="faint">{inert(oneLine(reason, 400))}</span>
      </a>
    </li>
  )
}

function landing({ id, title, author, base, commit, verified }: Recap['landed'][number]) {
  return (
    <li key={id}>
      <a className="stack item" href={href('changes', id)}>
        <b className="clipped">{inert(title)}</b>
        <span className="faint">
          {inert(`${author} · ${commit?.slice(0, 7) ?? ''} on ${base}${verified ? '' : ' · unverified'}`)}
        </span>
      </a>
    </li>
  )
}
