import { inert, oneLine } from '../../../lib/text.ts'
import type { Firing, Schedule } from '../../../protocol/features/schedules/index.ts'
import { describeWhat, describeWhen } from '../../../protocol/features/schedules/wording.ts'
import { allSchedules } from '../../model/schedules.ts'
import { useIsOwner, useQuery, useTeam } from '../hooks.ts'
import { href } from '../links.ts'
import { ActionButton } from '../parts/buttons.tsx'
import { ConfirmButton } from '../parts/confirm.tsx'
import { Status } from '../parts/marks.tsx'
import { Section } from '../parts/page.tsx'
import { Time } from '../parts/time.tsx'

const TONES = {
  on: 'good',
  paused: 'needs',
  proposed: 'needs',
  due: 'plain',
  running: 'plain',
  done: 'good',
  idle: 'plain',
  failed: 'bad',
} as const

export function Schedules() {
  const { value: schedules = [] } = useQuery(allSchedules, undefined)
  if (schedules.length === 0) return null
  return (
    <Section title="Schedules">
      <ul className="items">
        {schedules.map((schedule) => (
          <Entry key={schedule.id} schedule={schedule} />
        ))}
      </ul>
    </Section>
  )
}

function Entry({ schedule }: { schedule: Schedule }) {
  const { client } = useTeam()
  const { id, state, next, budget, onlyIf, history } = schedule
  return (
    <li className="stack item">
      <span className="row">
        <b className="clipped">{inert(oneLine(describeWhat(schedule), 200))}</b>
        <span className="pushed">
          <Status tone={TONES[state]}>{state}</Status>
        </span>
      </span>
      <span className="faint">
        {id} · {inert(describeWhen(schedule))} · {inert(budget)} each time
        {onlyIf && (
          <>
            {' '}
            · only if <code>{inert(onlyIf)}</code>
          </>
        )}
        {next && ` · next at ${new Date(next).toLocaleString()}`}
      </span>
      {history.length > 0 && (
        <details>
          <summary>History</summary>
          <ol className="trail">{history.map(firing)}</ol>
        </details>
      )}
      {useIsOwner() && state !== 'proposed' && (
        <span className="row">
          <ConfirmButton
            button={{ label: 'Remove', tone: 'quiet' }}
            title="Remove the schedule?"
            verb="Remove it"
            act={() => client.call('schedules.remove', { id })}
          >
            <p>Its history goes too. Work that it has begun goes on.</p>
          </ConfirmButton>
          <ActionButton
            key={state}
            label={state === 'on' ? 'Pause' : 'Resume'}
            act={() => client.call('schedules.set', { id, on: state !== 'on' })}
          />
        </span>
      )}
    </li>
  )
}

function firing({ at, state, detail, runId, messageId }: Firing, index: number) {
  const link = runId ? href('runs', runId) : messageId && href('message', messageId)
  return (
    <li key={`${at} ${index}`} className="row wraps">
      <Time at={at} />
      <Status tone={TONES[state]}>{state === 'idle' ? 'nothing to do' : state}</Status>
      {link && (
        <a className="link" href={link}>
          {runId ? `Run ${runId}` : 'Its message'}
        </a>
      )}
      <span className="faint">{inert(detail ?? '')}</span>
    </li>
  )
}
