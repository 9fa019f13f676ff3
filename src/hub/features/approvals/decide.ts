import { BullpenError } from '../../../protocol/core/errors.ts'
import type { Approval } from '../../../protocol/features/approvals/approval.ts'
import { ID_SHAPE } from '../../../protocol/features/approvals/ids.ts'
import { hasUnsandboxed } from '../../../protocol/features/grants/kinds.ts'
import type { MemberRow } from '../../../store/schema.ts'
import type { Tx } from '../../core/scope.ts'
import { closeApproval } from './close.ts'
import { parseAnswers } from './grammar.ts'
import { allowCovered, storeGrantsOf } from './granting.ts'
import { mayAllow } from './overseers.ts'
import {
  findApproval,
  grantsOf,
  isForPerson,
  isOffer,
  type JoinedApproval,
  judgementOf,
  mayAnswer,
  questionsOf,
  toApproval,
} from './records.ts'
import { escalate } from './request.ts'
import { assertRuleIsPossible, storeRule } from './rules.ts'

export interface Answer {
  allow: boolean
  always?: boolean
  everywhere?: boolean
  reason?: string | undefined
  answer?: string | undefined
}

/**
 * Applies someone's answer, from whichever surface. It changes nothing if it throws.
 * The approval stays open when an agent allows more than it may: that goes to an owner.
 */
export async function decide(tx: Tx, member: MemberRow, row: JoinedApproval, given: Answer): Promise<Approval> {
  const { allow, everywhere = false, reason, answer } = given
  const always = given.always || everywhere
  if (!mayAnswer(member, row))
    throw new BullpenError('forbidden', `Only its overseer or an owner can answer ${row.id}.`)
  if (row.state !== 'open') {
    throw new BullpenError(
      'conflict',
      `Approval ${row.id} was already ${row.state}${row.decider ? ` by ${row.decider}` : ''}.`,
    )
  }
  if (isForPerson(row) && member.kind !== 'human')
    throw new BullpenError('forbidden', `Only a person can answer ${row.id}.`)
  if (isOffer(row) && hasUnsandboxed(grantsOf(row)) && member.role !== 'owner')
    throw new BullpenError('forbidden', `Only an owner can answer ${row.id}.`)
  if (judgementOf(row) && always)
    throw new BullpenError('invalid_input', `${row.id} can be approved only this once.`, 'Leave out "always".')
  await assertRemark(tx, row, reason || answer || '')
  const by = { decided_by: member.id, reason: reason || null }
  if (!allow) return closeApproval(tx, row, { state: 'denied', ...by })
  const storesGrants = everywhere || isOffer(row) || (always && row.grants !== null)
  if (storesGrants && !answer) {
    await storeGrantsOf(tx, member, row, everywhere)
    const approval = await closeApproval(tx, row, { state: 'allowed', ...by })
    await allowCovered(tx, member, grantsOf(row))
    return approval
  }
  if (always) assertRuleIsPossible(member, row)

  const questions = questionsOf(row)
  if (questions) {
    if (!answer)
      throw new BullpenError(
        'invalid_input',
        `${row.id} is a question.`,
        `Give an option's number or your own words: "${row.id} 1".`,
      )
    return closeApproval(tx, row, { state: 'allowed', ...by, answers: JSON.stringify(parseAnswers(answer, questions)) })
  }
  if (answer)
    throw new BullpenError('invalid_input', `${row.id} asks for permission.`, `Answer "y ${row.id}" or "n ${row.id}".`)
  if (!(await mayAllow(tx, member, row))) {
    await escalate(tx, row, 'would allow this, but its own permissions do not go so far')
    return toApproval(row)
  }
  if (always) await storeRule(tx, member, row)
  return closeApproval(tx, row, { state: 'allowed', ...by })
}

/** Words that start with another request's id may have been meant to answer that one too. */
async function assertRemark(tx: Tx, { id }: JoinedApproval, words: string): Promise<void> {
  const first = /^(?:and )?(\w+)/.exec(words.trim())?.[1] ?? ''
  const other = ID_SHAPE.test(first) ? await findApproval(tx, first) : undefined
  if (!other) return
  throw new BullpenError(
    'invalid_input',
    `Nothing was answered: the remark on ${id} starts with ${other.id}, which is the id of a request.`,
    'Give only ids to answer several, or start the remark with another word.',
  )
}
