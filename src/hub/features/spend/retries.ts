import { prepared } from '../../../store/prepared.ts'
import { openDeliveries } from '../../core/deliveries/records.ts'
import { whenDue } from '../../core/feature.ts'
import type { Scope } from '../../core/scope.ts'
import { changeEscalation, closeEscalation, type JoinedEscalation, openEscalations } from '../escalations/records.ts'

const retried = prepared((db) => openEscalations({ db }).where('retry', 'is not', null))

/** A hold with no known end stays one escalation however often the provider is tried, so that a person is told of it once. */
export const retryHolds = whenDue(
  async (scope) => {
    const due: { row: JoinedEscalation; ending: string | undefined }[] = []
    for (const row of (await retried(scope.db, {})).filter(({ until }) => Number(until) <= scope.now)) {
      const ending = await whyOver(scope, row)
      if (ending || row.retry === 'waits') due.push({ row, ending })
    }
    return due
  },
  (tx, { row, ending }) => (ending ? closeEscalation(tx, row, ending) : changeEscalation(tx, row, { retry: 'tries' })),
)

async function whyOver(
  scope: Scope,
  { member_id, account, model, until }: JoinedEscalation,
): Promise<string | undefined> {
  const held = scope.db
    .selectFrom('vitals')
    .select('member_id')
    .where('account', '=', account)
    .$if(model !== null, (query) => query.where((eb) => eb(eb.fn('lower', ['model']), 'like', `%${model}%`)))
  const usage = scope.db
    .selectFrom('usage')
    .select('key')
    .where((eb) => eb('member_id', '=', member_id).or('member_id', 'in', held))
  const answered = usage.where('purpose', '=', 'agent').where('at', '>=', Number(until)).where('output_tokens', '>', 0)
  if (await answered.limit(1).executeTakeFirst()) return 'the provider answers again'
  return (await openDeliveries(scope, member_id ?? '').executeTakeFirst()) ? undefined : 'nothing waits for it any more'
}
