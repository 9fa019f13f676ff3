import { Plus } from 'lucide-react'
import { inert } from '../../../lib/text.ts'
import type { Grant, StoredGrant } from '../../../protocol/core/grant.ts'
import { grantEffect, grantWarnings } from '../../../protocol/features/grants/wording.ts'
import { allGrants, allProjects } from '../../model/work/projects.ts'
import { useIsOwner, useQuery, useTeam } from '../hooks.ts'
import { ConfirmButton } from '../parts/confirm.tsx'
import type { Entered } from '../parts/dialog.tsx'
import { Field, FormButton, TextField } from '../parts/dialog.tsx'
import { Section } from '../parts/page.tsx'
import { toast } from '../parts/toasts.tsx'

const KINDS: Partial<Record<Grant['kind'], string>> = {
  host: 'Reach a host',
  port: 'Reach a port of this machine',
  read: 'Read a path',
  write: 'Write to a path',
  variable: 'See a variable',
  command: 'Run a command outside the sandbox',
}

/** What owners have allowed beyond the sandbox. */
export function Grants() {
  const { client } = useTeam()
  const isOwner = useIsOwner()
  const { value: grants = [] } = useQuery(allGrants, undefined)
  const entry = ({ id, root, createdBy, ...grant }: StoredGrant) => (
    <li key={id} className="row wraps item">
      <code>{inert(`${grant.kind} ${grant.value}`)}</code>
      <span className="faint clipped">
        {inert(root ?? 'every project')} · by {createdBy}
      </span>
      {isOwner && (
        <ConfirmButton
          button={{ label: 'Remove', tone: 'quiet', className: 'pushed' }}
          title="Remove the grant?"
          verb="Remove it"
          act={() => client.call('grants.remove', { id })}
        >
          <p>
            Agents and checks lose <code>{inert(`${grant.kind} ${grant.value}`)}</code>.
          </p>
        </ConfirmButton>
      )}
    </li>
  )
  return (
    <Section
      title="Grants"
      note="What agents and checks may do beyond their sandbox. A project's settings can hold more."
    >
      {grants.length > 0 && <ul className="items">{grants.map(entry)}</ul>}
      {isOwner && <AddGrant />}
    </Section>
  )
}

function AddGrant() {
  const { client } = useTeam()
  const { value: projects = [] } = useQuery(allProjects, undefined)
  async function add(field: Entered) {
    const grant = { kind: field('kind'), value: field('value') ?? '' } as Grant
    const root = field('root') ?? null
    await client.call('grants.add', { root, grant })
    toast([`That lets ${grantEffect([grant], root)}.`, ...grantWarnings([grant])].join(' '))
  }
  return (
    <div className="row">
      <FormButton button={{ label: 'Add a grant', icon: Plus }} title="Add a grant" verb="Grant it" submit={add}>
        <div className="pair">
          <Field label="Agents may">
            <select className="input" name="kind">
              {Object.entries(KINDS).map(([kind, words]) => (
                <option key={kind} value={kind}>
                  {words}
                </option>
              ))}
            </select>
          </Field>
          <Field label="In">
            <select className="input" name="root">
              {projects.map(({ name, root }) => (
                <option key={root} value={root}>
                  {name}
                </option>
              ))}
              <option value="">Every project</option>
            </select>
          </Field>
        </div>
        <TextField
          label="Which"
          name="value"
          required
          autoComplete="off"
          placeholder="api.example.com, 5432, ~/data…"
        />
      </FormButton>
    </div>
  )
}
