import type { List } from './lists.ts'
import { on, type Query } from './live.ts'
import { approvalNeed, blockedRunNeed, escalationNeed, type Need } from './needs.ts'

const approvals: Query<Need[]> = {
  staleOn: on('approval.'),
  load: async (client, _, signal) => (await client.call('approvals.list', {}, signal)).map(approvalNeed),
}

const escalations: Query<Need[]> = {
  staleOn: on('escalation.'),
  load: async (client, _, signal) => (await client.call('escalations.list', {}, signal)).map(escalationNeed),
}

const blockedRuns: Query<Need[]> = {
  staleOn: (event) => event.type === 'workflow.changed' && event.kind === 'run',
  async load(client, _, signal) {
    const runs = await client.call('runs.list', {}, signal)
    return runs.filter(({ status }) => status === 'blocked').map(blockedRunNeed)
  },
}

const SOURCES: readonly Query<Need[]>[] = [approvals, escalations, blockedRuns]

/** One list for each source. Together they make one queue, oldest first. */
export function needsFrom(): List[] {
  const found = new Map<Query<Need[]>, Need[]>()
  return SOURCES.map((source) => ({
    staleOn: source.staleOn,
    async load(client, _, signal) {
      found.set(source, await source.load(client, found.get(source), signal))
      return (state) => ({ ...state, needs: [...found.values()].flat().sort((a, b) => a.at.localeCompare(b.at)) })
    },
  }))
}
