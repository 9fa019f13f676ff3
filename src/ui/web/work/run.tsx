import { Circle, CircleCheck, CircleDot, GitPullRequest, Pause } from 'lucide-react'
import { inert } from '../../../lib/text.ts'
import type { PlanStep, Review, Run } from '../../../protocol/features/runs/run.ts'
import { describeSpend } from '../../../protocol/features/spend/wording.ts'
import { needsOf } from '../../model/needs.ts'
import {
  isApplicable,
  isResumable,
  planProgress,
  raisedCap,
  runStatus,
  runWithId,
  type Tone,
} from '../../model/work/runs.ts'
import { useIsOwner, usePart, useQuery, useTeam } from '../hooks.ts'
import { href } from '../links.ts'
import { NeedCard } from '../needs/card.tsx'
import { SeenButton } from '../parts/buttons.tsx'
import { Callout, Tag } from '../parts/marks.tsx'
import { Facts, Page, Section } from '../parts/page.tsx'
import { Awaited } from '../parts/states.tsx'
import { Markdown } from '../text/markdown.tsx'
import { ChangedFiles, Checks } from './evidence.tsx'
import { RunStatus } from './runs.tsx'
import { EndButton, ResumeButton, ThreadButton } from './steering.tsx'

const STEPS = { pending: Circle, in_progress: CircleDot, completed: CircleCheck }
const ACTIONS: Record<Review['action'], Tone> = { continue: 'plain', repair: 'needs', complete: 'good', blocked: 'bad' }

export function RunView({ id }: { id: string }) {
  const query = useQuery(runWithId, id)
  const needs = usePart((state) => state.needs)
  const parent = { title: 'Runs', href: href('runs') }
  return (
    <Page title={query.value?.id ?? id} parent={parent} actions={query.value && <RunStatus run={query.value} />}>
      <Awaited query={query}>
        {(run) => (
          <>
            <Overview run={run} />
            {needsOf(needs, run.waits).map((need) => (
              <NeedCard key={need.id} need={need} />
            ))}
            <Plan run={run} />
            <Checks run={run} />
            {run.evidence && <ChangedFiles changes={run.evidence.changes} />}
            <Section title="Supervisor" note={run.decisions.length === 0 && 'It decides after each turn.'}>
              <ol className="trail">{run.decisions.toReversed().map(review)}</ol>
            </Section>
          </>
        )}
      </Awaited>
    </Page>
  )
}

function Overview({ run }: { run: Run }) {
  const { settings, usage, workspace } = run
  const agents = usePart((state) => state.agents)
  // A run's own agents are archived when it ends, and then have no page.
  const agent = ({ name }: { name: string }) =>
    agents.some((one) => one.name === name) ? (
      <a className="link" href={href('agents', name)}>
        {name}
      </a>
    ) : (
      name
    )
  const facts = {
    Project: inert(run.project),
    Turns: `${run.turns} of ${settings.maxTurns}`,
    Worker: agent(settings.worker),
    Supervisor: agent(settings.supervisor),
    Spent: describeSpend(usage),
    Branch: workspace?.branch && <code>{inert(workspace.branch)}</code>,
  }
  return (
    <div className="stack overview">
      <Markdown text={run.goal} />
      <Callout
        tone={runStatus(run).tone}
        text={run.waitingFor ? `${run.detail}. Waiting for ${run.waitingFor}` : run.detail}
      />
      {[...new Set(run.warnings)].map((warning) => (
        <p key={warning} className="faint">
          {inert(warning)}
        </p>
      ))}
      <Facts facts={facts} />
      <RunControls run={run} />
    </div>
  )
}

function RunControls({ run }: { run: Run }) {
  const { client } = useTeam()
  const isOwner = useIsOwner()
  const { id, active, settings, turns } = run
  const isOver = !active && !isResumable(run)
  return (
    <div className="row wraps">
      <ThreadButton threadId={run.threadId}>{isOver ? 'Thread' : 'Steer it in its thread'}</ThreadButton>
      {isOwner && active && (
        <SeenButton about={id} label="Interrupt" icon={Pause} act={() => client.call('runs.interrupt', { id })} />
      )}
      {isOwner && isResumable(run) && (
        <ResumeButton
          title="Resume the run"
          limit={{ label: 'Turns in all', hint: `${turns} used`, value: raisedCap(run) ?? settings.maxTurns }}
          budget={settings.budget}
          resume={(maxTurns, budget) => client.call('runs.resume', { id, maxTurns, budget })}
        />
      )}
      {run.workspace?.branch && (
        <a className="button" data-tone={isApplicable(run) ? 'yes' : undefined} href={href('changes', id)}>
          <GitPullRequest />
          {isApplicable(run) ? 'Review and land' : 'Its change'}
        </a>
      )}
      {isOwner && !isOver && (
        <EndButton
          verb="Cancel"
          what="the run"
          note="Its work is kept."
          end={() => client.call('runs.cancel', { id })}
        />
      )}
    </div>
  )
}

function Plan({ run }: { run: Run }) {
  const { done, steps } = planProgress(run)
  const step = ({ step: text, status }: PlanStep, index: number) => {
    const Icon = STEPS[status]
    return (
      <li key={index} className="step" data-status={status}>
        <Icon />
        <span className="unseen">{status.replace('_', ' ')}: </span>
        {inert(text)}
      </li>
    )
  }
  return (
    <Section title="Plan" note={steps > 0 ? `${done} of ${steps} done` : 'The worker gives one after its first turn.'}>
      {steps > 0 && <ol>{run.handoff?.plan.map(step)}</ol>}
      {[...new Set(run.handoff?.unresolved)].map((text) => (
        <p key={text} className="callout" data-tone="plain">
          <b>Unresolved:</b> {inert(text)}
        </p>
      ))}
    </Section>
  )
}

function review({ turn, action, rationale, summary, nextInstruction, overruled }: Review, index: number) {
  return (
    <li key={index} className="stack" data-tone={overruled.length > 0 ? 'bad' : ACTIONS[action]}>
      <p className="row">
        <b>Turn {turn}</b>
        <Tag tone={ACTIONS[action]}>{action}</Tag>
        {overruled.length > 0 && <Tag tone="bad">overruled</Tag>}
      </p>
      <Markdown text={rationale} />
      {overruled.length > 0 && <p>The gate stayed shut: {inert(overruled.join('; '))}</p>}
      {nextInstruction && <p className="faint">Next: {inert(nextInstruction)}</p>}
      <p className="faint">The worker said: {inert(summary)}</p>
    </li>
  )
}
