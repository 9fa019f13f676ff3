import { Api, GrammyError, InputFile } from 'grammy'
import type { Message, Update } from 'grammy/types'
import { explain } from '../../protocol/core/errors.ts'
import { type IncomingFile, type News, type OpenService, type Outgoing, Refusal, withoutPings } from './service.ts'

const POLL_SECONDS = 25
const UNCHANGED = /message is not modified|message to (edit|delete) not found|message can't be deleted/

/** The Bot API, by long polling. Telegram keeps an update for a day, until a later poll has confirmed it. */
export const telegram: OpenService = ({ token, apiUrl = 'https://api.telegram.org' }, signal) => {
  const apiRoot = apiUrl.replace(/\/$/, '')
  // grammY's own `fetch` knows no proxy, and its own kind of signal is not Node's.
  async function request(url: string, init: RequestInit): Promise<Response> {
    const timeout = AbortSignal.timeout(POLL_SECONDS * 4000)
    // When the hub stops, a message that is under way is let finish, or it would have to be sent again.
    const isSending = /\/send\w+$/.test(url) && !signal.aborted
    return fetch(url, { ...init, duplex: 'half', signal: isSending ? timeout : AbortSignal.any([signal, timeout]) })
  }
  const api = new Api(token, { apiRoot, fetch: request as never })

  /** The token is part of every address, so no error of a request is passed on as it is. */
  async function asked<T>(answer: Promise<T>): Promise<T> {
    try {
      return await answer
    } catch (error) {
      if (!(error instanceof GrammyError && error.error_code < 500)) throw new Error('Telegram could not be reached.')
      const isToken = error.error_code === 401 || error.error_code === 404
      const words = isToken ? 'Telegram refused the bot token.' : `Telegram answered: ${error.description}`
      throw new Refusal(words, error.parameters.retry_after)
    }
  }
  const unlessUnchanged = (answer: Promise<unknown>) =>
    asked(answer).then(
      () => undefined,
      (error: unknown) => (UNCHANGED.test(explain(error)) ? undefined : Promise.reject(error)),
    )

  function filesOf({ document, photo, video, audio, voice }: Message): IncomingFile[] {
    const file = document ?? photo?.at(-1) ?? video ?? audio ?? voice
    if (!file) return []
    const read = async () => {
      const { file_path } = await asked(api.getFile(file.file_id))
      const response = await asked(request(`${apiRoot}/file/bot${token}/${file_path}`, {}))
      if (!response.ok) throw new Refusal(`Telegram answered ${response.status} for the file.`)
      return response.blob()
    }
    return [
      {
        name: (document ?? video ?? audio)?.file_name ?? (photo ? 'photo.jpg' : 'recording'),
        size: file.file_size ?? 0,
        read,
      },
    ]
  }

  function newsOf({ message, edited_message: edited, callback_query: press }: Update): News | undefined {
    const about = message ?? edited ?? press?.message
    const from = press?.from ?? (message ?? edited)?.from
    if (!about || !from) return undefined
    const sender = { chat: String(about.chat.id), isPrivate: about.chat.type === 'private', account: String(from.id) }
    if (press) return { ...sender, type: 'press', value: press.data ?? '' }
    if (message?.migrate_to_chat_id) return { chat: sender.chat, type: 'moved', to: String(message.migrate_to_chat_id) }
    const { message_id, text, caption } = about
    const said = {
      id: String(message_id),
      name: from.username ?? from.first_name,
      text: (text ?? caption ?? '').replaceAll('\u2060', ''),
    }
    if (!message) return { ...sender, ...said, type: 'edit' }
    const parent = message.reply_to_message?.message_id.toString()
    return { ...sender, ...said, type: 'message', parent, files: filesOf(message) }
  }

  /** A bot has one name, so the author's leads the text. */
  function shaped({ author, text, buttons = [] }: Outgoing) {
    const rest = {
      entities: author ? [{ type: 'bold' as const, offset: 0, length: author.length }] : [],
      link_preview_options: { is_disabled: true },
      reply_markup: { inline_keyboard: buttons.map(({ label, value }) => [{ text: label, callback_data: value }]) },
    }
    return [`${author ? `${author}\n` : ''}${withoutPings(text)}`, rest] as const
  }
  const replying = (id: string | undefined) =>
    id ? { reply_parameters: { message_id: Number(id), allow_sending_without_reply: true } } : {}

  return {
    title: 'Telegram',
    room: 3500,
    signIn: async () => `@${(await asked(api.getMe())).username}`,
    async findChat(given) {
      const found = await asked(api.getChat(given)).catch((error: unknown) => {
        throw new Refusal(`The bot is in no chat ${given}. ${explain(error)}`)
      })
      if (found.type === 'private') throw new Refusal(`${given} is a person's chat, and a channel needs a group.`)
      return { chat: String(found.id), title: found.title, cursor: null }
    },
    async listen(take, onConnected) {
      const allowed_updates = ['message', 'edited_message', 'callback_query'] as const
      for (let offset: number | undefined, timeout = 0; !signal.aborted; timeout = POLL_SECONDS) {
        const updates = await asked(api.getUpdates({ offset, timeout, allowed_updates }))
        if (timeout === 0) await onConnected()
        for (const update of updates) {
          const news = newsOf(update)
          if (news) await take(news)
          // This only ends the button's spinner, and is refused after a while.
          if (update.callback_query) await api.answerCallbackQuery(update.callback_query.id).catch(() => undefined)
          offset = update.update_id + 1
        }
      }
    },
    async post(chat, outgoing) {
      const [text, rest] = shaped(outgoing)
      return String(
        (await asked(api.sendMessage(chat, text, { ...rest, ...replying(outgoing.replyTo ?? outgoing.thread) })))
          .message_id,
      )
    },
    edit: (chat, id, outgoing) => unlessUnchanged(api.editMessageText(chat, Number(id), ...shaped(outgoing))),
    upload: async (chat, name, content, thread) =>
      String((await asked(api.sendDocument(chat, new InputFile(content, name), replying(thread)))).message_id),
    remove: (chat, id) => unlessUnchanged(api.deleteMessage(chat, Number(id))),
  }
}
