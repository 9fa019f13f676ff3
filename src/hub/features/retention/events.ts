import { prunedSeq } from '../../../store/event-log.ts'
import { prepared } from '../../../store/prepared.ts'
import type { Job } from '../../core/feature.ts'
import type { Scope } from '../../core/scope.ts'
import { search } from '../webhooks/search.ts'
import { daysAgo, markOf, moveMark } from './marks.ts'

const EVENTS_PER_BATCH = 2000

/** These say who approved, granted, landed, decided, erased or invited what, and are never pruned. */
const LASTING =
  /^(act|approval|rule|grant|invite|credential|project|webhook|preference|memory)\.|^(change\.changed|thread\.decided|message\.(edited|deleted)|member\.(?!away)|channel\.(invited|kicked))/

const oldest = prepared((db) =>
  db.selectFrom('events').select('at').where('seq', '>', markOf(db, 'pruned_seq')).orderBy('seq').limit(1),
)

export const pruneEvents: Job = async ({ read, write }) => {
  const scope = read()
  const [first] = await oldest(scope.db, {})
  if (!first || first.at >= daysAgo(scope, scope.settings.keepEventDays) || (await due(scope)).length === 0) return
  await write(async (tx) => {
    const rows = await due(tx)
    const last = rows.at(-1)
    if (!last) return
    const passing = [...new Set(rows.map(({ type }) => type))].filter((type) => !LASTING.test(type))
    const batch = tx.db.deleteFrom('events').where('seq', '>', markOf(tx.db, 'pruned_seq')).where('seq', '<=', last.seq)
    if (passing.length > 0) await batch.where('type', 'in', passing).execute()
    await moveMark(tx, 'pruned_seq', last.seq)
  })
}

/** The next run of old events. It stops short of any that a webhook has yet to take into its outbox. */
async function due(scope: Scope) {
  const { db, settings } = scope
  const next = db
    .selectFrom('events')
    .select(['seq', 'at', 'type'])
    .where('seq', '>', await prunedSeq(db))
  const rows = await next.orderBy('seq').limit(EVENTS_PER_BATCH).execute()
  const young = rows.find(({ at }) => at >= daysAgo(scope, settings.keepEventDays))
  let through = young ? young.seq - 1 : (rows.at(-1)?.seq ?? 0)
  for (const webhook of await db.selectFrom('webhooks').selectAll().where('seq', '<', through).execute()) {
    const { payloads, seq } = await search(
      scope,
      { ...webhook, seq: Math.max(webhook.seq, await prunedSeq(db)) },
      through,
    )
    through = payloads[0] ? payloads[0].seq - 1 : seq
  }
  return rows.filter(({ seq }) => seq <= through)
}
