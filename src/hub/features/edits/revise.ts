import { Quotations } from '../../../lib/quotations.ts'
import { BullpenError } from '../../../protocol/core/errors.ts'
import { DELETED } from '../../../protocol/core/records.ts'
import type { Revised } from '../../../protocol/features/edits/index.ts'
import type { Parsed } from '../../../protocol/operations.ts'
import { exactlyAt } from '../../core/channels/conversations.ts'
import { type Erasure, erasureOf, finishErasure } from '../../core/erasure.ts'
import { eraseCopies } from '../../core/feature.ts'
import { messageId } from '../../core/ids.ts'
import { asStored, getMessage, type JoinedMessage, messageRow, toMessage } from '../../core/messages/records.ts'
import { updateIndex } from '../../core/messages/search.ts'
import { assertSmallEnough } from '../../core/operations/send.ts'
import type { Call, Caller, Scope, Tx } from '../../core/scope.ts'
import { assertMayChange } from '../../core/turns/origin.ts'
import { correct } from './corrections.ts'
import { readdress, withdrawDeleted } from './deliveries.ts'
import { announce, eraseFromOthers, retitle, rewrite } from './messages.ts'
import { readersOf, wasCommand } from './readers.ts'
import { erasedWords } from './words.ts'

const EMPTIED = { text: DELETED, details: null, action: null, artifacts: null, attachments: null, gateway_fields: null }

export function editMessage(call: Call, { id, text }: Parsed<'messages.edit'>): Promise<Revised> {
  return revise(call, id, asStored({ text, author: call.caller, kind: 'message' }).text)
}

export function deleteMessage(call: Call, { id }: Parsed<'messages.delete'>): Promise<Revised> {
  return revise(call, id, undefined)
}

/** With no `text`, the message is deleted. A repeat changes nothing, but clears the store's files again. */
async function revise(call: Call, id: string, text: string | undefined): Promise<Revised> {
  const { caller } = call
  await revisable(call.read(), caller, id, text)
  await updateIndex(call)
  const { seq, readers, remains, warnings, later } = await call.write(async (tx) => {
    const was = await revisable(tx, caller, id, text)
    const readers = await readersOf(tx, was)
    const isRepeat = text === undefined ? was.deleted_at !== null : text === was.text
    const done = isRepeat ? { remains: [], warnings: [], later: [] } : await change(tx, caller, was, text, readers)
    return { seq: was.seq, readers, ...done }
  })
  const seenBy = readers.map(({ name }) => name)
  return {
    ...toMessage(await messageRow(call.read(), seq)),
    seenBy,
    remains: [...keptBy(seenBy), ...remains, ...(await finishErasure(call, { later }))],
    warnings,
  }
}

function keptBy(names: string[]): string[] {
  if (names.length === 0) return []
  const places = "context, harness's transcript, model provider's logs, and any file or memory written from it"
  return [`Already seen by ${names.join(', ')}. It stays in each one's ${places}.`]
}

async function change(tx: Tx, by: Caller, was: JoinedMessage, text: string | undefined, agents: { id: string }[]) {
  const deleted = text === undefined
  const readers = agents.map(({ id }) => id)
  const { quotations, holders } = await erasedWords(tx, was, text)
  const erasure = erasureOf(quotations, { since: await firstSaid(tx, was), message: was, deleted, by, readers })

  await rewrite(tx, was.seq, deleted ? { ...EMPTIED, deleted_at: tx.now } : { text, edited_at: tx.now })
  await retitle(tx, was, text ?? DELETED, erasure)
  await announce(tx, was.seq, by)
  const remains = [...(await eraseFromOthers(tx, was, holders, erasure, by)), ...(await eraseCopies(tx, erasure))]
  for (const id of readers) if (id !== by.id) await correct(tx, id, was.seq)
  if (deleted) await withdrawDeleted(tx, was, by)
  return { remains, warnings: deleted ? [] : await readdress(tx, by, was, text), later: erasure.later }
}

/** Empties a message that has had its time. What quoted it goes when its own time comes, and nobody is told. */
export async function expireMessage(tx: Tx, seq: number): Promise<void> {
  const was = await messageRow(tx, seq)
  const facts = { since: { seq, at: was.created_at }, message: was, deleted: true, readers: [] }
  const erasure = erasureOf(new Quotations({ parts: [] }), facts)
  await rewrite(tx, seq, { ...EMPTIED, deleted_at: tx.now })
  await retitle(tx, was, DELETED, erasure)
  await eraseCopies(tx, erasure)
  await withdrawDeleted(tx, was)
}

/** An agent's words show in its activity from the start of the turn in which it says them. */
async function firstSaid({ db }: Scope, was: JoinedMessage): Promise<Erasure['since']> {
  const turns = db.selectFrom('turns').select(['id as seq', 'started_at as at']).where('member_id', '=', was.author_id)
  const turn = await turns.where('id', '<', was.seq).orderBy('id', 'desc').limit(1).executeTakeFirst()
  return turn ?? { seq: was.seq, at: was.created_at }
}

async function revisable(scope: Scope, caller: Caller, id: string, text: string | undefined): Promise<JoinedMessage> {
  const was = await getMessage(scope, caller, id)
  const isOwn = was.author_id === caller.id && was.kind !== 'notice'
  await assertMayChange(scope, caller, 'Changing a message')
  if (text === undefined) {
    if (isOwn || caller.role === 'owner') return was
    throw new BullpenError('forbidden', `Only its author or an owner can delete ${id}.`)
  }
  const instead = `Send a new message, or erase this one: \`bullpen message delete ${messageId.format(was.seq)}\`.`
  if (!isOwn)
    throw new BullpenError('forbidden', `Only its author can edit ${id}.`, caller.role === 'owner' ? instead : null)
  if (was.deleted_at !== null) throw new BullpenError('conflict', `${id} has been deleted.`, 'Send a new message.')
  if ((await exactlyAt(scope, was)).lock === 'decided')
    throw new BullpenError(
      'conflict',
      `${id} is in a decided thread, whose text stays fixed.`,
      'Split the thread to revisit it.',
    )
  if (await wasCommand(scope, was))
    throw new BullpenError('conflict', `${id} was a command or an answer to a request, and has been acted on.`, instead)
  const artifacts = JSON.parse(was.artifacts ?? '[]') as string[]
  assertSmallEnough({ text, details: was.details ?? '', action: was.action ?? '', artifacts })
  return was
}
