import type { Output } from '../../../protocol/operations.ts'
import { lastSeq } from '../../../store/event-log.ts'
import { liveRunners } from '../hosts/calls.ts'
import { isMachinery } from '../members.ts'
import type { Scope } from '../scope.ts'

const UNFINISHED = ['pending', 'claimed', 'seen', 'held', 'dead'] as const

export async function stats(scope: Scope): Promise<Output<'hub.stats'>> {
  const { db } = scope
  const members = await db.selectFrom('members').select(['name', 'role']).where('archived_at', 'is', null).execute()
  // Going by member uses the index, and so never reads the acked ones.
  const counts = await db
    .selectFrom('deliveries')
    .select((eb) => ['state', eb.fn.countAll<number>().as('count')])
    .where('member_id', 'in', db.selectFrom('members').select('id'))
    .where('state', 'in', UNFINISHED)
    .groupBy('state')
    .execute()
  return {
    seq: await lastSeq(db),
    members: members.filter((member) => !isMachinery(member)).length,
    liveRunners: (await liveRunners(scope)).length,
    deliveries: {
      ...{ pending: 0, claimed: 0, seen: 0, held: 0, dead: 0 },
      ...Object.fromEntries(counts.map(({ state, count }) => [state, count])),
    },
  }
}
