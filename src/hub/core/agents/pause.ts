import { settleHolds } from '../deliveries/holds.ts'
import { isAttended, type PlacedAgent, runningAgents, updateAgent } from '../hosts/agents.ts'
import type { Scope, Tx } from '../scope.ts'
import { haltTurn } from '../turns/halt.ts'
import { offerSlots } from '../turns/queue.ts'
import { runningTurn } from '../turns/records.ts'

/** A running turn is left to finish, but nothing more joins it. */
export async function setPaused(tx: Tx, agent: PlacedAgent, paused: 0 | 1): Promise<void> {
  if (agent.paused === paused) return
  await updateAgent(tx, agent.member_id, { paused, ticket: null })
  await settleHolds(tx, { ...agent, paused })
  await offerSlots(tx)
}

/** Also interrupts the running turn, whose messages then wait with the rest. A turn in a person's terminal is theirs to stop. */
export async function pauseNow(tx: Tx, agent: PlacedAgent): Promise<void> {
  await setPaused(tx, agent, 1)
  const turn = await runningTurn(tx, agent.member_id)
  if (turn && !isAttended(agent.terminal)) await haltTurn(tx, turn)
}

/** Whoever has resumed the agents one by one has resumed the team. */
export async function unpause(tx: Tx, agent: PlacedAgent): Promise<void> {
  if (!agent.paused) return
  await setPaused(tx, agent, 0)
  if (!(await runningAgents(tx).where('paused', '=', 1).limit(1).executeTakeFirst())) await setTeamPause(tx, false)
}

/** What to store with an agent that is being started: while the team is paused, it begins paused. */
export async function teamPause({ db }: Scope): Promise<{ paused?: 1 }> {
  return (await db.selectFrom('team_pause').selectAll().executeTakeFirst()) ? { paused: 1 } : {}
}

export async function setTeamPause({ db, now }: Tx, isPaused: boolean): Promise<void> {
  await db.deleteFrom('team_pause').execute()
  if (isPaused) await db.insertInto('team_pause').values({ since: now }).execute()
}
