import { randomUUID } from 'node:crypto'
import { assertAttachable, upload } from '../../client/attachments.ts'
import { isTemporary } from '../../client/client.ts'
import type { Account, Route } from '../../hub/features/bridges/gateway-api.ts'
import { keyOf } from '../../hub/features/bridges/gateway-api.ts'
import { oneLine, storable } from '../../lib/text.ts'
import { BullpenError, explain } from '../../protocol/core/errors.ts'
import { isNamed } from '../../protocol/core/names.ts'
import { clientFor } from '../acting.ts'
import { answerInWords, answerPress } from './requests.ts'
import { isFinal, type News, withoutPings } from './service.ts'
import type { Sides } from './side.ts'

const CODE = /\bbpb_[0-9a-f]{24}\b/

type Said = Extract<News, { type: 'message' }>
type Edit = Extract<News, { type: 'edit' }>

/** Acts on one thing that has happened there. A repeat changes nothing. It fails only where another try could work. */
export async function takeIn(sides: Sides, news: News): Promise<void> {
  if (news.type === 'moved') return sides.bridges.updateChat(sides.name, news.chat, { chat: news.to })
  if (news.type === 'delete')
    return onDelete(sides, news).catch((error: unknown) => (mayPass(error) ? Promise.reject(error) : undefined))
  const account = (await sides.bridges.accounts(sides.name)).find((one) => one.account === news.account)
  try {
    const reply = await (news.type === 'press'
      ? account && answerPress(sides, account, news.value)
      : actOn(sides, news, account))
    if (reply) await say(sides, news, reply)
  } catch (error) {
    if (mayPass(error)) throw error
    if (account) await say(sides, news, `That did not go through. ${explain(error)}`)
  }
  if (news.type === 'message') await sides.bridges.updateChat(sides.name, news.chat, { cursor: news.id })
  if (news.type === 'edit' && news.edited) await sides.bridges.noteEdit(sides.name, news.chat, news.id, news.edited)
}

const mayPass = (error: unknown) => !isFinal(error) && (!(error instanceof BullpenError) || isTemporary(error))

/** A reply is a courtesy, and must not make the service send its news again. */
async function say({ service }: Sides, news: News, text: string): Promise<void> {
  const about = news.type === 'message' ? { thread: news.parent, replyTo: news.id } : {}
  await service.post(news.chat, { key: randomUUID(), text, ...about }).catch(() => undefined)
}

async function actOn(sides: Sides, news: Said | Edit, account: Account | undefined): Promise<string | undefined> {
  const { bridges, name, hub } = sides
  if (news.type === 'message')
    return (await bridges.mirrorOf(name, news.chat, news.id)) ? undefined : onMessage(sides, news, account)

  const mirror = await writtenThere(sides, news)
  if (!mirror || !news.text || Number(news.edited) < Number(mirror.edited)) return undefined
  const isOwn = account?.caller.id === mirror.author_id
  const caller = isOwn ? account.caller : await bridges.guest(name)
  const text = isOwn ? storable(news.text) : fromStranger(sides, news)
  if (caller.id === mirror.author_id) await hub.call(caller, 'messages.edit', { id: mirror.id, text })
  return undefined
}

/** It is deleted as its author, so not once they have unlinked their account. */
async function onDelete(sides: Sides, news: Extract<News, { type: 'delete' }>): Promise<void> {
  const { bridges, name, hub } = sides
  const mirror = await writtenThere(sides, news)
  if (!mirror) return
  const account = (await bridges.accounts(name)).find(({ caller }) => caller.id === mirror.author_id)
  const caller = account?.caller ?? (await bridges.guest(name))
  if (caller.id === mirror.author_id) await hub.call(caller, 'messages.delete', { id: mirror.id })
}

/** The message here that one from there has become, while its conversation is linked. */
async function writtenThere({ bridges, name }: Sides, { chat, id }: { chat: string; id: string }) {
  const mirror = await bridges.mirrorOf(name, chat, id)
  const isLinked = (await bridges.routes(name)).some(
    (route) => route.chat === chat && route.channel_id === mirror?.channel_id,
  )
  return isLinked && mirror?.kind === 'theirs' ? mirror : undefined
}

async function onMessage(sides: Sides, said: Said, account: Account | undefined): Promise<string | undefined> {
  const { bridges, name, hub } = sides
  const { chat, isPrivate, text, files } = said
  const code = CODE.exec(text)?.[0]
  if (code) {
    const member = await bridges.redeem(name, code, said.account, isPrivate ? chat : undefined)
    if (member) return `You are ${member} now. What needs you will come here.`
    return account ? undefined : 'That code has been used, has expired, or was not sent in private. Make a new one.'
  }
  if (isPrivate && !account) return `This account is not linked. To link it, run: bullpen bridge link ${name}`
  const answered = isPrivate && account && said.parent && (await answerInWords(sides, account, said.parent, text))
  if (answered) return answered.reply

  const routes = (await bridges.routes(name)).filter((route) => route.chat === chat && route.title !== null)
  const parent = said.parent ? await bridges.mirrorOf(name, chat, said.parent) : undefined
  const route = routeFor(routes, parent?.channel_id, text)
  if (!route && isPrivate)
    return routes.length > 0
      ? `Begin with ${routes.map(({ address }) => address).join(' or ')}.`
      : `To talk to an agent here, run: bullpen bridge link ${name} @NAME`
  if (!route) return /^\/(chat)?id\b/.test(text) ? `This chat's id is ${chat}.` : undefined
  if (text === '' && files.length === 0) return undefined

  const thread = parent?.channel_id === route.channel_id ? parent.thread : null
  const taken = (id: string) =>
    bridges.noteTaken(route, id, {
      remote_id: said.id,
      remote_thread: said.parent ?? null,
      edited: said.edited ?? null,
    })
  if (!account) return void (await taken(await bridges.postOutside(route, said.id, fromStranger(sides, said), thread)))
  const client = clientFor(hub, account.caller)
  const idempotencyKey = keyOf(name, chat, said.id)
  const earlier = await bridges.sentWith(account.caller, idempotencyKey)
  if (earlier) return void (await taken(earlier))
  assertAttachable(files)
  const attachments: string[] = []
  for (const file of files) attachments.push((await upload(client, file.name, await file.read())).id)
  const sent = await client.call('messages.send', {
    to: thread ?? route.address,
    text: storable(text) || files.map((file) => file.name).join(', '),
    replyTo: parent?.channel_id === route.channel_id && thread === null ? parent.id : undefined,
    ...{ attachments, idempotencyKey },
  })
  await taken(sent.id)
  return sent.warnings.join(' ')
}

/** A private chat can carry several DMs. A reply belongs to its parent's, and anything else names its agent. */
function routeFor(routes: Route[], parentChannel: string | undefined, text: string): Route | undefined {
  const named = /^@?([^\s:,]+)/.exec(text)?.[1] ?? ''
  const meant =
    routes.find(({ channel_id }) => channel_id === parentChannel) ??
    routes.find(({ address }) => isNamed(address.slice(1), named))
  return meant ?? (routes.length === 1 ? routes[0] : undefined)
}

/** Worded so that not even an edit of it mentions anyone. */
function fromStranger(
  { service }: Sides,
  { name, text, files = [] }: Pick<Said, 'name' | 'text'> & Partial<Pick<Said, 'files'>>,
): string {
  const left = files.map((file) => `[a file, ${file.name}, which was not taken in]`)
  return storable(
    withoutPings([`From ${oneLine(name, 80)} on ${service.title}:`, text, ...left].filter(Boolean).join('\n')),
  )
}
