import { BullpenError } from '../../protocol/errors.ts'
import type { Channel } from '../../protocol/records.ts'
import { TEAM } from '../audience.ts'
import { getActiveMember, getMember, isMachinery, selectMembers, toMember } from '../members/directory.ts'
import { type Caller, type Handlers, reads, type Scope, writes } from '../scope.ts'
import { ensureChannel, getChannel, join, leave, type NamedChannel, wakePolicy } from './channels.ts'
import { ensureProject } from './projects.ts'

export const channelHandlers = {
  'channels.list': reads(async ({ db }, caller) => {
    const rows = await db
      .selectFrom('channels')
      .leftJoin('memberships', (on) => on.onRef('channel_id', '=', 'channels.id').on('member_id', '=', caller.id))
      .select(['id', 'name', 'topic', 'wake'])
      .where('name', 'is not', null)
      .orderBy('key')
      .$narrowType<{ name: string }>()
      .execute()
    return rows.map((row) => ({ ...row, joined: row.wake !== null }))
  }),

  'channels.join': writes(async (tx, caller, input) => {
    const member = input.member ? await getActiveMember(tx, input.member) : caller
    if (member.id !== caller.id && caller.role !== 'owner') {
      throw new BullpenError('forbidden', 'Only an owner can put someone else into a channel.')
    }
    if (isMachinery(member))
      throw new BullpenError('invalid_input', `${member.name} is part of Bullpen and joins nothing.`)
    const channel = await ensureChannel(tx, input.channel)
    await join(tx, channel, member, input.wake)
    return viewChannel(tx, member, channel)
  }),

  'channels.leave': writes(async (tx, caller, input) => {
    const channel = await getChannel(tx, input.channel)
    await leave(tx, channel, caller)
    return viewChannel(tx, caller, channel)
  }),

  'channels.kick': writes(async (tx, caller, input) => {
    const channel = await getChannel(tx, input.channel)
    await leave(tx, channel, await getMember(tx, input.member), { by: caller.name, reason: input.reason ?? null })
    return viewChannel(tx, caller, channel)
  }),

  'channels.topic': writes(async (tx, caller, { channel: name, topic }) => {
    const channel = await getChannel(tx, name)
    if (topic === undefined) return viewChannel(tx, caller, channel)
    await tx.db.updateTable('channels').set({ topic }).where('id', '=', channel.id).execute()
    tx.emit({ type: 'channel.topic', channel: channel.name, topic, by: caller.name }, TEAM)
    return viewChannel(tx, caller, { ...channel, topic })
  }),

  'channels.who': reads(async (scope, _caller, input) => {
    const channel = await getChannel(scope, input.channel)
    const rows = await selectMembers(scope)
      .innerJoin('memberships', 'memberships.member_id', 'members.id')
      .select('wake')
      .where('channel_id', '=', channel.id)
      .orderBy('members.name')
      .execute()
    return rows.map((row) => ({ ...toMember(row, scope.now), wake: row.wake }))
  }),

  'projects.ensure': writes((tx, caller, { root, name }) => ensureProject(tx, caller, root, name)),
} satisfies Partial<Handlers>

async function viewChannel(scope: Scope, member: Pick<Caller, 'id'>, channel: NamedChannel): Promise<Channel> {
  const wake = (await wakePolicy(scope, channel.id, member.id)) ?? null
  return { id: channel.id, name: channel.name, topic: channel.topic, joined: wake !== null, wake }
}
