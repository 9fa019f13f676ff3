import { buffer } from 'node:stream/consumers'
import { BridgeOutbox, type Letter } from '../../hub/features/bridges/gateway-api.ts'
import { clip } from '../../lib/text.ts'
import { bodyOf } from '../../protocol/core/envelope.ts'
import { explain } from '../../protocol/core/errors.ts'
import { findSecrets, maskSecrets } from '../../protocol/core/secrets.ts'
import { isFinal, type Outgoing, postOnce, Refusal, withoutPings } from './service.ts'
import type { Sides } from './side.ts'

/** What the service keeps refusing for its own sake must not hold up the talk behind it. A refusal of the whole chat is waited out. */
const ATTEMPTS = 3
const OF_ONE_MESSAGE = /too.long|invalid_blocks|thread|message text is empty/i

/** Sends what is due. It gives the last failure, after which that chat waits. */
export async function sendOut(sides: Sides, signal: AbortSignal): Promise<unknown> {
  const outbox = sides.hub.gatewayApi(BridgeOutbox)
  await outbox.fill(sides.name)
  let failure: unknown
  while (!signal.aborted) {
    const letter = await outbox.take(sides.name)
    if (!letter) break
    try {
      await outbox.sent(letter, await deliver(sides, outbox, letter))
    } catch (error) {
      failure = error
      const isItsOwn = isFinal(error) && (letter.action !== 'post' || OF_ONE_MESSAGE.test(explain(error)))
      await (isItsOwn && letter.attempts >= ATTEMPTS
        ? outbox.giveUp(letter, explain(error))
        : outbox.postpone(letter, error instanceof Refusal ? error : undefined))
    }
  }
  return failure
}

async function deliver(
  { service }: Sides,
  outbox: BridgeOutbox,
  letter: Letter,
): Promise<Parameters<BridgeOutbox['sent']>[1]> {
  const { chat, action, message, mirrors, opener, parent } = letter
  if (action === 'delete') {
    for (const { remote_id, kind } of mirrors) await service.remove(chat, remote_id, kind === 'file' ? kind : 'text')
    return undefined
  }
  if (message.deletedAt) return undefined

  const own = mirrors.find(({ kind }) => kind === 'text')
  const thread = opener ? (opener.remote_thread ?? opener.remote_id) : (parent?.remote_thread ?? undefined)
  const whole = maskSecrets([message.title, bodyOf(message)].filter(Boolean).join('\n'))
  // Breaking a mention takes a character.
  const room = service.room - Math.min(service.room / 2, withoutPings(whole).length - whole.length)
  const rest = `\n[The rest is in Bullpen, as ${message.id}.]`
  const outgoing: Outgoing = {
    ...{ key: message.id, author: message.author, thread, replyTo: parent?.remote_id },
    text: whole.length > room ? clip(whole, room - rest.length) + rest : whole,
  }
  if (action === 'edit') return own && void (await service.edit(chat, own.remote_id, outgoing))
  const isInDoubt = letter.unanswered > 1
  if (action === 'upload') {
    const file = message.attachments.find(({ id }) => id === letter.attachment)
    const content = file?.bytes && (await buffer(outbox.content(file.id)))
    if (!content) return undefined
    const there = isInDoubt && own ? await service.findFiles?.(chat, file.name, own.remote_id, thread) : undefined
    const earlier = there?.find((id) => !mirrors.some(({ remote_id }) => remote_id === id))
    const remote_id = earlier ?? (await service.upload(chat, file.name, masked(content), thread))
    return { kind: 'file', remote_thread: null, remote_id }
  }
  if (own) return undefined
  return { kind: 'text', remote_thread: thread ?? null, remote_id: await postOnce(service, chat, outgoing, isInDoubt) }
}

/** Every other byte stays where it is, so that an archive or a database still opens. */
function masked(content: Buffer): Buffer {
  for (const { start, end } of findSecrets(content.toString('latin1'))) content.fill('*', start, end)
  return content
}
