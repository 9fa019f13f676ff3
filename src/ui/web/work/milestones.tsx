import { inert } from '../../../lib/text.ts'
import type { Milestone } from '../../../protocol/features/milestones/milestone.ts'
import { issueProgress, latestMilestones, MILESTONE_TONES } from '../../model/work/milestones.ts'
import { useQuery } from '../hooks.ts'
import { href } from '../links.ts'
import { Meter, Status } from '../parts/marks.tsx'
import { Section } from '../parts/page.tsx'
import { Failure } from '../parts/states.tsx'

/** The top of the board. A team that has run no milestone sees nothing of it. */
export function Milestones() {
  const { value = [], error, refresh } = useQuery(latestMilestones, undefined)
  if (error) return <Failure error={error} retry={refresh} />
  if (value.length === 0) return null
  return (
    <Section title="Milestones">
      <ul className="items">{value.map(entry)}</ul>
    </Section>
  )
}

export function MilestoneStatus({ status }: Pick<Milestone, 'status'>) {
  return <Status tone={MILESTONE_TONES[status]}>{status}</Status>
}

function entry(milestone: Milestone) {
  const { id, name, project, status, detail } = milestone
  const { merged, wanted } = issueProgress(milestone)
  return (
    <li key={id}>
      <a className="stack item" href={href('board', id)}>
        <span className="row">
          <b className="clipped">{inert(name)}</b>
          <span className="pushed">
            <MilestoneStatus status={status} />
          </span>
        </span>
        <span className="row faint">
          <span className="clipped">{inert(`${project} · ${detail}`)}</span>
          <span className="row fill pushed">
            <Meter fraction={merged / (wanted || 1)} label="Issues merged" />
            {merged}/{wanted}
          </span>
        </span>
      </a>
    </li>
  )
}
