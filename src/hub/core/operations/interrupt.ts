import { BullpenError } from '../../../protocol/core/errors.ts'
import type { Output, Parsed } from '../../../protocol/operations.ts'
import { assertMayStop } from '../agents/delegation.ts'
import { notSpawned } from '../agents/refusals.ts'
import { viewAgent } from '../agents/roster.ts'
import { placeOf, readable, samePlace } from '../channels/conversations.ts'
import { openDeliveries } from '../deliveries/records.ts'
import { findPlaced, isAttended } from '../hosts/agents.ts'
import { hostOf } from '../hosts/holder.ts'
import { getMember } from '../members.ts'
import type { Call } from '../scope.ts'
import { dropWork, haltTurn } from '../turns/halt.ts'
import { runningTurn } from '../turns/records.ts'

/** Returns once the turn has ended, so that the caller knows that nothing more is being changed. */
export async function interrupt(call: Call, input: Parsed<'agents.interrupt'>): Promise<Output<'agents.interrupt'>> {
  const { caller } = call
  const member = await getMember(call.read(), input.name)
  const halted = await call.write(async (tx) => {
    await assertMayStop(tx, caller, member)
    const agent = await findPlaced(tx, member.id)
    if (!agent) throw notSpawned(member)
    if (isAttended(agent.terminal))
      throw new BullpenError('conflict', `${member.name} is in a terminal.`, 'Interrupt it there.')

    const reason = `${caller.name} interrupted it`
    const conversation = input.in ? await readable(tx, caller, input.in) : undefined
    const place = conversation && placeOf(conversation)
    const running = await runningTurn(tx, member.id)
    const turn = running && (!input.in || (place && samePlace(running, place))) ? running : undefined
    if (turn) await haltTurn(tx, turn, reason)
    if (place) {
      const there = (await openDeliveries(tx, member.id).execute()).filter((delivery) => samePlace(delivery, place))
      await dropWork(tx, member, there, reason)
    }
    return turn
  })
  if (halted) {
    await call.until(call.read().settings.hostCallSeconds, async (scope) => {
      const isHeld = ((await hostOf(scope, member.id))?.live_until ?? 0) > scope.now
      return isHeld && (await runningTurn(scope, member.id))?.id === halted.id ? undefined : true
    })
  }
  return { ...(await viewAgent(call.read(), member)), interrupted: halted !== undefined }
}
