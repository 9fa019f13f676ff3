import { assertSession } from '../credentials.ts'
import { type Handlers, reads, writes } from '../scope.ts'
import { closeApproval } from './close.ts'
import { decide } from './decide.ts'
import { getApproval, selectApprovals, toApproval } from './records.ts'
import { approvalByKey, request } from './request.ts'
import { listRules, removeRule } from './rules.ts'

export const approvalHandlers = {
  'approvals.request': writes((tx, caller, input) => {
    assertSession(caller)
    return request(tx, caller, input)
  }),

  'approvals.withdraw': writes(async (tx, caller, { key }) => {
    assertSession(caller)
    const row = await approvalByKey(tx, caller.id, key)
    if (row?.state !== 'open') return {}
    const reason = row.terminal ? 'it was settled in the terminal' : 'the harness withdrew it'
    await closeApproval(tx, row, { state: 'cancelled', reason })
    return {}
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
} satisfies Partial<Handlers>
