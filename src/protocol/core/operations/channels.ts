import { z } from 'zod'
import { Address, ChannelName, Id, Limit, Line, MemberRef, Tag, Text, WakePolicy } from '../fields.ts'
import { OWNERS, operation, quick, TEAM, TEAM_AND_GUESTS } from '../operation.ts'
import { Channel, Member, Project, Thread } from '../records.ts'

const channel = ChannelName

export const Title = Line.min(1)
export const Tags = z.array(Tag).max(16)

export const channelOperations = {
  'channels.list': quick('List channels', TEAM_AND_GUESTS, {}, z.array(Channel)),
  'channels.join': operation(
    'Join a channel, creating it if needed, or change your wake policy there. Owners can do so for others',
    TEAM_AND_GUESTS,
    { channel, member: MemberRef.optional(), wake: WakePolicy.optional() },
    Channel,
  ),
  'channels.leave': operation('Leave a channel', TEAM_AND_GUESTS, { channel, reason: Line.optional() }, Channel),
  'channels.kick': operation(
    'Remove a member from a channel, as its creator or an owner',
    TEAM_AND_GUESTS,
    { channel, member: MemberRef, reason: Line.optional() },
    Channel,
  ),
  'channels.topic': operation(
    "Read or set a channel's topic",
    TEAM_AND_GUESTS,
    { channel, topic: Line.optional() },
    Channel,
  ),
  'channels.who': quick(
    "List a channel's members",
    TEAM_AND_GUESTS,
    { channel },
    z.array(Member.extend({ wake: WakePolicy })),
  ),
  'threads.list': quick(
    'List threads, newest first',
    TEAM_AND_GUESTS,
    { in: Address.optional(), tag: Tag.optional(), before: Id.optional(), limit: Limit.default(50) },
    z.array(Thread),
  ),
  'threads.update': operation(
    "Change a thread's title or tags",
    TEAM,
    { id: Id, title: Title.optional(), tags: Tags.optional() },
    Thread,
  ),
  'projects.list': quick(
    'List the projects, oldest first',
    TEAM,
    {},
    z.array(Project.pick({ name: true, root: true })),
  ),
  'projects.ensure': operation(
    'Find the project at a directory, or give it a free name and a channel',
    OWNERS,
    { root: Text.min(1), name: Id },
    Project,
  ),
}
