import type { MemberRow } from '../../store/schema.ts'
import { setPaused } from '../agents/pause.ts'
import type { PlacedAgent } from '../agents/records.ts'
import { endTeamPauseIfEmpty } from '../agents/team-pause.ts'
import { deliveriesIn } from '../deliveries/records.ts'
import { getMember } from '../members/directory.ts'
import { alert } from '../messages/notices.ts'
import type { Tx } from '../scope.ts'
import { dropWork, haltTurn } from '../turns/halt.ts'
import { runningTurn } from '../turns/records.ts'
import { closeEscalation, stuckEscalationOf } from './escalations.ts'
import { whisperFrom } from './findings.ts'
import { updateVitals } from './vitals.ts'

export interface Decision {
  by: MemberRow
  action: 'resume' | 'abort'
  /** Whispered to the agent. */
  note?: string | undefined
}

/** Ends a pause. If the agent was stuck, `resume` gives it that work again, and `abort` drops it. */
export async function release(tx: Tx, agent: PlacedAgent, { by, action, note }: Decision): Promise<void> {
  const member = await getMember(tx, agent.member_id)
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
  await setPaused(tx, agent, 0)
  if (agent.paused) await endTeamPauseIfEmpty(tx)
}
