import { Plus } from 'lucide-react'
import { useState } from 'react'
import { inert } from '../../../lib/text.ts'
import { rosterOf } from '../../model/roster.ts'
import { useIsOwner, useTeamState } from '../hooks.ts'
import { conversationHref, href } from '../links.ts'
import { IconButton } from '../parts/buttons.tsx'
import { Avatar } from '../parts/marks.tsx'
import { SpawnDialog } from './spawn.tsx'
import { AgentStatus, ContextFill } from './status.tsx'

/** The team at a glance, beside a conversation. */
export function Roster() {
  const state = useTeamState()
  const [spawning, setSpawning] = useState(false)
  const agents = rosterOf(state).toSorted((a, b) => Number(a.status === 'stopped') - Number(b.status === 'stopped'))
  const others = state.members.filter(({ id, kind }) => kind !== 'service' && !agents.some((agent) => agent.id === id))

  return (
    <aside className="roster" aria-label="Team">
      <div className="row group">
        <h2>Agents</h2>
        {useIsOwner() && (
          <IconButton icon={Plus} label="Spawn an agent" className="pushed" onClick={() => setSpawning(true)} />
        )}
      </div>
      {agents.length === 0 && <p className="faint none">None has been spawned yet.</p>}
      {agents.map((agent) => (
        <a key={agent.id} className="roster-entry" href={href('agents', agent.name)}>
          <Avatar name={agent.name} kind="agent" />
          <div>
            <p className="row">
              <b className="clipped">{agent.name}</b>
              <span className="pushed">
                <AgentStatus status={agent.status} />
              </span>
            </p>
            <p className="row faint">
              {agent.harness}
              <ContextFill agent={agent} />
              <span className="pushed clipped">{agent.spend}</span>
            </p>
            {agent.action && <p className="doing faint clipped">{inert(agent.action)}</p>}
          </div>
        </a>
      ))}
      <div className="row group">
        <h2>Members</h2>
      </div>
      {others.map(({ id, name, kind, role }) => (
        <a key={id} className="row entry" href={id === state.me?.id ? undefined : conversationHref(`@${name}`)}>
          <Avatar name={name} kind={kind} />
          <span className="clipped">{name}</span>
          <span className="faint pushed">{id === state.me?.id ? 'you' : role === 'member' ? kind : role}</span>
        </a>
      ))}
      {spawning && <SpawnDialog onClose={() => setSpawning(false)} />}
    </aside>
  )
}
