import { Activity as Pulse } from 'lucide-react'
import { memo } from 'react'
import { count, inert } from '../../../lib/text.ts'
import type { Activity } from '../../../protocol/core/records.ts'
import { activityOf } from '../../model/roster.ts'
import { useQuery } from '../hooks.ts'
import { useSteadyScroll } from '../parts/scroll.ts'
import { Awaited, Empty } from '../parts/states.tsx'
import { Time } from '../parts/time.tsx'
import { Markdown } from '../text/markdown.tsx'

export function ActivityFeed({ agent }: { agent: string }) {
  const { ref, onScroll } = useSteadyScroll({ isWhole: true })
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard can scroll only what can take the focus
    <div ref={ref} className="scroller" role="log" aria-label="Activity" tabIndex={0} onScroll={onScroll}>
      <div className="feed">
        <Awaited query={useQuery(activityOf, agent)}>
          {(entries) =>
            entries.length > 0 ? (
              entries.map((entry) => <Entry key={entry.id} {...entry} />)
            ) : (
              <Empty icon={Pulse} title="It has done nothing yet">
                <p>Once it is woken, its tools, its words and its supervisor's whispers show here as they happen.</p>
              </Empty>
            )
          }
        </Awaited>
      </div>
    </div>
  )
}

const Entry = memo(({ id, kind, text, at }: Activity) => (
  <div className="happening" data-row={id} data-kind={kind}>
    <Time at={at} />
    <span className="kind">{kind}</span>
    {kind === 'text' ? <Markdown text={text} /> : <Output text={text} />}
  </div>
))

const UNFOLDED_LINES = 4

/** What a tool printed would otherwise bury what the agent does. */
function Output({ text }: { text: string }) {
  const [first, ...rest] = inert(text.trim()).split('\n')
  if (rest.length < UNFOLDED_LINES) return <p>{[first, ...rest].join('\n')}</p>
  return (
    <details>
      <summary>
        {first} ({count(rest.length, 'more line')})
      </summary>
      {rest.join('\n')}
    </details>
  )
}
