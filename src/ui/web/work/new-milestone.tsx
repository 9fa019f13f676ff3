import { Flag } from 'lucide-react'
import { useState } from 'react'
import { count, inert } from '../../../lib/text.ts'
import type { HarnessName } from '../../../protocol/core/fields.ts'
import type { MilestonePreview } from '../../../protocol/features/milestones/milestone.ts'
import { useTeam } from '../hooks.ts'
import { href } from '../links.ts'
import type { Entered } from '../parts/dialog.tsx'
import { FormButton, STAYS_OPEN, TextField } from '../parts/dialog.tsx'
import { DirectoryField, HarnessField, RunnerField } from '../team/spawn.tsx'

/** It shows what would be taken before anything is spent. */
export function NewMilestone() {
  const { client } = useTeam()
  const [shown, setShown] = useState<{ source: string; preview: MilestonePreview }>()

  async function submit(field: Entered) {
    const source = { name: field('name') ?? '', cwd: field('cwd') ?? '', backlog: field('backlog'), on: field('on') }
    if (shown?.source !== JSON.stringify(source)) {
      setShown({ source: JSON.stringify(source), preview: await client.call('milestones.preview', source) })
      return STAYS_OPEN
    }
    const { id } = await client.call('milestones.start', {
      ...source,
      parallel: Number(field('parallel')) || undefined,
      budget: field('budget'),
      harness: field('harness') as HarnessName | undefined,
      autoMerge: field('autoMerge') !== undefined,
    })
    setShown(undefined)
    return location.assign(href('board', id))
  }
  return (
    <FormButton
      button={{ label: 'New milestone', icon: Flag }}
      title="New milestone"
      verb={shown ? 'Start' : 'Show its issues'}
      submit={submit}
    >
      <TextField
        label="Name"
        hint="on the forge, or a heading of the backlog"
        name="name"
        required
        autoComplete="off"
      />
      <DirectoryField />
      <TextField
        label="Backlog"
        hint="a Markdown file or a folder; empty for the forge's issues"
        name="backlog"
        placeholder="BACKLOG.md"
      />
      <div className="pair">
        <HarnessField />
        <RunnerField />
        <TextField label="Issues at once" hint="optional" name="parallel" type="number" min={1} />
        <TextField label="Budget" hint="optional" name="budget" placeholder="$5, or 2m tokens" />
      </div>
      <label className="row">
        <input type="checkbox" name="autoMerge" /> Merge what passes review without asking me
      </label>
      {shown && <Preview {...shown.preview} />}
    </FormButton>
  )
}

function Preview({ issues, leftOut, unlisted }: MilestonePreview) {
  return (
    <div className="stack" role="status">
      <b>It takes {count(issues.length, 'issue')}. You approve the plan before any is begun.</b>
      <ul>
        {issues.map(({ number, title }) => (
          <li key={number}>{inert(`#${number} ${title}`)}</li>
        ))}
      </ul>
      {leftOut.length > 0 && <b>Left out{unlisted > 0 && `, with ${unlisted} more`}</b>}
      <ul className="faint">
        {leftOut.map(({ title, reason }) => (
          <li key={title + reason}>{inert(`${title}: ${reason}`)}</li>
        ))}
      </ul>
    </div>
  )
}
