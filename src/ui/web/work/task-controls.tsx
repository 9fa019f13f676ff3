import { Check, Pencil, Undo2, UserMinus, X } from 'lucide-react'
import type { Move } from '../../../protocol/features/tasks/moves.ts'
import type { Task } from '../../../protocol/features/tasks/task.ts'
import { mayMake } from '../../model/work/board.ts'
import { usePart, useTeam, useTeamState } from '../hooks.ts'
import { ActionButton, SeenButton } from '../parts/buttons.tsx'
import { ConfirmButton } from '../parts/confirm.tsx'
import type { Entered } from '../parts/dialog.tsx'
import { Field, FormButton, TextField } from '../parts/dialog.tsx'

const MOVES: Move[] = ['finish', 'reject', 'release', 'cancel']

/** Each control keeps its place whatever the task's state, so that none moves under the pointer. */
export function TaskControls({ task }: { task: Task }) {
  const { client } = useTeam()
  const me = usePart((state) => state.me)
  const { id } = task
  const off = (move: Move) => ({ 'aria-disabled': !(me && mayMake(move, task, me)) })
  if (task.managed || task.state === 'done' || task.state === 'cancelled') return null
  if (!me || !MOVES.some((move) => mayMake(move, task, me))) return null

  async function save(field: Entered) {
    const owner = field('owner') ?? null
    await client.call('tasks.update', {
      id,
      title: field('title'),
      body: field('body') ?? '',
      needs: field('needs')?.match(/[^\s,]+/g) ?? [],
    })
    if (owner === task.owner) return
    if (task.owner) await client.call('tasks.release', { id })
    if (owner) await client.call('tasks.claim', { id, member: owner })
  }
  return (
    <div className="row wraps">
      <SeenButton
        about={task.state}
        label="Mark as done"
        icon={Check}
        tone="yes"
        {...off('finish')}
        act={() => client.call('tasks.finish', { id })}
      />
      <FormButton
        button={{ label: 'Send back', icon: Undo2, ...off('reject') }}
        title={`Send ${id} back`}
        verb="Send it back"
        submit={(field) => client.call('tasks.reject', { id, note: field('note') })}
      >
        <TextField label="What should change?" name="note" rows={3} required />
      </FormButton>
      <ActionButton
        label="Release"
        icon={UserMinus}
        {...off('release')}
        act={() => client.call('tasks.release', { id })}
      />
      <FormButton button={{ label: 'Edit', icon: Pencil }} title={`Edit ${id}`} verb="Save" submit={save}>
        <TextField label="Title" name="title" required autoComplete="off" defaultValue={task.title} />
        <TextField label="Description" name="body" rows={3} defaultValue={task.body} />
        <OwnerField owner={task.owner} />
        <TextField
          label="Needs"
          hint="the ids of tasks that must be done first"
          name="needs"
          autoComplete="off"
          defaultValue={task.needs.join(', ')}
        />
      </FormButton>
      <ConfirmButton
        button={{ label: 'Cancel the task', icon: X, tone: 'no', ...off('cancel') }}
        title={`Cancel ${id}?`}
        verb="Cancel it"
        act={() => client.call('tasks.cancel', { id })}
      >
        <p>It cannot be opened again, and tasks that need it stay blocked.</p>
      </ConfirmButton>
    </div>
  )
}

export function OwnerField({ owner }: { owner?: string | null }) {
  const members = useTeamState().members.filter(({ kind, role }) => kind !== 'service' && role !== 'guest')
  return (
    <Field label="Owner" hint="woken once it is ready">
      <select className="input" name="owner" defaultValue={owner ?? ''}>
        <option value="">Nobody</option>
        {members.map(({ name }) => (
          <option key={name}>{name}</option>
        ))}
      </select>
    </Field>
  )
}
