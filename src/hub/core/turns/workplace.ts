import { TEAM_CHANNEL } from '../../../protocol/core/names.ts'
import type { MemberRow } from '../../../store/schema.ts'
import { getChannel, type NamedChannel } from '../channels/channels.ts'
import type { Scope } from '../scope.ts'
import { lastTurn } from './records.ts'

/** The channel in which a member is working: that of its last turn, else its project's, else #team. Never a DM. */
export async function workplaceOf(scope: Scope, member: MemberRow): Promise<NamedChannel> {
  if (member.kind !== 'agent') return getChannel(scope, TEAM_CHANNEL)
  const named = scope.db.selectFrom('channels').selectAll('channels').where('channels.name', 'is not', null)
  const turn = await lastTurn(scope, member.id)
  const channel =
    (turn && (await named.where('channels.id', '=', turn.channel_id).executeTakeFirst())) ??
    (await named
      .innerJoin('projects', 'projects.channel_id', 'channels.id')
      .innerJoin('memberships', 'memberships.channel_id', 'channels.id')
      .where('memberships.member_id', '=', member.id)
      .orderBy('projects.seq')
      .executeTakeFirst())
  return channel?.name ? { ...channel, name: channel.name } : getChannel(scope, TEAM_CHANNEL)
}
