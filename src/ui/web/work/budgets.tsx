import { Plus } from 'lucide-react'
import { Fragment } from 'react'
import { inert } from '../../../lib/text.ts'
import type { StoredBudget } from '../../../protocol/features/spend/limits.ts'
import { budgetName, describeBudget, tightest } from '../../../protocol/features/spend/wording.ts'
import { allProjects } from '../../model/work/projects.ts'
import { useIsOwner, usePart, useQuery, useTeam } from '../hooks.ts'
import { ConfirmButton } from '../parts/confirm.tsx'
import type { Entered } from '../parts/dialog.tsx'
import { Field, FormButton, TextField } from '../parts/dialog.tsx'
import { Meter } from '../parts/marks.tsx'
import { Section } from '../parts/page.tsx'

export function Budgets({ budgets }: { budgets: StoredBudget[] }) {
  const isOwner = useIsOwner()
  return (
    <Section title="Budgets" note={budgets.length === 0 && 'None so far.'}>
      {budgets.length > 0 && (
        <ul className="items">
          {budgets.map((budget) => (
            <Entry key={budget.id} budget={budget} />
          ))}
        </ul>
      )}
      {isOwner && (
        <div className="row">
          <BudgetForm />
        </div>
      )}
    </Section>
  )
}

function Entry({ budget }: { budget: StoredBudget }) {
  const { client } = useTeam()
  const name = inert(budgetName(budget))
  const { fiveHourPercent, weeklyPercent, ...counted } = budget.limits
  const limits = Object.entries(counted).map(([measure, limit]) => tightest({ [measure]: limit }, budget.spent))
  const shares = describeBudget({ fiveHourPercent, weeklyPercent })
  return (
    <li className="stack item gauge">
      <span className="row wraps">
        {name}
        {useIsOwner() && (
          <span className="row pushed">
            <BudgetForm budget={budget} />
            <ConfirmButton
              button={{ label: 'Remove', tone: 'quiet' }}
              title="Remove the budget?"
              verb="Remove it"
              act={() => client.call('budgets.remove', { id: budget.id })}
            >
              <p>Work that it holds starts at once, and what it has counted is forgotten.</p>
            </ConfirmButton>
          </span>
        )}
      </span>
      {shares && <span className="faint">Stops at {shares}</span>}
      {limits.map(({ share, words }) => (
        <Fragment key={words}>
          <span className="faint">{words}</span>
          <Meter
            fraction={Math.min(1, share)}
            label={`${name}: ${words}`}
            warns={budget.state !== 'ok' && share >= budget.share}
          />
        </Fragment>
      ))}
    </li>
  )
}

function BudgetForm({ budget }: { budget?: StoredBudget }) {
  const { client } = useTeam()
  const agents = usePart((state) => state.agents)
  const { value: projects = [] } = useQuery(allProjects, undefined)

  function save(field: Entered) {
    const amount = (name: string) => (field(name) === undefined ? undefined : Number(field(name)))
    const [kind, name] = field('whose')?.split(/:(.*)/) ?? []
    const chosen = { agent: kind === 'agent' ? name : undefined, project: kind === 'project' ? name : undefined }
    return client.call('budgets.set', {
      ...(budget ? { agent: budget.agent ?? undefined, project: budget.project ?? undefined } : chosen),
      period: budget?.period ?? (field('period') === 'total' ? 'total' : 'day'),
      limits: {
        costUsd: amount('costUsd'),
        tokens: amount('tokens'),
        turns: amount('turns'),
        fiveHourPercent: amount('fiveHourPercent'),
        weeklyPercent: amount('weeklyPercent'),
      },
    })
  }
  return (
    <FormButton
      button={budget ? { label: 'Edit', tone: 'quiet' } : { label: 'Set a budget', icon: Plus }}
      title={budget ? `Edit ${inert(budgetName(budget))}` : 'Set a budget'}
      verb="Save"
      submit={save}
    >
      {!budget && (
        <div className="pair">
          <Field label="For">
            <select className="input" name="whose">
              <option value="">The whole team</option>
              {projects.map(({ name }) => (
                <option key={name} value={`project:${name}`}>
                  The project {name}
                </option>
              ))}
              {agents.map(({ name }) => (
                <option key={name} value={`agent:${name}`}>
                  The agent {name}
                </option>
              ))}
            </select>
          </Field>
          <Field label="Period">
            <select className="input" name="period">
              <option value="day">Each day</option>
              <option value="total">In all, from now</option>
            </select>
          </Field>
        </div>
      )}
      <p className="faint">Give at least one limit. The first that is reached holds the work.</p>
      <div className="pair">
        <TextField
          label="Cost"
          hint="in US dollars"
          name="costUsd"
          type="number"
          min={0}
          step="any"
          defaultValue={budget?.limits.costUsd}
        />
        <TextField label="Tokens" name="tokens" type="number" min={1} defaultValue={budget?.limits.tokens} />
        <TextField label="Turns" name="turns" type="number" min={1} defaultValue={budget?.limits.turns} />
      </div>
      <div className="pair">
        <TextField
          label="Five-hour limit"
          hint="% of a plan"
          name="fiveHourPercent"
          type="number"
          min={1}
          max={100}
          defaultValue={budget?.limits.fiveHourPercent}
        />
        <TextField
          label="Weekly limit"
          hint="% of a plan"
          name="weeklyPercent"
          type="number"
          min={1}
          max={100}
          defaultValue={budget?.limits.weeklyPercent}
        />
      </div>
    </FormButton>
  )
}
