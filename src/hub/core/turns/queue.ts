import { prepared } from '../../../store/prepared.ts'
import type { AgentRow, Db } from '../../../store/schema.ts'
import { audienceOf, TEAM } from '../audience.ts'
import { updateAgent } from '../hosts/agents.ts'
import { runningTurnOf } from '../hosts/status.ts'
import { isUnattended } from '../hosts/terminals.ts'
import type { Scope, Tx } from '../scope.ts'

// The cap on concurrent turns. An agent that finds no free slot takes a ticket, and tickets are served in order.
// One that has just had a turn has none, so it goes behind all who wait, however old its own messages are.

/** Agents on a live host. One whose host has gone neither fills a slot nor holds up the queue. */
function liveAgents(db: Db, { now }: Pick<Scope, 'now'>) {
  return db
    .selectFrom('agents')
    .innerJoin('members', 'members.id', 'agents.member_id')
    .innerJoin('hosts', 'hosts.id', 'agents.host_id')
    .innerJoin('leases', (join) =>
      join.onRef('leases.member_id', '=', 'agents.member_id').onRef('leases.host_id', '=', 'agents.host_id'),
    )
    .select(['agents.member_id', 'hosts.member_id as holder'])
    .where('hosts.live_until', '>', now)
    .where(isUnattended)
}

const ticketed = prepared((db, at: Pick<Scope, 'now'>) =>
  liveAgents(db, at).where('ticket', 'is not', null).orderBy('ticket'),
)
const inTurns = prepared((db, at: Pick<Scope, 'now'>) => liveAgents(db, at).where(runningTurnOf, 'is not', null))

function queue(scope: Scope) {
  return ticketed(scope.db, scope)
}

async function freeSlots(scope: Scope): Promise<number> {
  const working = await inTurns(scope.db, scope)
  return Math.max(0, scope.settings.maxConcurrentTurns - working.length)
}

async function hasSlot(scope: Scope, agent: AgentRow): Promise<boolean> {
  const waiting = await queue(scope)
  const place = waiting.findIndex(({ member_id }) => member_id === agent.member_id)
  return (place < 0 ? waiting.length : place) < (await freeSlots(scope))
}

/** Whether an agent that is between turns may start one now. If it has work and may not, it is in the queue. */
export async function admit(tx: Tx, agent: AgentRow, hasWork: boolean): Promise<boolean> {
  const admitted = hasWork && (await hasSlot(tx, agent))
  const waits = hasWork && !admitted
  if (waits !== (agent.ticket !== null)) await updateAgent(tx, agent.member_id, { ticket: waits ? tx.nextSeq() : null })
  if (!admitted) await offerSlots(tx)
  return admitted
}

/** Tells those at the head of the queue that there is room. A runner claims after every turn, which leads here. */
export async function offerSlots(tx: Tx): Promise<void> {
  const waiting = await queue(tx)
  if (waiting.length === 0) return
  for (const { member_id, holder } of waiting.slice(0, await freeSlots(tx))) {
    tx.emit({ type: 'turn.offered', memberId: member_id }, audienceOf(TEAM, holder))
  }
}
