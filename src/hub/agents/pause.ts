import { settleHolds } from '../deliveries/holds.ts'
import type { Tx } from '../scope.ts'
import { haltTurn } from '../turns/halt.ts'
import { runningTurn } from '../turns/records.ts'
import { offerSlots } from './queue.ts'
import { type PlacedAgent, updateAgent } from './records.ts'

/** A running turn is left to finish, but nothing more joins it. */
export async function setPaused(tx: Tx, agent: PlacedAgent, paused: 0 | 1): Promise<void> {
  if (agent.paused === paused) return
  await updateAgent(tx, agent.member_id, { paused, ticket: null })
  await settleHolds(tx, { ...agent, paused })
  await offerSlots(tx)
}

/** Also interrupts the running turn, whose messages then wait with the rest. A terminal's turn cannot be. */
export async function pauseNow(tx: Tx, agent: PlacedAgent): Promise<void> {
  await setPaused(tx, agent, 1)
  const turn = await runningTurn(tx, agent.member_id)
  if (turn && !agent.terminal) await haltTurn(tx, turn)
}
