import { type Handlers, reads } from '../scope.ts'
import { selectDeliveries, toDelivery } from './view.ts'

export const deadHandlers = {
  'deliveries.dead': reads(async (scope, _caller, { limit }) => {
    const rows = await selectDeliveries(scope)
      // Going by member uses the index, and so never reads the acked ones.
      .where('deliveries.member_id', 'in', scope.db.selectFrom('members').select('id').where('archived_at', 'is', null))
      .where('deliveries.state', '=', 'dead')
      .clearOrderBy()
      .orderBy('deliveries.id', 'desc')
      .limit(limit)
      .execute()
    return rows.map((row) => toDelivery(scope, row))
  }),
} satisfies Partial<Handlers>
