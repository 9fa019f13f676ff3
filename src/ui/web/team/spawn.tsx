import { HARNESS_NAMES } from '../../../protocol/core/choices.ts'
import type { HarnessName, Permissions } from '../../../protocol/core/fields.ts'
import { allProjects } from '../../model/work/projects.ts'
import { useQuery, useTeam, useTeamState } from '../hooks.ts'
import { type Entered, Field, FormDialog, TextField } from '../parts/dialog.tsx'
import { toast } from '../parts/toasts.tsx'

const PERMISSIONS: Record<Permissions, string> = {
  ask: 'ask: before every change',
  edits: 'edits: free in its workspace',
  auto: "auto: the harness's own judgement",
  full: 'full: never asks',
}

export function SpawnDialog({ onClose }: { onClose(): void }) {
  const { client } = useTeam()
  async function spawn(field: Entered) {
    const agent = await client.call('agents.spawn', {
      name: field('name') ?? '',
      cwd: field('cwd'),
      harness: field('harness') as HarnessName | undefined,
      permissions: field('permissions') as Permissions | undefined,
      model: field('model'),
      role: field('role'),
      worktree: field('worktree') ? true : undefined,
    })
    toast([`${agent.name} is ready in ${agent.channels.join(', ')}.`, ...agent.warnings].join(' '))
  }

  return (
    <FormDialog title="Spawn an agent" verb="Spawn" submit={spawn} onClose={onClose}>
      <TextField label="Name" name="name" required autoComplete="off" autoCapitalize="none" />
      <DirectoryField />
      <div className="pair">
        <HarnessField />
        <TextField label="Model" hint="optional" name="model" />
        <Field label="Permissions">
          <select className="input" name="permissions">
            <option value="">The project's</option>
            {Object.entries(PERMISSIONS).map(([value, words]) => (
              <option key={value} value={value}>
                {words}
              </option>
            ))}
          </select>
        </Field>
        <TextField label="Role" hint="optional" name="role" placeholder="worker, reviewer, lead…" />
      </div>
      <label className="row">
        <input type="checkbox" name="worktree" />
        Give it a git worktree of its own
      </label>
    </FormDialog>
  )
}

export function DirectoryField() {
  const places = useTeamState().agents.flatMap(({ cwd, branch }) => (/^bullpen(-\d+)?\//.test(branch ?? '') ? [] : cwd))
  const known = [...new Set([...places, ...(useQuery(allProjects, undefined).value ?? []).map(({ root }) => root)])]
  return (
    <Field label="Directory" hint="on the runner's machine">
      <input
        className="input"
        name="cwd"
        required
        list="directories"
        defaultValue={known[0]}
        placeholder="/home/you/project"
      />
      <datalist id="directories">
        {known.map((directory) => (
          <option key={directory} value={directory} />
        ))}
      </datalist>
    </Field>
  )
}

export function HarnessField() {
  return (
    <Field label="Harness">
      <select className="input" name="harness">
        <option value="">The project's</option>
        {HARNESS_NAMES.map((name) => (
          <option key={name}>{name}</option>
        ))}
      </select>
    </Field>
  )
}

/** A team with one runner has nothing to choose. */
export function RunnerField() {
  const runners = useTeamState().members.filter(({ role }) => role === 'runner')
  if (runners.length < 2) return null
  return (
    <Field label="Runner">
      <select className="input" name="on">
        <option value="">Any</option>
        {runners.map(({ name }) => (
          <option key={name}>{name}</option>
        ))}
      </select>
    </Field>
  )
}
