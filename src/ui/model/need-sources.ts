import type { Client } from '../../client/client.ts'
import type { Member } from '../../protocol/core/records.ts'
import type { HubEvent } from '../../protocol/events.ts'
import type { List } from './lists.ts'
import { on, type Query } from './live.ts'
import { approvalNeed, type Need, readyChangeNeed } from './needs.ts'
import { proposalNeed } from './schedules.ts'
import type { TeamState } from './state.ts'
import { blockedMilestoneNeed, blockedRunNeed, escalationNeed } from './stoppages.ts'

const ANSWERED_KEPT = 20

const approvals: Query<Need[]> = {
  staleOn: on('approval.'),
  load: async (client, _, signal) => (await client.call('approvals.list', {}, signal)).map(approvalNeed),
}

const escalations: Query<Need[]> = {
  staleOn: on('escalation.'),
  load: async (client, _, signal) => (await client.call('escalations.list', {}, signal)).map(escalationNeed),
}

const stuckAgents: Query<Need[]> = {
  ...escalations,
  load: async (...given) => (await escalations.load(...given)).filter(({ kind }) => kind === 'escalation'),
}

const blockedRuns: Query<Need[]> = {
  staleOn: (event) => event.type === 'workflow.changed' && event.kind === 'run',
  async load(client, _, signal) {
    const runs = await client.call('runs.list', {}, signal)
    return runs.filter(({ status }) => status === 'blocked').map(blockedRunNeed)
  },
}

const blockedMilestones: Query<Need[]> = {
  staleOn: (event) => event.type === 'workflow.changed' && event.kind === 'milestone',
  async load(client, _, signal) {
    const milestones = await client.call('milestones.list', {}, signal)
    return milestones.filter(({ status }) => status === 'blocked').map(blockedMilestoneNeed)
  },
}

/** A milestone's come as its own requests. */
const readyChanges: Query<Need[]> = {
  staleOn: on('change.changed'),
  async load(client, _, signal) {
    const changes = await client.call('changes.list', { ended: 0, look: false }, signal)
    return changes.filter(({ state, ofMilestone }) => state === 'ready' && !ofMilestone).map(readyChangeNeed)
  },
}

const proposedSchedules: Query<Need[]> = {
  staleOn: on('schedule.'),
  async load(client, _, signal) {
    const schedules = await client.call('schedules.list', {}, signal)
    return schedules.filter(({ state }) => state === 'proposed').map(proposalNeed)
  },
}

/** Whether an event can change what anyone is needed for. */
export function changesNeeds(event: HubEvent): boolean {
  return sourcesFor({ role: 'owner' }).some(({ staleOn }) => staleOn(event))
}

function sourcesFor({ role }: Pick<Member, 'role'>): Query<Need[]>[] {
  return role === 'owner'
    ? [approvals, escalations, blockedRuns, blockedMilestones, readyChanges, proposedSchedules]
    : [approvals, stuckAgents]
}

/** The same queue as it is now, for a view that does not follow it. */
export async function loadNeeds(
  client: Client,
  me: Member,
  signal: AbortSignal = new AbortController().signal,
): Promise<Need[]> {
  const found = await Promise.all(sourcesFor(me).map(({ load }) => load(client, undefined, signal)))
  return found.flat().sort((a, b) => a.at.localeCompare(b.at))
}

/** One list for each source of what this member can settle. Together they make one queue, oldest first. */
export function needsFrom(me: Member): List[] {
  const found = new Map<Query<Need[]>, Need[]>()
  return sourcesFor(me).map((source) => ({
    staleOn: source.staleOn,
    async load(client, _, signal) {
      found.set(source, await source.load(client, found.get(source), signal))
      return (state) => withNeeds(state, [...found.values()].flat())
    },
  }))
}

export function withAnswered(state: TeamState, need: Need): TeamState {
  return withNeeds({ ...state, answered: [...state.answered, need].slice(-ANSWERED_KEPT) }, state.needs)
}

/** A run that is blocked again has the same id, and a later time. */
function withNeeds(state: TeamState, all: readonly Need[]): TeamState {
  const open = all.filter((need) => !state.answered.some(({ id, at }) => id === need.id && at === need.at))
  return { ...state, needs: open.sort((a, b) => a.at.localeCompare(b.at)) }
}
