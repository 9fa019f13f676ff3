import type { operations } from '../../../protocol/features/escalations/index.ts'
import { prepared } from '../../../store/prepared.ts'
import { type Feature, whenDue } from '../../core/feature.ts'
import { reads, type Scope } from '../../core/scope.ts'
import { eraseFromEscalations } from './erase.ts'
import { closeEscalation, openEscalations, toEscalation } from './records.ts'

export const escalations: Feature<typeof operations> = {
  operations: {
    'escalations.list': reads(async (scope) => (await openEscalations(scope).execute()).map(toEscalation)),
  },
  job: whenDue(expired, (tx, { row, why }) => closeEscalation(tx, row, why)),
  erase: eraseFromEscalations,
}

const open = prepared((db) => openEscalations({ db }).select('members.archived_at'))

/** Those that need nobody any more: their time is up, or their agent has left. */
async function expired({ db, now }: Scope) {
  return (await open(db, {})).flatMap((row) => {
    if (row.retry !== null) return []
    if (row.until !== null) return row.until <= now ? { row, why: 'its time is up' } : []
    return row.archived_at === null ? [] : { row, why: `${row.agent} was archived` }
  })
}
