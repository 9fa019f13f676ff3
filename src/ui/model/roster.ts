import { oneLine } from '../../lib/text.ts'
import type { Agent } from '../../protocol/core/agent.ts'
import type { Activity } from '../../protocol/core/records.ts'
import type { Spend } from '../../protocol/features/spend/spend.ts'
import { describePlan, formatSpent, formatTokens } from '../../protocol/features/spend/wording.ts'
import type { List } from './lists.ts'
import { on, type Query } from './live.ts'
import type { TeamState } from './state.ts'

export interface RosterEntry extends Agent {
  /** What it is doing or waiting for, in one line. */
  action: string
  /** From 0 to 1, where its harness says how large the window is. */
  contextFill: number | undefined
  contextTokens: number | undefined
  /** What it has cost today, in words. */
  spend: string | undefined
  /** How much of its subscription is used, in words. */
  plan: string | undefined
}

const FEED_ENTRIES = 300
const FEED_POLL_MS = 500
/** A lapsed lease and the end of quiet hours change a status with no event. */
const STATUS_TICKS = 15

export function isBusy({ status }: Agent): boolean {
  return status === 'working' || status === 'waiting' || status === 'compacting'
}

export function describeWhisper(agent: Agent): string {
  return `${agent.name} will hear it in ${isBusy(agent) ? 'this' : 'its next'} turn.`
}

export function rosterOf({ agents, vitals }: Pick<TeamState, 'agents' | 'vitals'>): RosterEntry[] {
  return agents.map((agent) => {
    const { context, action, today, plan } = vitals[agent.id] ?? {}
    return {
      ...agent,
      action: oneLine(actionOf(agent, action), 200),
      contextFill: context?.windowTokens ? Math.min(1, context.tokens / context.windowTokens) : undefined,
      contextTokens: context?.tokens,
      plan: plan ? describePlan(plan) : undefined,
      spend: today && today.tokens > 0 ? inBrief(today) : undefined,
    }
  })
}

function actionOf({ status, detail }: Agent, latest: string | null | undefined): string {
  if (status === 'waiting') return `waits for ${detail}`
  return (status === 'working' && latest) || (detail ?? '')
}

/** The cost where all of it is known, and else the tokens. */
function inBrief(spend: Spend): string {
  return spend.costUsd === null || spend.unpricedTokens > 0
    ? `${formatTokens(spend.tokens)} tokens`
    : formatSpent(spend)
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

const changesAgents = on('agent.', 'turn.', 'lease.', 'approval.', 'member.', 'escalation.', 'supervision.')

const agents: List = {
  staleOn: changesAgents,
  due: (_, tick) => tick % STATUS_TICKS === 0,
  load: async (client, _, signal) => ifChanged('agents', await client.call('agents.list', {}, signal)),
}

/** Usage and actions make no event, so they are polled while any agent is busy. */
const vitals: List = {
  staleOn: changesAgents,
  due: (state, tick) => state.agents.some(isBusy) || tick % STATUS_TICKS === 0,
  async load(client, _, signal) {
    const all = await client.call('agents.vitals', {}, signal)
    return ifChanged('vitals', Object.fromEntries(all.map((one) => [one.id, one])))
  },
}

export const ROSTER_LISTS: readonly List[] = [agents, vitals]

/** A poll that finds nothing new must not make a UI draw again. */
function ifChanged<K extends keyof TeamState>(key: K, value: TeamState[K]): (state: TeamState) => TeamState {
  return (state) => (JSON.stringify(state[key]) === JSON.stringify(value) ? state : { ...state, [key]: value })
}
