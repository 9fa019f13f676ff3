import { Plus, Target } from 'lucide-react'
import { useState } from 'react'
import { inert, oneLine } from '../../../lib/text.ts'
import type { HarnessName } from '../../../protocol/core/fields.ts'
import type { Run } from '../../../protocol/features/runs/run.ts'
import { latestRuns, planProgress, runStatus } from '../../model/work/runs.ts'
import { useIsOwner, useQuery, useTeam } from '../hooks.ts'
import { href } from '../links.ts'
import { Button } from '../parts/buttons.tsx'
import { type Entered, Field, FormDialog, TextField } from '../parts/dialog.tsx'
import { Meter, Status } from '../parts/marks.tsx'
import { Page } from '../parts/page.tsx'
import { Awaited, Empty } from '../parts/states.tsx'
import { Time } from '../parts/time.tsx'
import { DirectoryField, HarnessField, RunnerField } from '../team/spawn.tsx'
import { Schedules } from './schedules.tsx'

export function RunsView() {
  const [starting, setStarting] = useState(false)
  const start = useIsOwner() && <Button label="New run" icon={Plus} tone="yes" onClick={() => setStarting(true)} />
  return (
    <Page title="Runs" actions={start}>
      <Awaited query={useQuery(latestRuns, undefined)}>
        {(runs) =>
          runs.length > 0 ? (
            <ul className="items">{runs.map(entry)}</ul>
          ) : (
            <Empty icon={Target} title="No runs yet">
              <p>A run takes a goal through turns of work and review, until the project's checks pass.</p>
            </Empty>
          )
        }
      </Awaited>
      <Schedules />
      {starting && <StartDialog onClose={() => setStarting(false)} />}
    </Page>
  )
}

export function RunStatus({ run }: { run: Run }) {
  const { words, tone } = runStatus(run)
  return <Status tone={tone}>{words}</Status>
}

function entry(run: Run) {
  const { done, steps } = planProgress(run)
  return (
    <li key={run.id}>
      <a className="stack item" href={href('runs', run.id)}>
        <span className="row">
          <b className="clipped">{inert(oneLine(run.goal, 200))}</b>
          <span className="pushed">
            <RunStatus run={run} />
          </span>
        </span>
        <span className="row faint">
          <span className="clipped">
            {inert(run.project)} · {inert(oneLine(run.waitingFor ?? run.detail, 200))}
          </span>
          <span className="row fill pushed spare">
            {steps > 0 && <Meter fraction={done / steps} label="Plan" />}
            {steps > 0 && `${done}/${steps} · `}
            <Time at={run.updatedAt} />
          </span>
        </span>
      </a>
    </li>
  )
}

function StartDialog({ onClose }: { onClose(): void }) {
  const { client } = useTeam()
  async function start(field: Entered) {
    const { id } = await client.call('runs.start', {
      goal: field('goal') ?? '',
      cwd: field('cwd') ?? '',
      checks: field('checks')?.split(/\s*\n\s*/),
      harness: field('harness') as HarnessName | undefined,
      budget: field('budget'),
      isolation: field('isolation') as 'none' | 'worktree' | undefined,
      on: field('on'),
    })
    location.assign(href('runs', id))
  }
  return (
    <FormDialog title="New run" verb="Start" submit={start} onClose={onClose}>
      <TextField label="Goal" name="goal" rows={3} required />
      <DirectoryField />
      <TextField label="Checks" hint="one command a line; by default the project's" name="checks" rows={2} />
      <div className="pair">
        <HarnessField />
        <TextField label="Budget" hint="optional" name="budget" placeholder="$5, or 2m tokens" />
      </div>
      <div className="pair">
        <Field label="Where it works">
          <select className="input" name="isolation">
            <option value="worktree">In a worktree of its own</option>
            <option value="none">In place, in that directory</option>
          </select>
        </Field>
        <RunnerField />
      </div>
    </FormDialog>
  )
}
