import { inert } from '../../../lib/text.ts'
import type { Task } from '../../../protocol/features/tasks/task.ts'
import { STAGE_TONES, stageOf } from '../../model/work/board.ts'
import { useTeam, useTeamState } from '../hooks.ts'
import { Dialog, type Entered, Field, FormDialog, TextField } from '../parts/dialog.tsx'
import { Callout, Status } from '../parts/marks.tsx'
import { Facts } from '../parts/page.tsx'
import { Time } from '../parts/time.tsx'
import { Markdown } from '../text/markdown.tsx'
import { OwnerField, TaskControls } from './task-controls.tsx'

function TaskStatus({ task }: { task: Task }) {
  return <Status tone={STAGE_TONES[stageOf(task)]}>{stageOf(task)}</Status>
}

export function TaskCard({ task, withStage, open }: { task: Task; withStage: boolean; open(id: string): void }) {
  const { id, title, owner, blockedBy } = task
  const waits = stageOf(task) === 'blocked' && `needs ${blockedBy.join(', ')}`
  return (
    <button type="button" className="stack card" data-stage={stageOf(task)} onClick={() => open(id)}>
      <span className="title">{inert(title)}</span>
      <span className="row faint">
        <span className="clipped">{[id, owner, !withStage && waits].filter(Boolean).join(' · ')}</span>
        <span className="pushed">{withStage && <TaskStatus task={task} />}</span>
      </span>
    </button>
  )
}

export function TaskDialog({ task, onClose }: { task: Task; onClose(): void }) {
  const { id, title, body, owner, author, channel, needs, note, updatedAt } = task
  const facts = {
    State: <TaskStatus task={task} />,
    Owner: owner ?? 'Nobody',
    Author: author,
    Channel: channel,
    Needs: needs.join(', ') || undefined,
    Changed: <Time at={updatedAt} />,
  }
  return (
    <Dialog title={`${id}: ${inert(title)}`} onClose={onClose}>
      <Facts facts={facts} />
      {body && <Markdown text={body} />}
      {note && <Callout tone="plain" text={note} />}
      <TaskControls task={task} />
    </Dialog>
  )
}

export function NewTaskDialog({ onClose }: { onClose(): void }) {
  const { client } = useTeam()
  const { channels } = useTeamState()
  const create = (field: Entered) =>
    client.call('tasks.create', {
      title: field('title') ?? '',
      body: field('body'),
      channel: field('channel'),
      owner: field('owner'),
      needs: field('needs')?.match(/[^\s,]+/g) ?? [],
    })
  const options = (all: readonly { name: string }[]) => all.map(({ name }) => <option key={name}>{name}</option>)
  return (
    <FormDialog title="New task" verb="Add" submit={create} onClose={onClose}>
      <TextField label="Title" name="title" required autoComplete="off" />
      <TextField label="Description" hint="optional" name="body" rows={3} />
      <div className="pair">
        <Field label="Channel">
          <select className="input" name="channel" defaultValue="#team">
            {options(channels)}
          </select>
        </Field>
        <OwnerField />
      </div>
      <TextField label="Needs" hint="the ids of tasks that must be done first" name="needs" autoComplete="off" />
    </FormDialog>
  )
}
