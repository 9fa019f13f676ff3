import type { Profile } from '../../../protocol/features/presence/index.ts'
import { listAgents } from '../../core/agents/roster.ts'
import { channelsOf, getChannel, runs } from '../../core/channels/channels.ts'
import { getMember, isMachinery, selectMembers, toMember } from '../../core/members.ts'
import type { Scope } from '../../core/scope.ts'

export async function profiles(
  scope: Scope,
  wanted: { name?: string | undefined; channel?: string | undefined },
): Promise<Profile[]> {
  const channel = wanted.channel === undefined ? undefined : await getChannel(scope, wanted.channel)
  const one = wanted.name === undefined ? undefined : await getMember(scope, wanted.name)
  let query = selectMembers(scope)
    .leftJoin('away', 'away.member_id', 'members.id')
    .select('away.text as away')
    .where('members.archived_at', 'is', null)
    .orderBy('members.name')
  if (one) query = query.where('members.id', '=', one.id)
  if (channel) {
    query = query.where(
      'members.id',
      'in',
      scope.db.selectFrom('memberships').select('member_id').where('channel_id', '=', channel.id),
    )
  }
  const rows = (await query.execute()).filter((row) => !isMachinery(row))
  const agents = rows.some(({ kind }) => kind === 'agent') ? await listAgents(scope) : []
  const channels = one ? await channelsOf(scope, one.id) : []
  const namesOf = (some: typeof channels) => some.map(({ name }) => name)

  return rows.map((row) => {
    const member = toMember(row, scope.now)
    const agent = agents.find(({ id }) => id === row.id)
    const spawned = agent && [agent.status, agent.detail].filter(Boolean).join(': ')
    const status = row.kind === 'agent' ? (spawned ?? member.presence) : null
    const away = row.away ?? (status === 'idle' || status === 'live' ? null : status)
    return {
      ...member,
      status,
      away,
      operator: channel !== undefined && runs(row, channel),
      channels: namesOf(channels),
      runs: namesOf(channels.filter((each) => runs(row, each))),
    }
  })
}
