import type { Agent } from '../protocol/agent.ts'
import type { Activity } from '../protocol/records.ts'
import { oneLine } from '../protocol/text.ts'
import type { List } from './lists.ts'
import { on, type Query } from './live.ts'
import type { ByKey, ContextFill, RoomState } from './state.ts'

export interface RosterEntry extends Agent {
  /** What it is doing or waiting for, in one line. */
  action: string
  /** From 0 to 1, where its harness says how large the window is. */
  contextFill: number | undefined
  contextTokens: number | undefined
  /** What it has cost today, in words. */
  spend: string | undefined
}

const FEED_ENTRIES = 300
const FEED_POLL_MS = 500
/** A lapsed lease and the end of quiet hours change a status with no event. */
const STATUS_TICKS = 15

export function isBusy({ status }: Agent): boolean {
  return status === 'working' || status === 'waiting' || status === 'compacting'
}

export function rosterOf({ agents, actions, contexts, spend }: RoomState): RosterEntry[] {
  return agents.map((agent) => {
    const context = contexts[agent.id]
    const doing = agent.status === 'working' ? actions[agent.id]?.text : undefined
    return {
      ...agent,
      action: oneLine(doing ?? agent.detail ?? '', 200),
      contextFill: context?.windowTokens ? Math.min(1, context.tokens / context.windowTokens) : undefined,
      contextTokens: context?.tokens,
      spend: spend[agent.id],
    }
  })
}

/** An agent's activity, oldest first. It makes no events, so it is polled while someone watches. */
export function activityOf(agent: string): Query<readonly Activity[]> {
  return {
    pollMs: FEED_POLL_MS,
    staleOn: on('turn.'),
    async load(client, known, signal) {
      const after = known?.at(-1)?.id
      const more = await client.call('activity.list', { agent, after, limit: FEED_ENTRIES }, signal)
      return known && more.length === 0 ? known : [...(known ?? []), ...more].slice(-FEED_ENTRIES)
    },
  }
}

export function rosterLists(): List[] {
  return [agents, actions, contexts()]
}

const agents: List = {
  staleOn: on('agent.', 'turn.', 'lease.', 'approval.', 'member.'),
  due: (_, tick) => tick % STATUS_TICKS === 0,
  async load(client, _, signal) {
    const all = await client.call('agents.list', {}, signal)
    return (state) => (JSON.stringify(state.agents) === JSON.stringify(all) ? state : { ...state, agents: all })
  },
}

const working = ({ agents, me }: RoomState) =>
  me?.role === 'owner' ? agents.filter(({ status }) => status === 'working') : []

const actions: List = {
  staleOn: on('turn.ended'),
  due: (state) => working(state).length > 0,
  async load(client, state, signal) {
    const latest = await byAgent(working(state), async ({ id }) => {
      const entries = await client.call('activity.list', { agent: id, limit: 5 }, signal)
      return entries.findLast(({ kind }) => kind !== 'result')
    })
    return (state) => (JSON.stringify(state.actions) === JSON.stringify(latest) ? state : { ...state, actions: latest })
  },
}

/** Only an agent's runner knows this, so it is asked once each time that the agent comes to rest. */
function contexts(): List {
  const measured = new Set<string>()
  const unmeasured = ({ agents, me }: RoomState) =>
    me?.role === 'owner' ? agents.filter(({ id, status }) => status === 'idle' && !measured.has(id)) : []
  return {
    staleOn(event) {
      if (event.type === 'turn.ended' || event.type === 'agent.changed') measured.delete(event.memberId)
      return false
    },
    due: (state) => unmeasured(state).length > 0,
    async load(client, state, signal) {
      const fills = await byAgent<ContextFill>(unmeasured(state), async ({ id }) => {
        measured.add(id)
        const report = await client.call('agents.context', { name: id, action: 'usage' }, signal).catch(() => undefined)
        return report?.usage ?? undefined
      })
      return (state) => ({ ...state, contexts: { ...state.contexts, ...fills } })
    },
  }
}

async function byAgent<T>(some: Agent[], read: (agent: Agent) => Promise<T | undefined>): Promise<ByKey<T>> {
  return Object.fromEntries(await Promise.all(some.map(async (agent) => [agent.id, await read(agent)] as const)))
}
