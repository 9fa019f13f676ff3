import type { MemberRow } from '../../../store/schema.ts'
import { unpause } from '../../core/agents/pause.ts'
import { deliveriesIn } from '../../core/deliveries/records.ts'
import type { PlacedAgent } from '../../core/hosts/agents.ts'
import { getMember } from '../../core/members.ts'
import { alert } from '../../core/messages/notices.ts'
import type { Tx } from '../../core/scope.ts'
import { dropWork, haltTurn } from '../../core/turns/halt.ts'
import { runningTurn } from '../../core/turns/records.ts'
import { closeEscalation, stuckEscalationOf } from '../escalations/records.ts'
import { updateVitals } from '../spend/vitals.ts'
import { whisperFrom } from './findings.ts'

export interface Choice {
  by: MemberRow
  action: 'resume' | 'abort'
  /** Whispered to the agent. */
  note?: string | undefined
}

export async function release(tx: Tx, agent: PlacedAgent, choice: Choice): Promise<void> {
  await settleStuck(tx, await getMember(tx, agent.member_id), choice)
  await unpause(tx, agent)
}

/** If the agent was stuck, `resume` gives it that work again, and `abort` drops it. */
export async function settleStuck(tx: Tx, member: MemberRow, { by, action, note }: Choice): Promise<void> {
  const stuck = await stuckEscalationOf(tx, member.id)
  if (stuck?.turn_id && action === 'abort') {
    const reason = `${by.name} aborted that work`
    const turn = await runningTurn(tx, member.id)
    if (turn?.id === stuck.turn_id) await haltTurn(tx, turn, reason)
    else await dropWork(tx, member, await deliveriesIn(tx, stuck.turn_id), reason)
  }
  if (stuck) {
    const done = action === 'abort' ? `aborted ${member.name}'s work` : `resumed ${member.name}`
    await updateVitals(tx, member.id, { strikes: 0, struck_by: null, failed_turns: 0 })
    await closeEscalation(tx, stuck, `${by.name} ${done}`)
    await alert(tx, `${by.name} ${done}.`)
  }
  if (note) await whisperFrom(tx, by, member, note)
}
