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

/** Acts on one thing that has happened there. A repeat changes nothing. It fails only where another try could work. */
export async function takeIn(sides: Sides, news: News): Promise<void> {
  if (news.type === 'moved') return sides.bridges.updateChat(sides.name, news.chat, { chat: news.to })
  const account = (await sides.bridges.accounts(sides.name)).find((one) => one.account === news.account)
  try {
    const reply = await (news.type === 'press'
      ? account && answerPress(sides, account, news.value)
      : actOn(sides, news, account))
    if (reply) await say(sides, news, reply)
  } catch (error) {
    if (!isFinal(error) && (!(error instanceof BullpenError) || isTemporary(error))) throw error
    if (account) await say(sides, news, `That did not go through. ${explain(error)}`)
  }
  if (news.type === 'message') await sides.bridges.updateChat(sides.name, news.chat, { cursor: news.id })
}

/** A reply is a courtesy, and must not make the service send its news again. */
async function say({ service }: Sides, news: News, text: string): Promise<void> {
  const about = news.type === 'message' ? { thread: news.parent, replyTo: news.id } : {}
  await service.post(news.chat, { key: randomUUID(), text, ...about }).catch(() => undefined)
}

async function actOn(
  sides: Sides,
  news: Exclude<News, { type: 'press' | 'moved' }>,
  account: Account | undefined,
): Promise<string | undefined> {
  const { bridges, name, hub } = sides
  const mirror = await bridges.mirrorOf(name, news.chat, news.id)
  if (news.type === 'message') return mirror ? undefined : onMessage(sides, news, account)

  const isLinked = (await bridges.routes(name)).some(
    ({ chat, channel_id }) => chat === news.chat && channel_id === mirror?.channel_id,
  )
  if (mirror?.kind !== 'theirs' || !isLinked) return undefined
  const isOwn = account?.caller.id === mirror.author_id
  const caller = isOwn ? account.caller : await bridges.guest(name)
  const { id } = mirror
  if (caller.id !== mirror.author_id) return undefined
  if (news.type === 'delete') await hub.call(caller, 'messages.delete', { id })
  else if (news.text)
    await hub.call(caller, 'messages.edit', { id, text: isOwn ? storable(news.text) : fromStranger(sides, news) })
  return undefined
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
  if (isPrivate && account && said.parent && (await answerInWords(sides, account, said.parent, text))) return undefined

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
  const taken = (id: string) => bridges.noteTaken(route, said.id, id, said.parent ?? null)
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
