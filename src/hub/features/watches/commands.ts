import { clip } from '../../../lib/text.ts'
import { explain, onCode } from '../../../protocol/core/errors.ts'
import { nameKey } from '../../../protocol/core/names.ts'
import { type Subject, spelt } from '../../../protocol/features/watches/watch.ts'
import type { MemberRow } from '../../../store/schema.ts'
import { conversationAt, dmPeerId } from '../../core/channels/conversations.ts'
import { post } from '../../core/deliveries/post.ts'
import { getMember } from '../../core/members.ts'
import type { Posted } from '../../core/message-types.ts'
import type { Tx } from '../../core/scope.ts'
import { commanded, setupOf } from './dispatchers.ts'
import { type Command, help, parseCommands } from './grammar.ts'
import {
  addWatch,
  assertMayDrop,
  channelsOf,
  destinations,
  findWatch,
  removeWatch,
  updateWatch,
  watchesOf,
} from './records.ts'
import { clearInbox } from './report.ts'
import type { DispatcherRow, WatchRow } from './tables.ts'

const REPLY_CHARACTERS = 50_000

/** Carries out a member's commands and gives the reply. Whatever is refused is refused before any is carried out. */
export async function obey(tx: Tx, member: MemberRow, project: string, text: string): Promise<string> {
  const dispatcher = await commanded(tx, member, project)
  const commands = parseCommands(text, setupOf(dispatcher))
  for (const command of commands) {
    const isDrop = command.verb === 'unwatch' && command.channels.length === 0
    const watch = isDrop && (await findWatch(tx, project, command.subject))
    if (watch) assertMayDrop(member, watch)
  }
  const replies = []
  for (const command of commands) replies.push(await carryOut(tx, dispatcher, member, command))
  return replies.join('\n') || help(setupOf(dispatcher))
}

/** If a DM is to a dispatcher, it is answered in the transaction that stores it. */
export async function answerIfCommand(tx: Tx, author: MemberRow, _input: unknown, posted: Posted): Promise<Posted> {
  const { message, wakes } = posted
  if (!wakes.some(({ member }) => member.kind === 'service')) return posted
  const conversation = await conversationAt(tx, message)
  const peerId = dmPeerId(conversation.channel, author.id) ?? ''
  const row = await tx.db.selectFrom('dispatchers').selectAll().where('member_id', '=', peerId).executeTakeFirst()
  if (!row) return posted
  const refusal = onCode(['invalid_input', 'forbidden'], (error) => `Nothing was done. ${explain(error)}`)
  const reply = await obey(tx, author, row.project, message.text).catch(refusal)
  await post(tx, {
    author: await getMember(tx, row.member_id),
    conversation,
    text: clip(reply, REPLY_CHARACTERS),
    intent: 'fyi',
    rights: 'read',
    mentions: [],
    replyTo: message.seq,
    answers: [message.seq],
    lineage: { hop: message.hop, chain: message.chain },
  })
  await clearInbox(tx, row)
  return posted
}

async function carryOut(tx: Tx, dispatcher: DispatcherRow, member: MemberRow, command: Command): Promise<string> {
  if (!('subject' in command)) {
    if (command.verb === 'help') return help(setupOf(dispatcher))
    return (await watchesOf(tx, dispatcher.project)).map(listed).join('\n') || 'Nothing is watched.'
  }
  if (command.verb === 'watch') return `Watching ${listed(await addWatch(tx, dispatcher, member, command))}`

  const watch = await findWatch(tx, dispatcher.project, command.subject)
  if (!watch) return `${named(command.subject)} was not watched.`
  if (command.channels.length === 0) {
    await removeWatch(tx, dispatcher, watch)
    return `No longer watching ${named(watch)}.`
  }
  const dropped = command.channels.map(nameKey)
  const channels = JSON.stringify(channelsOf(watch).filter((channel) => !dropped.includes(nameKey(channel))))
  await updateWatch(tx, watch, { channels })
  return `Watching ${listed({ ...watch, channels })}`
}

function named(subject: Subject): string {
  return `${subject.kind === 'issue' ? 'issue ' : ''}${spelt(subject)}`
}

function listed(row: WatchRow): string {
  const places =
    row.kind === 'pr'
      ? ["its issue's channel", ...channelsOf(row)]
      : destinations(row, row.kind === 'issue' ? [Number(row.target)] : [])
  const notes = [row.consumer && `for ${row.consumer}`, row.error && `failing: ${row.error}`].filter(Boolean)
  return [`${named(row)} in ${places.join(', ')}`, ...notes].join('; ')
}
