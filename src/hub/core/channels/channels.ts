import { BullpenError } from '../../../protocol/core/errors.ts'
import type { WakePolicy } from '../../../protocol/core/fields.ts'
import { nameKey, suggest } from '../../../protocol/core/names.ts'
import { prepared } from '../../../store/prepared.ts'
import type { ChannelRow, MemberRow } from '../../../store/schema.ts'
import { audienceOf, OWNERS, TEAM } from '../audience.ts'
import { randomId } from '../ids.ts'
import type { Scope, Tx } from '../scope.ts'

export type NamedChannel = ChannelRow & { name: string }

const channelByKey = prepared((db, { key }: { key: string }) =>
  db.selectFrom('channels').selectAll().where('key', '=', key),
)

export async function findChannel({ db }: Scope, name: string): Promise<NamedChannel | undefined> {
  return (await channelByKey(db, { key: nameKey(name) }))[0] as NamedChannel | undefined
}

export async function getChannel(scope: Scope, name: string): Promise<NamedChannel> {
  const channel = await findChannel(scope, name)
  if (channel) return channel
  const rows = await scope.db.selectFrom('channels').select('name').where('name', 'is not', null).execute()
  const names = rows.flatMap((row) => row.name ?? [])
  const hint = suggest(name, names) ?? `Joining creates it: \`bullpen channel join '${name}'\`.`
  throw new BullpenError('not_found', `No channel named "${name}".`, hint)
}

export async function ensureChannel(tx: Tx, name: string, creator?: MemberRow): Promise<NamedChannel> {
  const existing = await findChannel(tx, name)
  if (existing) return existing
  const channel = { ...blankChannel(tx), key: nameKey(name), name, audience: TEAM, created_by: creator?.id ?? null }
  await tx.db.insertInto('channels').values(channel).execute()
  tx.emit({ type: 'channel.created', channel: name }, TEAM)
  return channel
}

export function runs(member: MemberRow, channel: ChannelRow): boolean {
  return member.role === 'owner' || member.id === channel.created_by
}

function blankChannel(tx: Tx) {
  return {
    id: randomId('c'),
    name: null,
    topic: '',
    topic_by: null,
    topic_at: null,
    dm_a: null,
    dm_b: null,
    created_by: null,
    created_at: tx.now,
  }
}

function dmKey(a: MemberRow, b: MemberRow): string {
  return [a.id, b.id].sort().join(' ')
}

export async function findDm({ db }: Scope, a: MemberRow, b: MemberRow): Promise<ChannelRow | undefined> {
  return (await channelByKey(db, { key: dmKey(a, b) }))[0]
}

export async function ensureDm(tx: Tx, a: MemberRow, b: MemberRow): Promise<ChannelRow> {
  const existing = await findDm(tx, a, b)
  if (existing) return existing
  const betweenAgents = a.kind !== 'human' && b.kind !== 'human'
  const audience = audienceOf(a.id, b.id, betweenAgents ? OWNERS : undefined)
  const channel = { ...blankChannel(tx), key: dmKey(a, b), dm_a: a.id, dm_b: b.id, audience }
  await tx.db.insertInto('channels').values(channel).execute()
  for (const member of [a, b]) await startCursor(tx, member.id, channel.id, 0, tx.nextSeq())
  return channel
}

/** Unread messages are counted from here on, unless the member has read this conversation before. */
export async function startCursor(tx: Tx, memberId: string, channelId: string, thread: number, seq: number) {
  await tx.db
    .insertInto('cursors')
    .values({ member_id: memberId, channel_id: channelId, thread_id: thread, seq })
    .onConflict((conflict) => conflict.doNothing())
    .execute()
}

export async function wakePolicy({ db }: Scope, channelId: string, memberId: string): Promise<WakePolicy | undefined> {
  const row = await db
    .selectFrom('memberships')
    .select('wake')
    .where('channel_id', '=', channelId)
    .where('member_id', '=', memberId)
    .executeTakeFirst()
  return row?.wake
}

export async function join(tx: Tx, channel: NamedChannel, member: MemberRow, policy?: WakePolicy): Promise<void> {
  const before = await wakePolicy(tx, channel.id, member.id)
  const wake = policy ?? before ?? 'mentions'
  if (wake === before) return
  await tx.db
    .insertInto('memberships')
    .values({ channel_id: channel.id, member_id: member.id, wake })
    .onConflict((conflict) => conflict.columns(['channel_id', 'member_id']).doUpdateSet({ wake }))
    .execute()
  const seq = tx.nextSeq()
  await startCursor(tx, member.id, channel.id, 0, seq)
  const type = before ? 'channel.policy' : 'channel.joined'
  tx.emit({ type, channel: channel.name, memberId: member.id, member: member.name, wake }, TEAM, seq)
}

/** With `by`, it is a kick. */
export async function leave(
  tx: Tx,
  channel: NamedChannel,
  member: MemberRow,
  reason?: string,
  by?: MemberRow,
): Promise<void> {
  const { numDeletedRows } = await tx.db
    .deleteFrom('memberships')
    .where('channel_id', '=', channel.id)
    .where('member_id', '=', member.id)
    .executeTakeFirstOrThrow()
  if (numDeletedRows === 0n) throw new BullpenError('conflict', `${member.name} is not in ${channel.name}.`)
  const who = { channel: channel.name, memberId: member.id, member: member.name, reason: reason ?? null }
  tx.emit(by ? { type: 'channel.kicked', ...who, by: by.name, byId: by.id } : { type: 'channel.left', ...who }, TEAM)
}

export function channelsOf({ db }: Scope, memberId: string): Promise<NamedChannel[]> {
  return db
    .selectFrom('channels')
    .innerJoin('memberships', 'memberships.channel_id', 'channels.id')
    .selectAll('channels')
    .where('member_id', '=', memberId)
    .orderBy('channels.key')
    .$narrowType<{ name: string }>()
    .execute()
}
