import { isoTime } from '../../../lib/time.ts'
import type { HubEvent } from '../../../protocol/events.ts'
import type { operations } from '../../../protocol/features/recap/index.ts'
import { maySee } from '../../core/audience.ts'
import { INDEXED } from '../../core/erasure.ts'
import type { Feature } from '../../core/feature.ts'
import { reads, writes } from '../../core/scope.ts'

const ABSENCE_MS = 30 * 60_000
const FIRST_RECAP_MS = 24 * 3_600_000
const FAILURES_LISTED = 100

declare module '../../../store/schema.ts' {
  interface Schema {
    /** When each person was last here, and when the absence before that began. */
    visits: { member_id: string; at: Millis; away_since: Millis }
  }
}

/** What a recap needs that no other list gives. */
export const recap: Feature<typeof operations> = {
  operations: {
    'visits.mark': writes(async ({ db, now }, caller) => {
      const last = await db.selectFrom('visits').selectAll().where('member_id', '=', caller.id).executeTakeFirst()
      const isBack = last !== undefined && now - last.at >= ABSENCE_MS
      const visit = { at: now, away_since: isBack ? last.at : (last?.away_since ?? now - FIRST_RECAP_MS) }
      await db
        .insertInto('visits')
        .values({ member_id: caller.id, ...visit })
        .onConflict((conflict) => conflict.column('member_id').doUpdateSet(visit))
        .execute()
      return { awaySince: isoTime(visit.away_since), isBack }
    }),

    'failures.list': reads(async ({ db }, caller, { since }) => {
      const rows = await db
        .selectFrom('events')
        .select(['at', 'audience', 'data'])
        .where(INDEXED)
        .where('type', '=', 'agent.failed')
        .where('at', '>=', Date.parse(since))
        .orderBy('seq', 'desc')
        .limit(FAILURES_LISTED)
        .execute()
      return rows
        .filter(({ audience }) => maySee(caller, audience))
        .reverse()
        .map(({ at, data }) => {
          const { agent, text } = JSON.parse(data as string) as HubEvent & { type: 'agent.failed' }
          return { agent, text, at: isoTime(at) }
        })
    }),
  },
}
