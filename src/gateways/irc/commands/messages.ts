import { randomUUID } from 'node:crypto'
import { type BullpenError, explain } from '../../../protocol/core/errors.ts'
import { nameKey } from '../../../protocol/core/names.ts'
import type { Input, Output } from '../../../protocol/operations.ts'
import type { Connection } from '../connection.ts'
import { formatLine, type Line } from '../line.ts'
import { ACTION_PREFIX, clientTags, foreignTags, printable, readMarkup } from '../markup.ts'
import { Refusal } from '../numerics.ts'
import { renderTyped, stampTags } from '../render.ts'
import { addressOfTarget, type Commands, reporting } from './command.ts'
import { MOST_TARGETS } from './server.ts'

type Draft = Input<'messages.send'>

export const CTCP = '\x01'

export const messageCommands: Commands = {
  PRIVMSG: { run: toEachTarget },
  NOTICE: { run: toEachTarget },
  TAGMSG: { run: toEachTarget },
}

async function toEachTarget(connection: Connection, line: Line): Promise<void> {
  const { command, params } = line
  const [list, text = ''] = params
  if (!list) throw new Refusal('NORECIPIENT', `No recipient given (${command})`)
  if (command !== 'TAGMSG' && text.trim() === '') throw new Refusal('NOTEXTTOSEND', 'No text to send')
  const targets = [...new Map(list.split(',').map((target) => [nameKey(target), target])).values()]
  if (targets.length > MOST_TARGETS) throw new Refusal('TOOMANYTARGETS', list, `At most ${MOST_TARGETS} targets`)

  for (const target of targets) {
    const sending = () => sendTo(connection, { ...line, params: [target, text] })
    // A NOTICE never gets an automatic reply, not even that it has no target.
    await reporting(connection, command, command === 'NOTICE' ? () => sending().catch(unlessRefusal) : sending)
  }
}

function unlessRefusal(error: unknown): void {
  if (!(error instanceof Refusal)) throw error
}

/** Sends one message or signal to one target. `breaks` are where a multiline batch continued a line. */
export async function sendTo(connection: Connection, line: Line, breaks?: number[]): Promise<void> {
  const [target = '', text = ''] = line.params
  if (nameKey(target) === nameKey(connection.nick)) return toSelf(connection, line, breaks)
  const missing = (error: BullpenError) => {
    const why = error.hint?.startsWith('Did') ? ` ${error.hint}` : ''
    return target.startsWith('#')
      ? new Refusal('NOSUCHCHANNEL', target, `No such channel.${why}`)
      : new Refusal('NOSUCHNICK', target, `No such nick.${why}`)
  }
  if (!mayPost(connection, target)) {
    await connection.call('channels.topic', { channel: target }, { not_found: missing, invalid_input: missing })
    throw new Refusal('CANNOTSENDTOCHAN', target, 'Join the channel first')
  }

  const isCtcp = text.startsWith(CTCP) && !text.startsWith(`${CTCP}ACTION `)
  if (line.command === 'TAGMSG' || isCtcp) {
    const signal = { to: addressOfTarget(target), tags: clientTags(line.tags), reply: line.command === 'NOTICE' }
    const ctcp = isCtcp ? text.replaceAll(CTCP, '').slice(0, 400).toWellFormed() : undefined
    await connection.change('signals.send', { ...signal, ctcp }, { not_found: missing })
    return
  }

  const draft = await checked(connection, draftOf(line, breaks), target)
  const conflict = (error: BullpenError) => new Refusal('CANNOTSENDTOCHAN', target, explain(error))
  const sent = await connection.call('messages.send', draft, { not_found: missing, conflict })
  await connection.showOwnDoings(new Set([sent.id]))
  if (line.command === 'NOTICE') return
  showOutcome(connection, sent)
  const [peer] = target.startsWith('#') ? [] : await connection.call('members.profiles', { name: target })
  if (peer?.away) connection.numeric('AWAY', peer.name, printable(peer.away))
}

/** Channels are open to the whole team. A guest has to be in one. */
function mayPost(connection: Connection, target: string): boolean {
  return (
    !target.startsWith('#') || connection.me.role !== 'guest' || connection.server.roster.in(target).has(connection)
  )
}

export function draftOf({ command, tags, params: [target = '', typed = ''] }: Line, breaks?: number[]): Draft {
  const isAction = typed.startsWith(`${CTCP}ACTION `)
  const { thread, text, intent, ...markup } = readMarkup(
    isAction ? typed.replaceAll(CTCP, '').slice('ACTION '.length) : typed,
    tags,
  )
  const style = (isAction && 'action') || (command === 'NOTICE' && 'notice') || undefined
  const kept = breaks?.map((offset) => offset - (typed.length - text.length)).filter((offset) => offset > 0)
  const irc = { style, tags: foreignTags(tags), breaks: kept?.length ? kept : undefined } as const
  return {
    to: thread ?? addressOfTarget(target),
    ...markup,
    text: isAction ? ACTION_PREFIX + text : text,
    intent: command === 'NOTICE' ? 'fyi' : intent,
    // "[t42] [thread: Title]" is how a thread's first message is shown, and so how it may be quoted back.
    title: thread ? undefined : markup.title,
    irc: irc.style || irc.tags || irc.breaks ? irc : undefined,
    pasted: breaks === undefined,
  }
}

/** A thread or a reply must be in the window where it was typed, or the text would turn up somewhere unexpected. */
async function checked(connection: Connection, draft: Draft, target: string): Promise<Draft> {
  const isHere = (message: { channel: string | null; dm: string[] | null } | undefined) =>
    (message?.channel ? [message.channel] : (message?.dm ?? [])).some((name) => nameKey(name) === nameKey(target))
  const { to = '', replyTo } = draft
  if (to !== addressOfTarget(target)) {
    const [latest] = await connection.call('messages.list', { in: to, limit: 1, peek: true }).catch(() => [])
    if (!latest?.threadId || !isHere(latest))
      throw new Refusal('CANNOTSENDTOCHAN', target, `There is no thread ${to} here, so nothing was sent`)
  }
  if (!replyTo) return draft
  return isHere(await connection.call('messages.get', { id: replyTo }).catch(() => undefined))
    ? draft
    : { ...draft, replyTo: undefined }
}

/** Says what a person could not otherwise know: that a mention reached nobody, or an agent that is not there to wake. */
export function showOutcome(connection: Connection, { warnings, deliveries }: Output<'messages.send'>): void {
  const stuck = deliveries.filter(({ state, reason }) => state === 'held' || reason.endsWith('it waits in the inbox'))
  const reasons = stuck.map(({ member, state, reason }) =>
    state === 'held' ? `Held for ${member}: ${reason}` : reason,
  )
  for (const text of [...warnings, ...reasons]) connection.say('NOTICE', connection.nick, printable(text))
}

/** Clients message themselves to measure lag. That is nobody's history, so it is handed straight back. */
function toSelf(connection: Connection, line: Line, breaks?: number[]): void {
  const { me, capabilities, server } = connection
  if (line.command === 'TAGMSG' && !capabilities.has('message-tags')) return
  const account = me.role === 'guest' ? undefined : me.name
  const stamp = stampTags({ time: new Date().toISOString(), account }, capabilities)
  const tags = { ...stamp, ...(capabilities.has('message-tags') && { msgid: randomUUID(), ...clientTags(line.tags) }) }
  const params = line.command === 'TAGMSG' ? [me.name] : [me.name, line.params[1] ?? '']
  const message = { tags, source: server.roster.source(me.id, me.name), command: line.command, params }
  const lines = renderTyped(message, breaks, capabilities)
  // The delivery is no response, so it bears no label. The echo is one.
  connection.link.write(Buffer.from(lines.map(formatLine).join('')))
  if (capabilities.has('echo-message')) connection.send(lines)
}
