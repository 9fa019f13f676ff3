import { Compass } from 'lucide-react'
import type { ReactNode } from 'react'
import { useRef } from 'react'
import { type DefaultParams, Redirect, Route, Router, Switch } from 'wouter'
import { useHashLocation } from 'wouter/use-hash-location'
import { orUndefined } from '../../../lib/or-undefined.ts'
import { ALERTS_CHANNEL, TEAM_CHANNEL } from '../../../protocol/core/names.ts'
import { canonical, placesOf } from '../../model/conversations.ts'
import { messageWithId } from '../../model/work/search.ts'
import { usePart, useQuery } from '../hooks.ts'
import { conversationHref } from '../links.ts'
import { Queue } from '../needs/queue.tsx'
import { Page } from '../parts/page.tsx'
import { Awaited, Empty } from '../parts/states.tsx'
import { ChangeView } from '../review/change.tsx'
import { ChangesView } from '../review/changes.tsx'
import { ConversationView } from '../talk/conversation.tsx'
import { SearchView } from '../talk/search.tsx'
import { AgentView } from '../team/agent.tsx'
import { AgentsView } from '../team/agents.tsx'
import { TurnView } from '../team/turn.tsx'
import { BoardView } from '../work/board.tsx'
import { DecisionsView } from '../work/decisions.tsx'
import { MilestoneView } from '../work/milestone.tsx'
import { RecapView } from '../work/recap.tsx'
import { RunView } from '../work/run.tsx'
import { RunsView } from '../work/runs.tsx'
import { SpendView } from '../work/spend.tsx'

/** Patterns are matched before anything is decoded, since a search may hold a slash or a percent sign. */
function route(path: string, view: (params: Record<string, string | undefined>) => ReactNode) {
  const decoded = (params: DefaultParams) =>
    Object.fromEntries(Object.entries(params).map(([name, value]) => [name, value && decodeURIComponent(value)]))
  return <Route path={path}>{(params) => view(decoded(params))}</Route>
}

export function View() {
  const [path] = useHashLocation()
  const conversation = (given: string, at?: string) => <Conversation given={given} messageId={at} />
  if (!orUndefined(() => decodeURIComponent(path))) return <NotFound />
  return (
    <Router hook={useHashLocation}>
      <Switch location={path}>
        <Route path="/" component={Home} />
        {route('/channel/:name/:at?', ({ name, at }) => conversation(`#${name}`, at))}
        {route('/dm/:name/:at?', ({ name, at }) => conversation(`@${name}`, at))}
        {route('/thread/:id/:at?', ({ id = '', at }) => conversation(id, at))}
        {route('/message/:id', ({ id = '' }) => (
          <LinkedMessage id={id} />
        ))}
        {route('/needs/:id?', ({ id }) => (
          <Queue key={id} first={id} />
        ))}
        {route('/agents/:name?', ({ name }) => (name ? <AgentView key={name} name={name} /> : <AgentsView />))}
        {route('/changes/:id?/:tab?', ({ id, tab }) =>
          id ? <ChangeView key={id} reference={id} tab={tab} /> : <ChangesView />,
        )}
        {route('/turn/:id', ({ id = '' }) => (
          <TurnView key={id} id={id} />
        ))}
        <Route path="/recap" component={RecapView} />
        {route('/runs/:id?', ({ id }) => (id ? <RunView key={id} id={id} /> : <RunsView />))}
        {route('/board/:id?', ({ id }) => (id ? <MilestoneView key={id} id={id} /> : <BoardView />))}
        {route('/search/:query?', ({ query = '' }) => (
          <SearchView query={query} />
        ))}
        {route('/decisions/:query?', ({ query = '' }) => (
          <DecisionsView query={query} />
        ))}
        <Route path="/spend" component={SpendView} />
        <Route component={NotFound} />
      </Switch>
    </Router>
  )
}

function Conversation({ given, messageId }: { given: string; messageId: string | undefined }) {
  const address = usePart((state) => canonical(state, given))
  // A DM stays open when its other member is renamed.
  const peer = useRef({ given, id: '' })
  const members = usePart((state) => state.members)
  const known = members.find(({ name }) => `@${name}` === address)
  if (known || peer.current.given !== given) peer.current = { given, id: known?.id ?? '' }
  const renamed = !known && members.find(({ id }) => id === peer.current.id)
  if (renamed) return <Redirect to={conversationHref(`@${renamed.name}`, messageId)} replace />
  return <ConversationView key={address} address={address} messageId={messageId} />
}

function NotFound() {
  return (
    <Page title="Not found">
      <Empty icon={Compass} title="Nothing is at this address">
        <a className="link" href="#/">
          Go to the team
        </a>
      </Empty>
    </Page>
  )
}

/** A project's channel, if you are in one, is where the work is. */
function Home() {
  const isBuiltIn = (name: string) => name === TEAM_CHANNEL || name === ALERTS_CHANNEL
  const address = usePart(({ channels }) => channels.find(({ name, joined }) => joined && !isBuiltIn(name))?.name)
  return <Redirect to={conversationHref(address ?? TEAM_CHANNEL)} replace />
}

/** A link names only the message, since the two members of a DM know it by different addresses. */
function LinkedMessage({ id }: { id: string }) {
  const me = usePart((state) => state.me?.name ?? '')
  return (
    <Page title="Message">
      <Awaited query={useQuery(messageWithId, id)}>
        {(message) => (
          <Redirect to={conversationHref(placesOf(message, me).at(-1) ?? TEAM_CHANNEL, message.id)} replace />
        )}
      </Awaited>
    </Page>
  )
}
