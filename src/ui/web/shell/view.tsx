import { Compass } from 'lucide-react'
import { useEffect } from 'react'
import { ALERTS_CHANNEL, TEAM_CHANNEL } from '../../../protocol/core/names.ts'
import { canonical, placesOf } from '../../model/conversations.ts'
import { messageWithId } from '../../model/work/search.ts'
import { usePart, useQuery } from '../hooks.ts'
import { Queue } from '../needs/queue.tsx'
import { Page } from '../parts/page.tsx'
import { Awaited, Empty } from '../parts/states.tsx'
import { go, href, type Route } from '../route.ts'
import { ConversationView } from '../talk/conversation.tsx'
import { SearchView } from '../talk/search.tsx'
import { AgentView } from '../team/agent.tsx'
import { AgentsView } from '../team/agents.tsx'
import { BoardView } from '../work/board.tsx'
import { DecisionsView } from '../work/decisions.tsx'
import { MilestoneView } from '../work/milestone.tsx'
import { RunView } from '../work/run.tsx'
import { RunsView } from '../work/runs.tsx'
import { SpendView } from '../work/spend.tsx'

export function View({ route }: { route: Route }) {
  const address = usePart((state) => (route.view === 'conversation' ? canonical(state, route.address) : ''))
  switch (route.view) {
    case 'home':
      return <Home />
    case 'conversation':
      return <ConversationView key={address} address={address} messageId={route.messageId} />
    case 'message':
      return <LinkedMessage id={route.id} />
    case 'needs':
      return <Queue />
    case 'agents':
      return route.id ? <AgentView key={route.id} name={route.id} /> : <AgentsView />
    case 'search':
      return <SearchView query={route.query ?? ''} />
    case 'runs':
      return route.id ? <RunView key={route.id} id={route.id} /> : <RunsView />
    case 'board':
      return route.id ? <MilestoneView key={route.id} id={route.id} /> : <BoardView />
    case 'decisions':
      return <DecisionsView query={route.query ?? ''} />
    case 'spend':
      return <SpendView />
    case 'missing':
      return (
        <Page title="Not found">
          <Empty icon={Compass} title="Nothing is at this address">
            <a className="link" href={href({ view: 'home' })}>
              Go to the team
            </a>
          </Empty>
        </Page>
      )
  }
}

/** A project's channel, if you are in one, is where the work is. */
function Home() {
  const isStanding = (name: string) => name === TEAM_CHANNEL || name === ALERTS_CHANNEL
  const address = usePart(({ channels }) => channels.find(({ name, joined }) => joined && !isStanding(name))?.name)
  return <Redirect address={address ?? TEAM_CHANNEL} />
}

/** A link names only the message, since the two members of a DM know it by different addresses. */
function LinkedMessage({ id }: { id: string }) {
  const me = usePart((state) => state.me?.name ?? '')
  return (
    <Page title="Message">
      <Awaited query={useQuery(messageWithId, id)}>
        {(message) => <Redirect address={placesOf(message, me).at(-1) ?? TEAM_CHANNEL} messageId={message.id} />}
      </Awaited>
    </Page>
  )
}

function Redirect({ address, messageId }: { address: string; messageId?: string }) {
  useEffect(() => go({ view: 'conversation', address, messageId }, { replace: true }), [address, messageId])
  return null
}
