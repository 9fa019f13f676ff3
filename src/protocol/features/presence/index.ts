import { z } from 'zod'
import { by, event, who } from '../../core/event.ts'
import { Address, ChannelName, Id, Limit, Line, MemberRef, Text, Time } from '../../core/fields.ts'
import { Done, operation, quick, TEAM, TEAM_AND_GUESTS } from '../../core/operation.ts'
import { Member, Message } from '../../core/records.ts'
import { ClientTags } from '../irc/form.ts'

export const Profile = Member.extend({
  away: z.string().nullable().describe("Why it may not answer at once: a person's own words, or an agent's status"),
  status: z.string().nullable().describe("An agent's status"),
  operator: z.boolean().describe('Whether it runs the channel that was asked about'),
  channels: z.array(z.string()).describe('Given when one member is asked about'),
  runs: z.array(z.string()).describe('Those of them that it runs'),
})
export type Profile = z.infer<typeof Profile>

const Point = Id.describe('A message id, or a time')

/** What a live chat client needs beyond sending and reading. */
export const operations = {
  'members.password': operation(
    'Set a password for signing in over IRC: your own or, as an owner, any',
    TEAM,
    { name: MemberRef, password: Text.min(1).max(1000) },
    Done,
  ),
  'members.away': operation(
    'Say that you are away, or with null that you are back',
    TEAM_AND_GUESTS,
    { text: Line.nullable() },
    Done,
  ),
  'members.profiles': quick(
    "Describe one member, a channel's, or all",
    TEAM_AND_GUESTS,
    { name: MemberRef.optional(), channel: ChannelName.optional() },
    z.array(Profile),
  ),
  'channels.invite': operation(
    'Ask a member to join a channel',
    TEAM_AND_GUESTS,
    { channel: ChannelName, member: MemberRef },
    Done,
  ),
  'signals.send': operation(
    'Tell those who are connected something that is no message and wakes nobody, such as that you are typing',
    TEAM_AND_GUESTS,
    { to: Address, tags: ClientTags, ctcp: Line.optional(), reply: z.boolean().default(false) },
    Done,
  ),
  'conversations.list': quick(
    'List your channels and DMs with their last message and how far you have read',
    TEAM_AND_GUESTS,
    {},
    z.array(
      z.object({ in: z.string(), readThrough: z.string(), last: z.object({ id: z.string(), at: Time }).nullable() }),
    ),
  ),
  'conversations.history': operation(
    'Read a channel or DM with its threads in line, oldest first, marking nothing. The bounds are left out',
    TEAM_AND_GUESTS,
    {
      in: Address,
      after: Point.optional(),
      before: Point.optional().describe('If it is the earlier of the two, they swap and the newest are given'),
      around: Point.optional(),
      newest: z.boolean().default(false).describe('Which end to keep if there are too many'),
      limit: Limit.default(50),
    },
    z.array(Message),
  ),
  'conversations.mark': operation(
    'Mark a channel or DM, with its threads, as read through a point; with none, only say how far it is',
    TEAM_AND_GUESTS,
    { in: Address, through: Point.optional() },
    z.object({ at: Time.nullable() }),
  ),
}

export const events = [
  event('member.away', { memberId: z.string() }),
  event('guest.left', { ...who, channels: z.array(z.string()), reason: z.string() }),
  event('channel.invited', { channel: z.string(), ...who, ...by }),
  event('signal.sent', {
    ...who,
    to: z.string(),
    tags: z.record(z.string(), z.string()),
    ctcp: z.string().nullable(),
    reply: z.boolean(),
  }),
  event('marker.moved', { memberId: z.string(), in: z.string() }),
]
