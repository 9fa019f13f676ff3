import { BullpenError } from '../../../protocol/core/errors.ts'
import { prepared } from '../../../store/prepared.ts'
import type { ChannelRow, Db, MemberRow } from '../../../store/schema.ts'
import { maySee } from '../audience.ts'
import { threadId } from '../ids.ts'
import { findMember, getActiveMember, getMember, isMachinery, suggestMember } from '../members.ts'
import type { Conversation, Placed } from '../message-types.ts'
import type { Scope, Tx } from '../scope.ts'
import { ensureDm, findChannel, findDm, getChannel } from './channels.ts'

export function placeOf({ channel, thread }: Conversation): Placed {
  return { channel_id: channel.id, thread_id: thread }
}

export function samePlace(a: Placed, b: Placed): boolean {
  return a.channel_id === b.channel_id && a.thread_id === b.thread_id
}

/**
 * Where what is meant for this place goes now. A thread can be locked while a turn in it runs, so its answers and
 * notices go to the main line instead of being refused.
 */
export async function conversationAt(scope: Scope, place: Placed): Promise<Conversation> {
  const conversation = await exactlyAt(scope, place)
  return conversation.lock ? { channel: conversation.channel, thread: null } : conversation
}

export async function exactlyAt({ db }: Scope, place: Placed): Promise<Conversation> {
  const inThread = place.thread_id === null ? undefined : await findThread(db, place.thread_id)
  if (inThread) return inThread
  const [channel] = await channelById(db, { id: place.channel_id })
  if (!channel) throw new Error(`No channel has the id ${place.channel_id}.`)
  return { channel, thread: null }
}

const channelById = prepared((db, { id }: { id: string }) => db.selectFrom('channels').selectAll().where('id', '=', id))

const threadsChannel = prepared((db, { thread }: { thread: number }) =>
  db
    .selectFrom('threads')
    .innerJoin('channels', 'channels.id', 'threads.channel_id')
    .selectAll('channels')
    .select('threads.state')
    .where('threads.id', '=', thread),
)

async function findThread(db: Db, thread: number): Promise<Conversation | undefined> {
  const [row] = await threadsChannel(db, { thread })
  if (!row) return undefined
  const { state, ...channel } = row
  return { channel, thread, lock: state === 'open' ? undefined : state }
}

/** A thread that the viewer may not see does not exist for them. */
export async function getThread({ db }: Scope, viewer: MemberRow, id: string) {
  const thread = threadId.parse(id)
  const conversation = await findThread(db, thread)
  if (!conversation || !maySee(viewer, conversation.channel.audience)) throw threadId.missing(id)
  return { ...conversation, thread }
}

export function assertOpen(conversation: Conversation): Conversation {
  const { thread, lock } = conversation
  if (!lock || thread === null) return conversation
  const id = threadId.format(thread)
  if (lock === 'closed') {
    throw new BullpenError('conflict', `Thread ${id} is closed.`, `Reopen it: \`bullpen thread reopen ${id}\`.`)
  }
  const hint = `To revisit the decision, split the thread: \`bullpen split ${id} TEXT\`.`
  throw new BullpenError('conflict', `Thread ${id} is decided, and locked for good.`, hint)
}

/** The conversation that `viewer` means by an address, or undefined for a DM in which nothing has been said. */
export async function readable(scope: Scope, viewer: MemberRow, address: string): Promise<Conversation | undefined> {
  if (!address.startsWith('@')) return channelOrThread(scope, viewer, address)
  const [first = '', second] = address.split(',')
  const other = second ? await getMember(scope, second) : viewer
  const channel = await findDm(scope, await getMember(scope, first), other)
  if (!channel || maySee(viewer, channel.audience)) return channel && { channel, thread: null }
  throw new BullpenError('forbidden', 'A DM is for its two members; owners can read only those between agents.')
}

export async function writable(tx: Tx, author: MemberRow, address: string): Promise<Conversation> {
  return assertOpen(await addressed(tx, author, address))
}

/** The conversation that `author` means to post in, which may be locked. */
export async function addressed(tx: Tx, author: MemberRow, address: string): Promise<Conversation> {
  if (!address.startsWith('@')) return assertMayPost(author, await channelOrThread(tx, author, address))
  const peer = await getActiveMember(tx, address)
  if (peer.id === author.id) throw new BullpenError('invalid_input', 'A DM needs another member; that is you.')
  // The hub offers grants to a person in a DM, and takes the answer there.
  const mayBeAnswer = author.kind === 'human' && isMachinery(peer) && (await findDm(tx, author, peer))
  if (isMachinery(peer) && !mayBeAnswer) throw readsNoMessages(peer)
  return { channel: await ensureDm(tx, author, peer), thread: null }
}

export function readsNoMessages({ name }: MemberRow): BullpenError {
  return new BullpenError('invalid_input', `${name} is part of Bullpen and reads no messages.`)
}

export function assertMayPost(author: MemberRow, conversation: Conversation): Conversation {
  if (takesPart(author.id, conversation.channel)) return conversation
  throw new BullpenError('forbidden', 'Only its two members can post in a DM.')
}

/** Channels are open to the whole team; a DM has its two members. */
export function takesPart(memberId: string, channel: ChannelRow): boolean {
  return channel.name !== null || channel.dm_a === memberId || channel.dm_b === memberId
}

export function dmPeerId(channel: ChannelRow, memberId: string): string | null {
  return channel.dm_a === memberId ? channel.dm_b : channel.dm_a
}

/** How a member names a conversation. */
export async function addressFor(scope: Scope, memberId: string, { channel, thread }: Conversation): Promise<string> {
  if (thread !== null) return threadId.format(thread)
  return channel.name ?? `@${(await getMember(scope, dmPeerId(channel, memberId) ?? '')).name}`
}

async function channelOrThread(scope: Scope, viewer: MemberRow, address: string): Promise<Conversation> {
  if (address.startsWith('#')) return { channel: await getChannel(scope, address), thread: null }
  if (!threadId.matches(address)) throw await notAnAddress(scope, address)
  return getThread(scope, viewer, address)
}

async function notAnAddress(scope: Scope, text: string): Promise<BullpenError> {
  const member = await findMember(scope, text)
  const meant = member ? `@${member.name}` : (await findChannel(scope, `#${text}`))?.name
  const hint = meant ? `Did you mean "${meant}"?` : await suggestMember(scope, text)
  return new BullpenError('not_found', `"${text}" is not a #channel, an @member or a thread id.`, hint)
}
