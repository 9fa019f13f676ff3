import { sql } from 'kysely'
import type { operations } from '../../../protocol/features/approvals/index.ts'
import { sessionWrites } from '../../core/credentials.ts'
import type { Feature } from '../../core/feature.ts'
import { reads, writes } from '../../core/scope.ts'
import { cancelApprovals, closeApproval } from './close.ts'
import { decide } from './decide.ts'
import { eraseFromApprovals } from './erase.ts'
import { assertOverseers } from './overseers.ts'
import { getApproval, selectApprovals, toApproval } from './records.ts'
import { asApprovalReply } from './replies.ts'
import { approvalByKey, request } from './request.ts'
import { listRules, removeRule } from './rules.ts'
import { followUpOnRequests } from './timeouts.ts'

export const approvals: Feature<typeof operations> = {
  operations: {
    'approvals.request': sessionWrites(request),

    'approvals.withdraw': sessionWrites(async (tx, caller, { key }) => {
      const row = await approvalByKey(tx, caller.id, key)
      if (row?.state !== 'open') return
      const reason = row.terminal ? 'it was settled in the terminal' : 'the harness withdrew it'
      await closeApproval(tx, row, { state: 'cancelled', reason })
    }),

    'approvals.list': reads(async (scope, caller, { closed }) => {
      const all = selectApprovals(scope).where('state', closed ? '!=' : '=', 'open')
      const mine = caller.role === 'owner' ? all : all.where('overseer_id', '=', caller.id)
      const rows = await mine
        .orderBy('seq', 'desc')
        .limit(closed ? 50 : 1000)
        .execute()
      return rows.reverse().map(toApproval)
    }),

    'approvals.answer': writes(async (tx, caller, { id, ...decision }) =>
      decide(tx, caller, await getApproval(tx, id), decision),
    ),
    'rules.list': reads(listRules),
    'rules.remove': writes((tx, _caller, { id }) => removeRule(tx, id)),
  },
  consume: asApprovalReply,
  afterTurn: cancelApprovals,
  checkSpec: assertOverseers,
  waitsFor: sql`(select 'approval ' || id from approvals where state = 'open' and member_id = members.id order by seq limit 1)`,
  job: followUpOnRequests,
  erase: eraseFromApprovals,
}
