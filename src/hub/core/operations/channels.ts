import { sql } from 'kysely'
import { isoTime } from '../../../lib/time.ts'
import { BullpenError } from '../../../protocol/core/errors.ts'
import type { Channel } from '../../../protocol/core/records.ts'
import { TEAM, visibleChannels } from '../audience.ts'
import { ensureChannel, getChannel, join, leave, type NamedChannel, runs } from '../channels/channels.ts'
import { readable, writable } from '../channels/conversations.ts'
import { ensureProject } from '../channels/projects.ts'
import { announceThread, selectThreads, setTags, threadsTagged, viewThreads } from '../channels/threads.ts'
import { threadId } from '../ids.ts'
import { getActiveMember, getMember, isMachinery, selectMembers, toMember } from '../members.ts'
import { rename } from '../messages/search.ts'
import { type Caller, type Handlers, reads, type Scope, writes } from '../scope.ts'

export const channelHandlers = {
  'channels.list': reads(async (scope, caller) => (await selectChannels(scope, caller).execute()).map(toChannel)),

  'channels.join': writes(async (tx, caller, input) => {
    const member = input.member ? await getActiveMember(tx, input.member) : caller
    if (member.id !== caller.id && caller.role !== 'owner') {
      throw new BullpenError('forbidden', 'Only an owner can put someone else into a channel.')
    }
    if (isMachinery(member))
      throw new BullpenError('invalid_input', `${member.name} is part of Bullpen and joins nothing.`)
    const channel = await ensureChannel(tx, input.channel, caller)
    await join(tx, channel, member, input.wake)
    return viewChannel(tx, member, channel)
  }),

  'channels.leave': writes(async (tx, caller, input) => {
    const channel = await getChannel(tx, input.channel)
    await leave(tx, channel, caller, input.reason)
    return viewChannel(tx, caller, channel)
  }),

  'channels.kick': writes(async (tx, caller, input) => {
    const channel = await getChannel(tx, input.channel)
    if (!runs(caller, channel))
      throw new BullpenError('forbidden', `Only an owner or its creator can kick from ${channel.name}.`)
    const member = await getMember(tx, input.member)
    if (caller.role === 'guest' && member.role !== 'guest')
      throw new BullpenError('forbidden', 'A guest cannot kick a member.')
    await leave(tx, channel, member, input.reason, caller)
    return viewChannel(tx, caller, channel)
  }),

  'channels.topic': writes(async (tx, caller, { channel: name, topic }) => {
    const channel = await getChannel(tx, name)
    if (topic === undefined) return viewChannel(tx, caller, channel)
    if (caller.role === 'guest' && !runs(caller, channel)) {
      throw new BullpenError('forbidden', 'A guest can set the topic only of a channel that it made.')
    }
    await tx.db
      .updateTable('channels')
      .set({ topic, topic_by: caller.name, topic_at: tx.now })
      .where('id', '=', channel.id)
      .execute()
    tx.emit({ type: 'channel.topic', channel: channel.name, topic, by: caller.name, byId: caller.id }, TEAM)
    return viewChannel(tx, caller, channel)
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

  'threads.list': reads(async (scope, caller, input) => {
    let query = selectThreads(scope).where(visibleChannels(caller)).orderBy('threads.id', 'desc').limit(input.limit)
    if (input.in) {
      const conversation = await readable(scope, caller, input.in)
      if (!conversation) return []
      query = query.where('threads.channel_id', '=', conversation.channel.id)
    }
    if (input.before) query = query.where('threads.id', '<', threadId.parse(input.before))
    if (input.tag) query = query.where('threads.id', 'in', threadsTagged(scope, input.tag))
    return viewThreads(scope, query)
  }),

  'threads.update': writes(async (tx, caller, { id, title, tags }) => {
    const thread = threadId.parse(id)
    const { channel } = await writable(tx, caller, id)
    if (!title && !tags) throw new BullpenError('invalid_input', 'Give a title or tags to change.')
    if (title) await rename(tx, thread, title)
    if (tags) await setTags(tx, thread, tags)
    return announceThread(tx, thread, channel)
  }),

  'projects.list': reads(({ db }) => db.selectFrom('projects').select(['name', 'root']).orderBy('seq').execute()),
  'projects.ensure': writes((tx, caller, { root, name }) => ensureProject(tx, caller, root, name)),
} satisfies Partial<Handlers>

function selectChannels({ db }: Scope, member: Pick<Caller, 'id'>) {
  return db
    .selectFrom('channels')
    .leftJoin('memberships', (on) => on.onRef('channel_id', '=', 'channels.id').on('member_id', '=', member.id))
    .select(['id', 'name', 'topic', 'topic_by', 'topic_at', 'channels.created_at', 'wake'])
    .select(sql<number>`(select count(*) from memberships where channel_id = channels.id)`.as('size'))
    .where('name', 'is not', null)
    .orderBy('key')
    .$narrowType<{ name: string }>()
}

type Joined = Awaited<ReturnType<ReturnType<typeof selectChannels>['execute']>>[number]

function toChannel({ topic_by, topic_at, created_at, ...row }: Joined): Channel {
  const topicSet = topic_by === null ? null : { by: topic_by, at: isoTime(topic_at ?? 0) }
  return { ...row, topicSet, createdAt: isoTime(created_at), joined: row.wake !== null }
}

async function viewChannel(scope: Scope, member: Pick<Caller, 'id'>, { id }: NamedChannel): Promise<Channel> {
  return toChannel(await selectChannels(scope, member).where('id', '=', id).executeTakeFirstOrThrow())
}
