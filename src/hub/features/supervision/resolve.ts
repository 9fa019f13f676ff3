import { BullpenError } from '../../../protocol/core/errors.ts'
import type { Escalation } from '../../../protocol/features/escalations/index.ts'
import type { Parsed } from '../../../protocol/operations.ts'
import { noteAct } from '../../core/audit.ts'
import { findPlaced } from '../../core/hosts/agents.ts'
import type { Caller, Tx } from '../../core/scope.ts'
import { ACTIONS, closeEscalation, escalationId, selectEscalations, toEscalation } from '../escalations/records.ts'
import { getBudget, raiseBudget, removeBudget } from '../spend/limits.ts'
import { release } from './release.ts'

export async function resolve(tx: Tx, caller: Caller, input: Parsed<'escalations.resolve'>): Promise<Escalation> {
  const { id, action, note } = input
  const query = selectEscalations(tx).where('escalations.id', '=', escalationId.parse(id))
  const row = await query.executeTakeFirst()
  if (!row) throw escalationId.missing(id)
  if (row.kind === 'stuck' ? caller.kind !== 'human' : caller.role !== 'owner') {
    throw new BullpenError('forbidden', `Only ${row.kind === 'stuck' ? 'a person' : 'an owner'} can resolve ${id}.`)
  }
  if (row.resolution !== null) throw new BullpenError('conflict', `${id} is over: ${row.resolution}.`)
  if (!ACTIONS[row.kind].includes(action)) {
    throw new BullpenError('invalid_input', `${id} takes ${ACTIONS[row.kind].join(' or ')}, not ${action}.`)
  }

  if (row.kind === 'plan') noteAct(tx, caller, `allowed paid credits for ${row.agent}'s account`)
  const agent = row.kind === 'stuck' && row.member_id ? await findPlaced(tx, row.member_id) : undefined
  if (agent) await release(tx, agent, { by: caller, action: action === 'abort' ? action : 'resume', note })
  else if (row.budget_id === null) await closeEscalation(tx, row, `${caller.name} ended the wait`)
  else await (action === 'raise' ? raiseBudget : removeBudget)(tx, caller, await getBudget(tx, row.budget_id))
  return toEscalation(await query.executeTakeFirstOrThrow())
}
