import type { List } from './lists.ts'
import { on, type Query } from './live.ts'
import { approvalNeed, type Need } from './needs.ts'

const approvals: Query<Need[]> = {
  staleOn: on('approval.'),
  load: async (client, _, signal) => (await client.call('approvals.list', {}, signal)).map(approvalNeed),
}

const SOURCES: readonly Query<Need[]>[] = [approvals]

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
