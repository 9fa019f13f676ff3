import { Bot, Lock } from 'lucide-react'
import { inert } from '../../../lib/text.ts'
import { nameKey } from '../../../protocol/core/names.ts'
import { rosterOf } from '../../model/roster.ts'
import { useIsOwner, useTeamState } from '../hooks.ts'
import { href } from '../links.ts'
import { Dock } from '../needs/dock.tsx'
import { Bar, Facts, Page } from '../parts/page.tsx'
import { Empty } from '../parts/states.tsx'
import { ActivityFeed } from './activity.tsx'
import { Controls } from './controls.tsx'
import { AgentStatus, ContextFill } from './status.tsx'
import { Turns } from './turn.tsx'

const parent = { title: 'Agents', href: href('agents') }

export function AgentView({ name }: { name: string }) {
  const isOwner = useIsOwner()
  const agent = rosterOf(useTeamState()).find((one) => nameKey(one.name) === nameKey(name))
  if (!agent) {
    return (
      <Page title={name} parent={parent}>
        <Empty icon={Bot} title="No agent of that name has been spawned" />
      </Page>
    )
  }
  const facts = {
    Harness: agent.harness,
    Model: agent.model,
    Role: agent.role,
    Permissions: agent.permissions,
    Context: agent.contextTokens === undefined ? undefined : <ContextFill agent={agent} />,
    Today: agent.spend,
    'Paid by': agent.signIn && inert(agent.signIn),
    'Plan used': agent.plan && inert(agent.plan),
    Inbox: agent.inbox,
    Branch: agent.branch && <code>{inert(agent.branch)}</code>,
    Directory: <code>{inert(agent.cwd)}</code>,
  }
  return (
    <>
      <Bar title={agent.name} parent={parent} note={inert(agent.detail ?? '')} actions={<AgentStatus {...agent} />} />
      <div className="stack summary">
        <Facts facts={facts} />
        <Controls agent={agent} />
        {isOwner && (
          <details>
            <summary className="faint">Its turns, each in full</summary>
            <Turns agent={agent.id} />
          </details>
        )}
      </div>
      {isOwner ? (
        <ActivityFeed agent={agent.id} />
      ) : (
        <Empty icon={Lock} title="Only an owner can watch an agent's activity" />
      )}
      <Dock from={agent.name} />
    </>
  )
}
