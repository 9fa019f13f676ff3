import { BullpenError } from '../../../protocol/core/errors.ts'
import type { operations } from '../../../protocol/features/experts/index.ts'
import type { Parsed } from '../../../protocol/operations.ts'
import { TEAM } from '../../core/audience.ts'
import { OPEN } from '../../core/deliveries/life.ts'
import { findDeliveryOf, move } from '../../core/deliveries/records.ts'
import { deliveriesOf } from '../../core/deliveries/view.ts'
import type { Feature } from '../../core/feature.ts'
import { getActiveMember, isMachinery } from '../../core/members.ts'
import { getMessage } from '../../core/messages/records.ts'
import { type Caller, reads, type Tx, writes } from '../../core/scope.ts'
import { askUnderTags, inItsOwnThread } from './ask.ts'
import { endRound } from './erase.ts'
import { expertsOn } from './experts.ts'
import { passOn, passOnOverdue } from './round.ts'

export const experts: Feature<typeof operations> = {
  operations: {
    'tags.subscribe': writes((tx, caller, input) => setSubscribed(tx, caller, input, true)),
    'tags.unsubscribe': writes((tx, caller, input) => setSubscribed(tx, caller, input, false)),

    'tags.list': reads(({ db }) =>
      db
        .selectFrom('subscriptions')
        .innerJoin('members', 'members.id', 'subscriptions.member_id')
        .select(['tag', 'name as member'])
        .where('archived_at', 'is', null)
        .orderBy('tag')
        .orderBy('name')
        .execute(),
    ),

    'tags.pass': writes(async (tx, caller, input) => {
      const { seq } = await getMessage(tx, caller, input.message)
      const delivery = await findDeliveryOf(tx, seq, caller.id)
      if (delivery?.owed && OPEN.includes(delivery.state)) await move(tx, delivery, { step: 'settle', note: 'passed' })
      if (!delivery?.owed || (await passOn(tx, caller.id, [seq])).length > 0) {
        throw new BullpenError('conflict', `${input.message} is not a question to a tag that waits for your answer.`)
      }
      return { next: (await deliveriesOf(tx, seq)).find(({ owed }) => owed) ?? null }
    }),

    'experts.list': reads(async (scope, _caller, { tag }) => {
      const experts = await expertsOn(scope, [tag.toLowerCase()])
      return experts.map(({ member: _member, askedSeq: _asked, ...expert }) => expert)
    }),
  },
  beforeSend: inItsOwnThread,
  afterSend: askUnderTags,
  passOn,
  job: passOnOverdue,
  erase: endRound,
}

async function setSubscribed(tx: Tx, caller: Caller, input: Parsed<'tags.subscribe'>, subscribed: boolean) {
  const member = input.member ? await getActiveMember(tx, input.member) : caller
  if (member.id !== caller.id && caller.role !== 'owner') {
    throw new BullpenError('forbidden', "Only an owner can change someone else's subscriptions.")
  }
  if (isMachinery(member) || member.role === 'guest') {
    throw new BullpenError('invalid_input', `${member.name} is not a member who can take questions.`)
  }
  const tag = input.tag.toLowerCase()
  if (subscribed) {
    const added = tx.db.insertInto('subscriptions').values({ tag, member_id: member.id, asked_seq: 0 })
    await added.onConflict((conflict) => conflict.doNothing()).execute()
  } else {
    await tx.db.deleteFrom('subscriptions').where('tag', '=', tag).where('member_id', '=', member.id).execute()
  }
  tx.emit({ type: 'subscription.changed', tag, memberId: member.id, member: member.name, subscribed }, TEAM)
  return { tag, member: member.name }
}
