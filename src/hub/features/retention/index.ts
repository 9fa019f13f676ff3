import type { operations } from '../../../protocol/features/retention/index.ts'
import type { Feature } from '../../core/feature.ts'
import { reads } from '../../core/scope.ts'
import { pruneEvents } from './events.ts'
import { pruneLogs } from './logs.ts'
import { expireMessages } from './messages.ts'

/** Each part does one short batch a second, so a backlog of years never holds up a send for long. */
export const retention: Feature<typeof operations> = {
  operations: {
    'sessions.held': reads(async ({ db }) =>
      (await db.selectFrom('leases').select('member_id').execute()).map((row) => row.member_id),
    ),
  },
  async job(access) {
    for (const job of [pruneEvents, pruneLogs, expireMessages]) await job(access)
  },
}
