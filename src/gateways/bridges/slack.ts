import { SocketModeClient } from '@slack/socket-mode'
import { type Logger, LogLevel, WebClient } from '@slack/web-api'
import pLimit from 'p-limit'
import { getGlobalDispatcher } from 'undici'
import { kept } from '../../lib/maps.ts'
import { aborted, linkedAbort, pause, within } from '../../lib/signals.ts'
import { explain } from '../../protocol/core/errors.ts'
import { type IncomingFile, type News, type OpenService, Refusal } from './service.ts'
import { changesIn, type History } from './slack-history.ts'
import { contentOf, MessageEvent, Page, Press, plainText, type SlackMessage } from './slack-wire.ts'

const TIMEOUT_MS = 60_000
const PAGE_SIZE = 200
const PASSING = /^(internal_error|fatal_error|service_unavailable|request_timeout)$/
const SAID = [undefined, 'file_share', 'thread_broadcast', 'bot_message', 'me_message']
const GONE = /message_not_found|cant_delete_message|file_not_found|file_deleted/

const nothing = () => undefined
/** The libraries would print addresses that hold a ticket. Failures reach us as errors. */
const logger: Logger = {
  debug: nothing,
  info: nothing,
  warn: nothing,
  error: nothing,
  setLevel: nothing,
  setName: nothing,
  getLevel: () => LogLevel.ERROR,
}

async function asked<T>(answer: Promise<T>, what = 'that'): Promise<T> {
  try {
    return await answer
  } catch (error) {
    const { retryAfter, data } = error as { retryAfter?: number; data?: { error?: string; needed?: string } }
    if (retryAfter !== undefined) throw new Refusal('Slack has asked for a pause.', retryAfter)
    if (!data?.error || PASSING.test(data.error)) throw new Error('Slack could not be reached.')
    throw new Refusal(`Slack refused ${what}: ${data.error}${data.needed ? `, ${data.needed}` : ''}.`)
  }
}

const unlessGone = (answer: Promise<unknown>) =>
  asked(answer).then(nothing, (error: unknown) => (GONE.test(explain(error)) ? undefined : Promise.reject(error)))

/** The Web API, and Socket Mode for news. Slack repeats an event only for minutes, so an outage is made up for from the history. */
export const slack: OpenService = ({ token, appToken = '', apiUrl = 'https://slack.com/api/' }, signal) => {
  const clientOptions = {
    slackApiUrl: apiUrl,
    retryConfig: { retries: 0 },
    rejectRateLimitedCalls: true,
    timeout: TIMEOUT_MS,
  }
  const web = new WebClient(token, { ...clientOptions, logger })
  const names = new Map<string, Promise<string>>()
  let me = { user: '', bot: '' }

  /** Reading can take more calls than a minute allows, so it waits for a rate limit and does not start again. */
  async function page(method: string, options: Record<string, unknown>): Promise<Page> {
    try {
      return Page.parse(await asked(web.apiCall(method, options), method))
    } catch (error) {
      const seconds = error instanceof Refusal && error.retryAfterSeconds
      if (seconds && (await pause(seconds * 1000, signal))) return page(method, options)
      throw error
    }
  }

  async function pages(method: string, options: Record<string, unknown>): Promise<Page> {
    const all: Page = { messages: [], channels: [] }
    let cursor: string | undefined
    do {
      const { messages, channels, response_metadata } = await page(method, { ...options, limit: PAGE_SIZE, cursor })
      all.messages.push(...messages)
      all.channels.push(...channels)
      cursor = response_metadata?.next_cursor
    } while (cursor)
    return all
  }

  function historyOf(channel: string): History {
    const options = { channel, include_all_metadata: true }
    return {
      before: async (latest, limit) => (await page('conversations.history', { ...options, latest, limit })).messages,
      since: async (oldest) => (await pages('conversations.history', { ...options, oldest })).messages,
      thread: (ts) =>
        pages('conversations.replies', { ...options, ts }).then(
          ({ messages }) => messages,
          (error: unknown) => (/thread_not_found/.test(explain(error)) ? [] : Promise.reject(error)),
        ),
    }
  }

  function nameOf({ user, username }: SlackMessage): Promise<string> | string {
    if (!user) return username ?? 'an app'
    return kept(names, user, () =>
      web.users.info({ user }).then(
        (found) => found.user?.name ?? user,
        () => user,
      ),
    )
  }

  function fileOf({ name, size, url_private_download: url = '' }: SlackMessage['files'][number]): IncomingFile {
    const read = async () => {
      // The address comes with the message, and the token must go to nobody else.
      const isSlacks = /^https:\/\/[\w.-]+\.slack\.com\//.test(url) || url.startsWith(`${new URL(apiUrl).origin}/`)
      if (!isSlacks) throw new Refusal('Slack does not have that file itself.')
      const response = await fetch(url, { headers: { authorization: `Bearer ${token}` }, signal })
      if (!response.ok) throw new Refusal(`Slack answered ${response.status} for the file.`)
      return response.blob()
    }
    return { name, size, read }
  }

  async function newsOf(chat: string, message: SlackMessage, type: 'message' | 'edit'): Promise<News | undefined> {
    const { ts: id, thread_ts, user, bot_id, subtype } = message
    if (user === me.user || bot_id === me.bot || !SAID.includes(subtype)) return undefined
    // What an app posts for a person is not that person speaking.
    const sender = { chat, isPrivate: chat.startsWith('D'), account: bot_id ?? user ?? '', id }
    const said = {
      ...sender,
      name: await nameOf(message),
      text: plainText(message.text, me.user),
      edited: message.edited?.ts,
    }
    if (type === 'edit') return { ...said, type }
    return { ...said, type, parent: thread_ts === id ? undefined : thread_ts, files: message.files.map(fileOf) }
  }

  function newsIn(body: unknown): Promise<News | undefined> | News | undefined {
    const { user, channel, actions } = Press.safeParse(body).data ?? {}
    if (user && channel)
      return {
        type: 'press',
        chat: channel.id,
        isPrivate: channel.id.startsWith('D'),
        account: user.id,
        value: actions?.[0]?.value ?? '',
      }
    const event = MessageEvent.safeParse(body).data?.event
    if (!event) return undefined
    // A message that has replies leaves a marker behind when it is deleted.
    const isDeleted = event.subtype === 'message_deleted' || event.message?.subtype === 'tombstone'
    if (isDeleted)
      return event.previous_message && { type: 'delete', chat: event.channel, id: event.previous_message.ts }
    if (event.subtype !== 'message_changed') return newsOf(event.channel, event, 'message')
    return event.message && event.message.text !== event.previous_message?.text
      ? newsOf(event.channel, event.message, 'edit')
      : undefined
  }

  return {
    title: 'Slack',
    room: 2900,
    async signIn() {
      const { user, user_id, bot_id } = await asked(web.auth.test(), 'the bot token')
      await asked(new WebClient(appToken, { ...clientOptions, logger }).apps.connections.open(), 'the app-level token')
      me = { user: user_id ?? '', bot: bot_id ?? '' }
      return `@${user}`
    },
    async findChat(given) {
      const { channels } = await pages('conversations.list', {
        types: 'public_channel,private_channel',
        exclude_archived: true,
      })
      const found = channels.find(({ id, name }) => id === given || name === given.replace(/^#/, '').toLowerCase())
      if (!found?.is_member) throw new Refusal(`The bot is in no channel ${given}. Invite it there with /invite.`)
      return { chat: found.id, title: `#${found.name}`, cursor: (Date.now() / 1000).toFixed(6) }
    },
    async listen(take, onConnected) {
      const socket = new SocketModeClient({
        appToken,
        logger,
        clientOptions,
        autoReconnectEnabled: false,
        dispatcher: getGlobalDispatcher(),
      })
      const inOrder = pLimit(1)
      const over = linkedAbort(signal)
      let failure: unknown
      // Ahead of any event, so that what was missed comes first.
      const ready = inOrder(() => asked(socket.start(), 'the app-level token').then(onConnected))
      socket.on('disconnected', () => over.abort())
      socket.on('slack_event', ({ ack, body }: { ack(): Promise<void>; body: unknown }) => {
        inOrder(async () => {
          await ready
          if (over.signal.aborted) return
          const news = await newsIn(body)
          if (news) await take(news)
          await ack()
        }).catch((error: unknown) => {
          failure ??= error
          over.abort()
        })
      })
      try {
        await Promise.race([ready.then(() => aborted(over.signal)), aborted(over.signal)])
        if (failure) throw failure
      } finally {
        over.abort()
        await within(1000, socket.disconnect().catch(nothing))
      }
    },
    async missed(chat, cursor, taken) {
      const { deleted, edited, said } = await changesIn(historyOf(chat), cursor, taken)
      const news = await Promise.all([
        ...deleted.map((id): News => ({ type: 'delete', chat, id })),
        ...edited.map((message) => newsOf(chat, message, 'edit')),
        ...said.map((message) => newsOf(chat, message, 'message')),
      ])
      return news.flatMap((one) => one ?? [])
    },
    async post(channel, outgoing) {
      const { author: username, thread: thread_ts, key } = outgoing
      const metadata = { event_type: 'bullpen_message', event_payload: { key } }
      const quiet = { mrkdwn: false, unfurl_links: false, unfurl_media: false }
      return (
        (
          await asked(
            web.chat.postMessage({ channel, username, thread_ts, metadata, ...quiet, ...contentOf(outgoing) }),
            'a message',
          )
        ).ts ?? ''
      )
    },
    async find(channel, { key, thread }) {
      const history = historyOf(channel)
      const messages = await (thread ? history.thread(thread) : history.before(undefined, PAGE_SIZE))
      return messages.find(({ metadata, bot_id }) => bot_id === me.bot && metadata?.event_payload.key === key)?.ts
    },
    async findFiles(channel, name, after, thread) {
      const history = historyOf(channel)
      return (await (thread ? history.thread(thread) : history.since(after)))
        .filter(({ user, ts }) => user === me.user && Number(ts) > Number(after))
        .flatMap(({ files }) => files.filter((file) => file.name === name).map(({ id }) => id))
    },
    edit: (channel, ts, outgoing) => unlessGone(web.chat.update({ channel, ts, ...contentOf(outgoing) })),
    async upload(channel_id, filename, file, thread_ts) {
      const destination = thread_ts ? { channel_id, thread_ts } : { channel_id }
      const { files } = await asked(web.filesUploadV2({ ...destination, filename, file }), 'a file')
      return files[0]?.files?.[0]?.id ?? ''
    },
    remove: (channel, id, kind) =>
      unlessGone(kind === 'file' ? web.files.delete({ file: id }) : web.chat.delete({ channel, ts: id })),
  }
}
