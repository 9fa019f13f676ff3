import { BullpenError } from '../../../protocol/core/errors.ts'
import type { Rights } from '../../../protocol/core/fields.ts'
import { prepared } from '../../../store/prepared.ts'
import type { DeliveryRow, MessageRow, TurnRow } from '../../../store/schema.ts'
import { TAKEN } from '../deliveries/life.ts'
import { deliveriesTo, openDeliveries } from '../deliveries/records.ts'
import { nextHop } from '../deliveries/wake-rules.ts'
import { hostOf } from '../hosts/holder.ts'
import { terminalKindOf } from '../hosts/terminals.ts'
import type { Lineage } from '../message-types.ts'
import type { Caller, Scope } from '../scope.ts'
import { lastTurn } from './records.ts'

export interface Origin extends Lineage {
  rights: Rights
}

export function originIn(turn: TurnRow): Origin {
  return { hop: turn.hop, chain: turn.chain, turnId: turn.id, rights: turn.rights }
}

const takenBy = prepared((db, { id }: Pick<Caller, 'id'>) => openDeliveries({ db }, id, TAKEN))

/** The hop and rights of what a member sends now. */
export async function originOf(scope: Scope, sender: Caller, repliesTo: MessageRow | undefined): Promise<Origin> {
  if (sender.kind !== 'agent') return { hop: 0, rights: 'write' }

  const hostless = () => Promise.all([takenBy(scope.db, sender), lastAcked(scope, sender.id)])
  const [turn, early] = await Promise.all([lastTurn(scope, sender.id), sender.viaSession ? undefined : hostless()])
  if (turn?.ended_at === null) return originIn(turn)
  // Between recorded turns a terminal acts on its person's prompt, which is hop 0.
  if (sender.viaSession && terminalKindOf(await hostOf(scope, sender.id))) return { hop: 1, rights: 'write' }
  // Any other session that speaks between turns is still acting on the last one.
  if (turn && sender.viaSession) return originIn(turn)

  // An agent with no host has no turns. What it has claimed, replies to or just acked stands in for one.
  const [claimed, recent] = early ?? (await hostless())
  const rights = claimed.every((delivery) => delivery.rights === 'write') ? 'write' : 'read'
  if (claimed.length > 0) return { ...(await lineageAfter(scope, claimed)), rights }
  if (repliesTo) {
    const wasAskedToWrite = repliesTo.intent === 'task'
    return { hop: repliesTo.hop + 1, chain: repliesTo.chain, rights: wasAskedToWrite ? 'write' : 'read' }
  }
  return recent ? { ...(await lineageAfter(scope, [recent])), rights } : { hop: 1, rights }
}

/** The hop and chain of what is sent in response to these deliveries, of which there is at least one. */
export async function lineageAfter({ db }: Scope, deliveries: DeliveryRow[]): Promise<{ hop: number; chain: number }> {
  const ids = deliveries.map((delivery) => delivery.id)
  const rows = await db
    .selectFrom('deliveries')
    .innerJoin('messages', 'messages.seq', 'deliveries.message_seq')
    .innerJoin('members', 'members.id', 'messages.author_id')
    .select(['deliveries.hop', 'messages.chain', 'members.kind'])
    .where('deliveries.id', 'in', ids)
    .orderBy('deliveries.hop')
    .orderBy('deliveries.id')
    .execute()
  const handled = rows.map(({ hop, chain, kind }) => ({ hop, chain, fromHuman: kind === 'human' }))
  const source = handled.findLast(({ fromHuman }) => fromHuman) ?? handled.at(-1)
  return { hop: nextHop(handled), chain: source?.chain ?? 0 }
}

const ackedLast = prepared((db, { memberId }: { memberId: string }) =>
  deliveriesTo({ db }, memberId)
    .where('state', '=', 'acked')
    .where('cause', '!=', 'answer')
    .orderBy('id', 'desc')
    .limit(1),
)

async function lastAcked({ db, now, settings }: Scope, memberId: string): Promise<DeliveryRow | undefined> {
  const [row] = await ackedLast(db, { memberId })
  return row && now - row.created_at < settings.followUpMinutes * 60_000 ? row : undefined
}

/** For what every fresh context is told: a question, which a guest may ask, cannot change that. */
export async function assertMayChange(scope: Scope, caller: Caller, deed: string): Promise<void> {
  if ((await originOf(scope, caller, undefined)).rights === 'write') return
  throw new BullpenError('forbidden', `${deed} needs a turn that may change things: a task.`, 'Say what you would do.')
}
