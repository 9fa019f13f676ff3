import { Bot, Plus } from 'lucide-react'
import { useState } from 'react'
import { inert } from '../../../lib/text.ts'
import { type RosterEntry, rosterOf } from '../../model/roster.ts'
import { useIsOwner, useTeamState } from '../hooks.ts'
import { href } from '../links.ts'
import { Button } from '../parts/buttons.tsx'
import { Avatar } from '../parts/marks.tsx'
import { Page } from '../parts/page.tsx'
import { Empty } from '../parts/states.tsx'
import { Grants } from './grants.tsx'
import { SpawnDialog } from './spawn.tsx'
import { AgentStatus, ContextFill } from './status.tsx'

export function AgentsView() {
  const agents = rosterOf(useTeamState())
  const [spawning, setSpawning] = useState(false)
  const spawn = useIsOwner() && <Button label="Spawn" icon={Plus} tone="yes" onClick={() => setSpawning(true)} />
  return (
    <Page title="Agents" actions={spawn} wide>
      {agents.length === 0 ? (
        <Empty icon={Bot} title="No agents yet">
          <p>
            An agent is a harness such as Claude Code or Codex, at work in a directory. It sleeps until it is mentioned.
          </p>
        </Empty>
      ) : (
        <table className="table">
          <thead>
            <tr>
              <th>Agent</th>
              <th>Status</th>
              <th className="spare grows">Doing</th>
              <th className="spare">Directory</th>
              <th className="spare">Context</th>
              <th className="figure">Today</th>
            </tr>
          </thead>
          <tbody>{agents.map(row)}</tbody>
        </table>
      )}
      <Grants />
      {spawning && <SpawnDialog onClose={() => setSpawning(false)} />}
    </Page>
  )
}

function row(agent: RosterEntry) {
  const { id, name, harness, role, status, action, spend, cwd } = agent
  return (
    <tr key={id}>
      <td>
        <a className="row whole-row" href={href('agents', name)}>
          <Avatar name={name} kind="agent" />
          <span>
            <b>{name}</b>
            <br />
            <span className="faint">{[harness, role].filter(Boolean).join(' · ')}</span>
          </span>
        </a>
      </td>
      <td>
        <AgentStatus status={status} />
      </td>
      <td className="spare grows clipped faint">{inert(action)}</td>
      <td className="spare faint" title={inert(cwd)}>
        {inert(cwd.split('/').at(-1) ?? '')}
      </td>
      <td className="spare faint">
        <ContextFill agent={agent} />
      </td>
      <td className="figure">{spend}</td>
    </tr>
  )
}
