import { Pause } from 'lucide-react'
import { inert } from '../../../lib/text.ts'
import type { Milestone } from '../../../protocol/features/milestones/milestone.ts'
import { describeSpend } from '../../../protocol/features/spend/wording.ts'
import { needsOf } from '../../model/needs.ts'
import {
  ISSUE_TONES,
  type Issue,
  isOver,
  issueProgress,
  MILESTONE_TONES,
  milestoneWithId,
} from '../../model/work/milestones.ts'
import { useIsOwner, usePart, useQuery, useTeam } from '../hooks.ts'
import { conversationHref, href } from '../links.ts'
import { NeedCard } from '../needs/card.tsx'
import { SeenButton } from '../parts/buttons.tsx'
import { Callout, Status } from '../parts/marks.tsx'
import { Facts, Page, Section } from '../parts/page.tsx'
import { Awaited } from '../parts/states.tsx'
import { Markdown, Outward } from '../text/markdown.tsx'
import { Graph } from './graph.tsx'
import { MilestoneStatus } from './milestones.tsx'
import { EndButton, ResumeButton, ThreadButton } from './steering.tsx'

export function MilestoneView({ id }: { id: string }) {
  const query = useQuery(milestoneWithId, id)
  const needs = usePart((state) => state.needs)
  const parent = { title: 'Board', href: href('board') }
  return (
    <Page
      title={query.value?.name ?? id}
      parent={parent}
      actions={query.value && <MilestoneStatus {...query.value} />}
      wide
    >
      <Awaited query={query}>
        {(milestone) => (
          <>
            <Overview milestone={milestone} />
            <Section title="Dependencies" note="A dashed arrow still blocks.">
              <Graph label="Issue graph" nodes={milestone.issues.map((issue) => node(issue, milestone))} />
            </Section>
            {needsOf(needs, milestone.waits).map((need) => (
              <NeedCard key={need.id} need={need} />
            ))}
            <Section title="Issues">
              <ul className="items">{milestone.issues.map(entry)}</ul>
            </Section>
          </>
        )}
      </Awaited>
    </Page>
  )
}

function Overview({ milestone }: { milestone: Milestone }) {
  const { status, detail, project, repo, base, usage, settings } = milestone
  const { merged, wanted } = issueProgress(milestone)
  const facts = {
    Project: inert(repo ?? project),
    Merged: `${merged} of ${wanted}`,
    Into: <code>{inert(base)}</code>,
    'At once': settings.parallel,
    Merging: settings.autoMerge ? 'automatic' : 'on your word',
    Spent: describeSpend(usage),
    Budget: settings.budget,
  }
  return (
    <div className="stack overview">
      <Callout tone={MILESTONE_TONES[status]} text={detail} />
      {milestone.closing && <Markdown text={milestone.closing.summary} />}
      <Facts facts={facts} />
      <MilestoneControls milestone={milestone} />
    </div>
  )
}

function MilestoneControls({ milestone }: { milestone: Milestone }) {
  const { client } = useTeam()
  const { id, active, threadId, settings } = milestone
  return (
    <div className="row wraps">
      <ThreadButton threadId={threadId}>Thread</ThreadButton>
      {useIsOwner() && !isOver(milestone) && (
        <>
          {active ? (
            <SeenButton about={id} label="Pause" icon={Pause} act={() => client.call('milestones.pause', { id })} />
          ) : (
            <ResumeButton
              title="Resume the milestone"
              limit={{ label: 'Issues at once', value: settings.parallel }}
              budget={settings.budget}
              resume={(parallel, budget) => client.call('milestones.resume', { id, parallel, budget })}
            />
          )}
          <EndButton
            verb="Stop"
            what="the milestone"
            note="Unmerged work is saved to refs."
            end={() => client.call('milestones.stop', { id })}
          />
        </>
      )}
    </div>
  )
}

function node({ number, title, stage, dependsOn, channel }: Issue, { issues }: Milestone) {
  const isMerged = (other: number) => issues.some((one) => one.number === other && one.stage === 'merged')
  const content = (
    <a
      className="stack card"
      href={channel ? conversationHref(channel) : undefined}
      data-stage={isMerged(number) ? 'done' : stage}
    >
      <span className="title">{inert(title)}</span>
      <span className="row faint">
        #{number}
        <span className="pushed">
          <Status tone={ISSUE_TONES[stage]}>{stage}</Status>
        </span>
      </span>
    </a>
  )
  return {
    id: `#${number}`,
    after: dependsOn.map((other) => ({ id: `#${other}`, pending: !isMerged(other) })),
    content,
  }
}

function entry({ number, title, url, stage, detail, holder, channel, pull, usage }: Issue) {
  return (
    <li key={number} className="stack item">
      <span className="row">
        <span className="faint">
          <Outward url={url ?? ''}>#{number}</Outward>
        </span>
        <b className="clipped">{inert(title)}</b>
        <span className="pushed">
          <Status tone={ISSUE_TONES[stage]}>{stage}</Status>
        </span>
      </span>
      <span className="row wraps faint">
        {inert([detail, holder].filter(Boolean).join(' · '))}
        {channel && (
          <a className="link" href={conversationHref(channel)}>
            {inert(channel)}
          </a>
        )}
        {pull && <Outward url={pull.url ?? ''}>PR {pull.number}</Outward>}
        <span className="pushed">{usage.turns > 0 && describeSpend(usage)}</span>
      </span>
    </li>
  )
}
