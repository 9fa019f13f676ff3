import { BullpenError } from '../../../protocol/core/errors.ts'
import type { HarnessName, Rights } from '../../../protocol/core/fields.ts'
import { HUB_NAME } from '../../../protocol/core/names.ts'
import type { Handoff } from '../../../protocol/features/handoffs/handoff.ts'
import type { ChannelRow, MemberRow, TurnRow } from '../../../store/schema.ts'
import { conversationAt, takesPart } from '../../core/channels/conversations.ts'
import { openThread } from '../../core/channels/threads.ts'
import { createDeliveries } from '../../core/deliveries/create.ts'
import { asksOf } from '../../core/deliveries/records.ts'
import { getMember, viewMember } from '../../core/members.ts'
import { insertMessage } from '../../core/messages/records.ts'
import type { Caller, Scope, Tx } from '../../core/scope.ts'
import { lastTurn } from '../../core/turns/records.ts'
import { workplaceOf } from '../../core/turns/workplace.ts'
import { engagementOf } from '../workflows/availability.ts'
import { holdInbox, pastHopLimit } from './inbox.ts'
import { announceHandoff, selectHandoffs, underWay, viewHandoff } from './records.ts'
import { handOver } from './succession.ts'
import type { HandoffRow } from './tables.ts'

interface Plan {
  from: MemberRow
  to: MemberRow
  harness: HarnessName | null
  why: string
}

/** Opens the handoff's thread and asks the agent to write into it. One with no live session is not asked. */
export async function openHandoff(tx: Tx, caller: Caller, { from, to, harness, why }: Plan): Promise<Handoff> {
  const isOwnDoing = caller.id === from.id
  const turn = await lastTurn(tx, from.id)
  const own = await stillLeaving(tx, from)
  if (own && isOwnDoing) return viewHandoff(tx, own)
  // Two agents that handed off to each other would both be stopped.
  const blocking = own ?? (await stillLeaving(tx, to))
  if (blocking) throw alreadyUnderWay(await viewHandoff(tx, blocking))
  for (const member of [from, to]) await assertInNoWorkflow(tx, member)
  if (isOwnDoing && (await isTakingOver(tx, turn))) {
    throw new BullpenError('conflict', `${from.name} has only just taken over, and cannot hand off again in that turn.`)
  }

  const channel = await placeFor(tx, from, to, turn)
  const author = await getMember(tx, HUB_NAME)
  const conversation = await openThread(tx, author, channel, { title: `Handoff of ${from.name}`, tags: ['handoff'] })
  const successor = to.id === from.id ? `a fresh session${harness ? ` on ${harness}` : ''}` : to.name
  const request = await insertMessage(tx, {
    ...{ author, conversation, opensThread: true, kind: 'notice', intent: 'fyi' },
    text: `${from.name} is handing off to ${successor}, because ${why}`,
    lineage: isOwnDoing && turn ? { hop: turn.hop, chain: turn.chain } : { hop: 0 },
  })
  const row: HandoffRow = {
    id: tx.nextSeq(),
    from_id: from.id,
    to_id: to.id,
    harness,
    rights: await rightsAfter(tx, from, turn, isOwnDoing),
    channel_id: channel.id,
    thread_id: conversation.thread,
    request_seq: request.seq,
    briefing_seq: null,
    state: 'writing',
    call_id: null,
    due_at: tx.now + Math.ceil(tx.settings.handoffMinutes * 60_000),
    created_at: tx.now,
  }
  await tx.db.insertInto('handoffs').values(row).execute()
  if ((await viewMember(tx, from.id)).presence !== 'live') return handOver(tx, row, { startStopped: true })

  await createDeliveries(tx, request, conversation, [
    pastHopLimit({ member: from, cause: 'hand-over', intent: 'question', rights: 'read', asked: true }),
  ])
  await holdInbox(tx, from.id, request.seq)
  return announceHandoff(tx, row)
}

/** The handoff that holds this agent's inbox. */
async function stillLeaving(scope: Scope, { id }: MemberRow): Promise<HandoffRow | undefined> {
  const rows = await underWay(scope).where('from_id', '=', id).execute()
  return rows.find(({ state, to_id }) => state === 'writing' || to_id === id)
}

/** A successor's first turn would change files outside any step of the workflow, and so behind its checks. */
async function assertInNoWorkflow(scope: Scope, { id, name }: MemberRow): Promise<void> {
  const engagement = await engagementOf(scope, id)
  if (!engagement) return
  const message = `${name} is working for ${engagement.workflow_id}, and takes part in no handoff until that ends.`
  throw new BullpenError('conflict', message, `\`bullpen compact ${name}\` makes room in its context.`)
}

/** Without this check, a threshold that a fresh context is already over would hand off for ever. */
async function isTakingOver(scope: Scope, turn: TurnRow | undefined): Promise<boolean> {
  if (!turn?.thread_id) return false
  const handoff = await selectHandoffs(scope).where('thread_id', '=', turn.thread_id).executeTakeFirst()
  return handoff !== undefined && asksOf(turn).includes(handoff.request_seq)
}

/** Where the agent last worked, even if that is a DM, as long as its successor can read it. */
async function placeFor(scope: Scope, from: MemberRow, to: MemberRow, turn: TurnRow | undefined): Promise<ChannelRow> {
  const last = turn && (await conversationAt(scope, turn)).channel
  return last && takesPart(to.id, last) ? last : workplaceOf(scope, from)
}

/**
 * The successor may change files if the agent last could. A claimed task counts only when an owner asks: a read-only
 * turn can claim one, and must not gain rights by handing off.
 */
async function rightsAfter(
  { db }: Scope,
  from: MemberRow,
  turn: TurnRow | undefined,
  isOwnDoing: boolean,
): Promise<Rights> {
  if (turn?.rights === 'write') return 'write'
  if (isOwnDoing) return 'read'
  const owned = db.selectFrom('tasks').select('id').where('owner_id', '=', from.id).where('state', '=', 'claimed')
  return (await owned.where('rights', '=', 'write').where('managed', '=', 0).executeTakeFirst()) ? 'write' : 'read'
}

function alreadyUnderWay({ from, to, threadId, waitingFor }: Handoff): BullpenError {
  const message = `${from} is already handing off${to === from ? '' : ` to ${to}`}, in ${threadId}.`
  return new BullpenError('conflict', message, waitingFor && `Its state: ${waitingFor}.`)
}
