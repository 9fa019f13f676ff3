import { tendApprovals } from './approvals/timeouts.ts'
import { move } from './deliveries/records.ts'
import { lapsedDeliveries } from './hosts/leases.ts'
import { tendHandoffs } from './knowledge/handoffs/progress.ts'
import { tendRounds } from './knowledge/room/round.ts'
import type { Call } from './scope.ts'
import { expireEscalations } from './supervision/expiry.ts'

/** Acts on what has run out of time. It runs every second, so it looks by index, and writes only if there is need. */
export type Duty = (access: Pick<Call, 'read' | 'write'>) => Promise<void>

const releaseLapsed: Duty = async ({ read, write }) => {
  if ((await lapsedDeliveries(read())).length === 0) return
  await write(async (tx) => {
    for (const delivery of await lapsedDeliveries(tx)) await move(tx, delivery, { step: 'release' })
  })
}

export const DUTIES: readonly Duty[] = [tendApprovals, releaseLapsed, expireEscalations, tendRounds, tendHandoffs]
