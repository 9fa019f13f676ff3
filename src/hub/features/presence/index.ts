import { BullpenError } from '../../../protocol/core/errors.ts'
import type { operations } from '../../../protocol/features/presence/index.ts'
import { audienceOf, TEAM } from '../../core/audience.ts'
import { getChannel, wakePolicy } from '../../core/channels/channels.ts'
import { assertOwnCredential } from '../../core/credentials.ts'
import type { Feature } from '../../core/feature.ts'
import { getActiveMember } from '../../core/members.ts'
import { administered } from '../../core/operations/members.ts'
import { reads, writes } from '../../core/scope.ts'
import { history } from './history.ts'
import { conversations, mark } from './markers.ts'
import { hashPassword, storePassword } from './passwords.ts'
import { profiles } from './profiles.ts'

export const presence: Feature<typeof operations> = {
  operations: {
    async 'members.password'({ caller, read, write }, { name, password }) {
      assertOwnCredential(caller)
      const member = administered(caller, await getActiveMember(read(), name))
      if (member.role === 'guest')
        throw new BullpenError('invalid_input', `${member.name} is a guest, and has no account.`)
      const hash = await hashPassword(password)
      await write((tx) => storePassword(tx, member, hash))
    },

    'members.away': writes(async (tx, caller, { text }) => {
      const before = await tx.db
        .deleteFrom('away')
        .where('member_id', '=', caller.id)
        .returning('text')
        .executeTakeFirst()
      if (text) await tx.db.insertInto('away').values({ member_id: caller.id, text }).execute()
      if ((before?.text ?? '') !== (text ?? '')) tx.emit({ type: 'member.away', memberId: caller.id }, TEAM)
    }),

    'members.profiles': reads((scope, _caller, wanted) => profiles(scope, wanted)),

    'channels.invite': writes(async (tx, caller, input) => {
      const channel = await getChannel(tx, input.channel)
      const member = await getActiveMember(tx, input.member)
      if (await wakePolicy(tx, channel.id, member.id))
        throw new BullpenError('conflict', `${member.name} is already in ${channel.name}.`)
      const who = { memberId: member.id, member: member.name, by: caller.name, byId: caller.id }
      tx.emit({ type: 'channel.invited', channel: channel.name, ...who }, audienceOf(member.id, caller.id))
    }),

    'signals.send': writes(async (tx, caller, { to, tags, ctcp = null, reply }) => {
      const peer = to.startsWith('#') ? undefined : await getActiveMember(tx, to)
      const target = peer?.name ?? (await getChannel(tx, to)).name
      const from = { memberId: caller.id, member: caller.name }
      tx.emit(
        { type: 'signal.sent', ...from, to: target, tags, ctcp, reply },
        peer ? audienceOf(peer.id, caller.id) : TEAM,
      )
    }),

    'conversations.list': reads(conversations),
    'conversations.history': reads(history),
    'conversations.mark': mark,
  },
}
